"""Outputs. Their content never changes."""

from collections.abc import AsyncIterator
from typing import Any, NamedTuple

import msgspec

from arena.arenas.queries import snapshots
from arena.arenas.queries.prompts import conversation_of
from arena.db.connection import Connection
from arena.media import MEDIA
from arena.media.medium import Medium
from arena.media.text.medium import TEXT
from arena.records import Conversation, Message, Step, Steps

Key = tuple[int, int, int]  # Variant, prompt and sample.


class NewOutput(NamedTuple):
    variant_id: int
    prompt_id: int
    sample: int
    medium: str
    text: str  # Empty for a file.
    fingerprint: bytes
    answer_fingerprint: bytes
    style: tuple[float, ...]
    cut_off: bool = False
    self_naming: bool = False
    later_turns: Conversation | None = None
    contexts: tuple[str, ...] | None = None
    cost: float | None = None
    latency_ms: float | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    import_id: int | None = None
    file_id: int | None = None
    steps: Steps | None = None
    system_prompt: str | None = None


class StoredOutput(NamedTuple):
    id: int
    variant: str
    sample: int
    text: str
    cut_off: bool
    medium: str
    file_key: str | None  # Tells it from the prompt's other files, and says nothing of its variant.
    steps: Steps
    contexts: tuple[str, ...]


class Side(NamedTuple):
    text: str
    cut_off: bool
    file_id: int | None
    steps: Steps
    contexts: tuple[str, ...]


class SideBySide(NamedTuple):
    prompt_id: int
    conversation: Conversation
    attachment_id: int | None
    reference: str | None
    identical: bool
    a: Side
    b: Side
    medium: Medium
    attachment_medium: Medium | None


def steps_of(stored: str | None) -> Steps:
    return msgspec.json.decode(stored, type=tuple[Step, ...]) if stored else ()


async def add(db: Connection, outputs: list[NewOutput]) -> None:
    await db.copy_records_to_table("outputs", records=map(_row, outputs), columns=list(NewOutput._fields))


async def add_one(db: Connection, output: NewOutput) -> int | None:
    """None if its place has been taken meanwhile, or its variant or its prompt purged."""
    places = ", ".join(f"${place}" for place, _ in enumerate(output, start=1))
    output_id: int | None = await db.fetchval(
        f"""
        INSERT INTO outputs ({", ".join(NewOutput._fields)}) SELECT {places}
        WHERE EXISTS (SELECT FROM variants WHERE id = $1) AND EXISTS (SELECT FROM prompts WHERE id = $2)
        ON CONFLICT DO NOTHING RETURNING id
        """,
        *_row(output),
    )
    return output_id


async def fill_in_contexts(db: Connection, arena_id: int, contexts: dict[Key, tuple[str, ...]]) -> bool:
    """Whether any of these stored outputs had none."""
    if contexts:
        among = "(variant_id, prompt_id, sample) IN (SELECT * FROM unnest($2::int[], $3::int[], $4::int[]))"
        await snapshots.keep(db, "outputs", f"contexts IS NULL AND {among}", arena_id, *zip(*contexts, strict=True))
    filled = await db.fetchmany(
        """
        UPDATE outputs SET contexts = $4 WHERE (variant_id, prompt_id, sample) = ($1, $2, $3) AND contexts IS NULL
        RETURNING id
        """,
        [(*key, passages) for key, passages in contexts.items()],
    )
    return bool(filled)


async def system_prompts(db: Connection, prompt_ids: list[int]) -> list[tuple[int, str, str | None]]:
    """Who has answered each of these prompts, and with which system prompt of its own."""
    rows = await db.fetch(
        """
        SELECT DISTINCT prompt_id, name, system_prompt FROM outputs JOIN variants ON variants.id = variant_id
        WHERE prompt_id = ANY($1)
        """,
        prompt_ids,
    )
    return [(row[0], row[1], row[2]) for row in rows]


async def take_system_prompts(db: Connection, arena_id: int, by_prompt: dict[int, str]) -> None:
    """For when the prompts give them up."""
    await snapshots.keep(db, "outputs", "prompt_id = ANY($2)", arena_id, list(by_prompt))
    await db.executemany(
        "UPDATE outputs SET system_prompt = concat_ws(E'\\n\\n', system_prompt, $2::text) WHERE prompt_id = $1",
        by_prompt.items(),
    )


async def shared_contexts(db: Connection, prompt_id: int) -> tuple[str, ...]:
    """The passages that belong to the prompt, since all its outputs have them."""
    rows = await db.fetch("SELECT DISTINCT contexts FROM outputs WHERE prompt_id = $1 LIMIT 2", prompt_id)
    return tuple(rows[0][0] or ()) if len(rows) == 1 else ()


async def have_steps(db: Connection, arena_id: int) -> bool:
    found: bool = await db.fetchval(
        """
        SELECT EXISTS (SELECT FROM outputs JOIN variants ON variants.id = variant_id
                       WHERE variants.arena_id = $1 AND steps IS NOT NULL)
        """,
        arena_id,
    )
    return found


async def free_sample(db: Connection, variant_id: int, prompt_id: int) -> int:
    taken = await db.fetchval(
        "SELECT ARRAY(SELECT sample FROM outputs WHERE variant_id = $1 AND prompt_id = $2)", variant_id, prompt_id
    )
    return min(set(range(len(taken) + 1)) - set(taken))


async def fingerprints(db: Connection, keys: list[Key]) -> dict[Key, bytes]:
    return await _by_key(db, keys, "fingerprint")


async def ids(db: Connection, keys: list[Key]) -> dict[Key, int]:
    return await _by_key(db, keys, "id")


async def ids_by_names(db: Connection, arena_id: int, names: list[tuple[str, str]]) -> list[int]:
    """Of all the samples of each variant, by a present or former name, on each prompt, by its key."""
    rows = await db.fetch(
        """
        SELECT outputs.id FROM outputs JOIN variants ON variants.id = variant_id JOIN prompts ON prompts.id = prompt_id
        CROSS JOIN unnest(name || former_names) AS called
        WHERE variants.arena_id = $1 AND (called, key) IN (SELECT * FROM unnest($2::text[], $3::text[]))
        """,
        *(arena_id, *map(list, zip(*names, strict=True))),
    )
    return [row[0] for row in rows]


async def side_by_side(db: Connection, first: int, second: int) -> SideBySide | None:
    row = await db.fetchrow(
        """
        SELECT prompts.id, messages, attachment_id, reference,
               a.answer_fingerprint = b.answer_fingerprint AND a.contexts IS NOT DISTINCT FROM b.contexts,
               (a.text, a.cut_off, a.file_id, a.steps::text, a.contexts),
               (b.text, b.cut_off, b.file_id, b.steps::text, b.contexts), a.medium, key,
               (SELECT medium FROM files WHERE id = attachment_id) AS attached
        FROM outputs AS a JOIN prompts ON prompts.id = a.prompt_id, outputs AS b WHERE a.id = $1 AND b.id = $2
        """,
        *(first, second),
    )
    if row is None:
        return None
    # A folder of files brings only the ids of its prompts.
    conversation = conversation_of(row[1]) or (() if row[2] else (Message("user", row["key"]),))
    a, b = (Side(side[0], side[1], side[2], steps_of(side[3]), tuple(side[4] or ())) for side in (row[5], row[6]))
    return SideBySide(row[0], conversation, row[2], row[3], row[4], a, b, MEDIA[row[7]], MEDIA.get(row["attached"]))


async def of_prompt(db: Connection, prompt_id: int) -> list[StoredOutput]:
    """In an order that says nothing about their variants."""
    rows = await db.fetch(
        """
        SELECT outputs.id, name, sample, text, cut_off, medium,
               CASE WHEN file_id IS NOT NULL THEN encode(answer_fingerprint, 'hex') END AS file_key, steps, contexts
        FROM outputs JOIN variants ON variants.id = variant_id
        WHERE prompt_id = $1 AND later_turns IS NULL ORDER BY answer_fingerprint
        """,
        prompt_id,
    )
    return [
        StoredOutput(*row)._replace(steps=steps_of(row["steps"]), contexts=tuple(row["contexts"] or ())) for row in rows
    ]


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


async def have_amounts(db: Connection, arena_id: int) -> bool:
    found: bool = await db.fetchval(
        """
        SELECT EXISTS (SELECT FROM outputs JOIN variants ON variants.id = variant_id
                       WHERE variants.arena_id = $1 AND (cost IS NOT NULL OR latency_ms IS NOT NULL))
        """,
        arena_id,
    )
    return found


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


async def _by_key(db: Connection, keys: list[Key], column: str) -> dict[Key, Any]:
    rows = await db.fetch(
        f"""
        SELECT wanted.*, found.*
        FROM unnest($1::int[], $2::int[], $3::int[]) AS wanted (variant_id, prompt_id, sample), LATERAL (
            SELECT {column} FROM outputs
            WHERE (variant_id, prompt_id, sample) = (wanted.variant_id, wanted.prompt_id, wanted.sample) LIMIT 1
        ) AS found
        """,
        *([key[part] for key in keys] for part in range(3)),
    )
    return {(row[0], row[1], row[2]): row[3] for row in rows}


def _row(output: NewOutput) -> tuple[Any, ...]:
    if output.later_turns is None and output.steps is None:
        return output
    as_json = (output.later_turns, output.steps)
    return tuple(msgspec.json.encode(value).decode() if value and value in as_json else value for value in output)


async def make_checks_due(db: Connection, arena_id: int) -> None:
    await db.execute("UPDATE judges SET edits = NULL WHERE arena_id = $1 AND edits IS NOT NULL", arena_id)


async def medium_of(db: Connection, arena_id: int) -> Medium | None:
    """None while the arena could still take any. A variant that is made from an endpoint gives text."""
    name = await db.fetchval(
        """
        SELECT medium FROM variants, LATERAL (SELECT medium FROM outputs WHERE variant_id = variants.id LIMIT 1) AS one
        WHERE arena_id = $1
        UNION ALL SELECT $2 FROM recipes JOIN variants ON id = variant_id WHERE arena_id = $1
        LIMIT 1
        """,
        *(arena_id, TEXT.name),
    )
    return MEDIA[name] if name else None
