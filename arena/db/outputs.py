"""Outputs. Their text never changes."""

from collections.abc import AsyncIterator
from typing import NamedTuple

from arena.db.connection import Connection

Key = tuple[int, int, int]  # Variant, prompt and sample.


class NewOutput(NamedTuple):
    variant_id: int
    prompt_id: int
    sample: int
    text: str
    fingerprint: bytes
    answer_fingerprint: bytes
    style: tuple[int, ...]
    cut_off: bool
    self_naming: bool
    cost: float | None
    latency_ms: float | None
    import_id: int


class StoredOutput(NamedTuple):
    id: int
    variant: str
    sample: int
    text: str


async def add(db: Connection, outputs: list[NewOutput]) -> None:
    await db.copy_records_to_table("outputs", records=outputs, columns=list(NewOutput._fields))


async def fingerprints(db: Connection, keys: list[Key]) -> dict[Key, bytes]:
    rows = await db.fetch(
        """
        SELECT wanted.*, found.fingerprint
        FROM unnest($1::int[], $2::int[], $3::int[]) AS wanted (variant_id, prompt_id, sample), LATERAL (
            SELECT fingerprint FROM outputs
            WHERE (variant_id, prompt_id, sample) = (wanted.variant_id, wanted.prompt_id, wanted.sample) LIMIT 1
        ) AS found
        """,
        *([key[part] for key in keys] for part in range(3)),
    )
    return {(row[0], row[1], row[2]): row[3] for row in rows}


async def of_prompt(db: Connection, prompt_id: int) -> list[StoredOutput]:
    """In an order that says nothing about their variants."""
    rows = await db.fetch(
        """
        SELECT outputs.id, name, sample, text FROM outputs JOIN variants ON variants.id = variant_id
        WHERE prompt_id = $1 ORDER BY answer_fingerprint
        """,
        prompt_id,
    )
    return [StoredOutput(*row) for row in rows]


async def texts_of_variant(db: Connection, variant_id: int) -> AsyncIterator[list[tuple[int, str]]]:
    cursor = await db.cursor("SELECT id, text FROM outputs WHERE variant_id = $1", variant_id)
    while rows := await cursor.fetch(200):
        yield [(row[0], row[1]) for row in rows]


async def set_self_naming(db: Connection, variant_id: int, output_ids: list[int]) -> None:
    await db.execute(
        "UPDATE outputs SET self_naming = NOT self_naming WHERE variant_id = $1 AND self_naming <> (id = ANY($2))",
        variant_id,
        output_ids,
    )


async def mean_amounts(db: Connection, arena_id: int, category: str | None) -> dict[str, dict[str, float]]:
    """For `cost` and for `latency_ms`, the mean of each variant whose outputs carry it."""
    rows = await db.fetch(
        """
        SELECT name, avg(cost) AS cost, avg(latency_ms) AS latency_ms
        FROM outputs JOIN variants ON variants.id = variant_id JOIN prompts ON prompts.id = prompt_id
        WHERE variants.arena_id = $1 AND (category = $2 OR $2 IS NULL) GROUP BY name
        """,
        arena_id,
        category,
    )
    return {kind: {row["name"]: row[kind] for row in rows if row[kind] is not None} for kind in ("cost", "latency_ms")}
