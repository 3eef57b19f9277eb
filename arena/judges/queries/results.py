"""A judge's result for each output: from a program check, or imported."""

from collections.abc import AsyncIterator, Mapping

import numpy as np

from arena.db.arrays import columns
from arena.db.connection import Connection
from arena.judges.structs import Judgments


async def read(db: Connection, arena_id: int, judge_id: int, category: str | None) -> Judgments:
    """In the order of a dataset's outputs."""
    asked = "($3::text IS NULL OR prompt_id IN (SELECT id FROM prompts WHERE arena_id = $1 AND category = $3))"
    found = await columns(
        db,
        {"result": "coalesce(result, 'NaN')::float8", "asked": f"{asked}::bool"},
        f"""
        FROM outputs LEFT JOIN results ON (judge_id, output_id) = ($2, outputs.id) AND {asked}
        WHERE variant_id IN (SELECT id FROM variants WHERE arena_id = $1) ORDER BY id
        """,
        *(arena_id, judge_id, category),
    )
    return Judgments(results=np.asarray(found["result"], np.float64), asked=np.asarray(found["asked"], np.bool_))


async def to_check(
    db: Connection, arena_id: int, judge_id: int, *, again: bool
) -> AsyncIterator[list[tuple[int, str, str | None]]]:
    """Text outputs with their references: those with no result yet, or all of them `again`."""
    cursor = await db.cursor(
        """
        SELECT outputs.id, text, CASE WHEN later_turns IS NULL THEN reference END
        FROM outputs JOIN prompts ON prompts.id = prompt_id
        WHERE arena_id = $1 AND file_id IS NULL
        AND ($3 OR NOT EXISTS (SELECT FROM results WHERE (judge_id, output_id) = ($2, outputs.id)))
        """,
        *(arena_id, judge_id, again),
    )
    while rows := await cursor.fetch(200):
        yield [(row[0], row[1], row[2]) for row in rows]


async def known(db: Connection, judge_id: int, output_ids: list[int]) -> dict[int, float | None]:
    rows = await db.fetch(
        "SELECT output_id, result FROM results WHERE judge_id = $1 AND output_id = ANY($2)", judge_id, output_ids
    )
    return {row[0]: row[1] for row in rows}


async def save(
    db: Connection, judge_id: int, results: Mapping[int, float | None], import_id: int | None = None
) -> None:
    await db.execute(
        """
        INSERT INTO results SELECT $1, unnest($2::int[]), unnest($3::float8[]), $4
        ON CONFLICT (judge_id, output_id) DO UPDATE SET result = excluded.result, import_id = $4
        WHERE results.result IS DISTINCT FROM excluded.result
        """,
        *(judge_id, list(results), list(results.values()), import_id),
    )
