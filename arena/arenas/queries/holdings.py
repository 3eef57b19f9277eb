"""Which imports hold a record besides the one that brought it, and which gave a prompt or a variant a detail."""

from collections.abc import Iterable
from typing import Literal

from arena.db.connection import Connection

Record = Literal["prompt", "output", "vote", "verdict", "result"]
Detail = Literal["category", "reference", "open", "attachment", "series", "retired"]


async def add(db: Connection, import_id: int, kind: Record | Detail, ids: Iterable[int], part: int = 0) -> None:
    if ids := list(ids):
        await db.execute(
            "INSERT INTO holdings SELECT $1, $2, unnest($3::bigint[]), $4 ON CONFLICT DO NOTHING",
            *(import_id, kind, ids, part),
        )


async def share(db: Connection, import_id: int, kind: Detail, ids: Iterable[int]) -> None:
    """For details that a file repeats. One that an owner set belongs to no import, and no rollback takes it."""
    if ids := list(ids):
        await db.execute(
            """
            INSERT INTO holdings SELECT $1, kind, record_id FROM holdings WHERE kind = $2 AND record_id = ANY($3)
            ON CONFLICT DO NOTHING
            """,
            *(import_id, kind, ids),
        )
