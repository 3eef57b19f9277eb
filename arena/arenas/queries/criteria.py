"""An arena's criteria. It has none until it is dealt from, edited or given votes, and then asks `overall`."""

from typing import NamedTuple

from arena.arenas.structs import OVERALL, Criterion
from arena.db.connection import Connection


class Stored(NamedTuple):
    id: int
    criterion: Criterion
    has_votes: bool


async def of_arena(db: Connection, arena_id: int) -> list[Stored]:
    rows = await db.fetch(
        """
        SELECT id, name, question, asked,
               EXISTS (SELECT FROM tallies WHERE criterion_id = criteria.id AND votes > 0) AS has_votes
        FROM criteria WHERE arena_id = $1 ORDER BY position, id
        """,
        arena_id,
    )
    return [Stored(row["id"], Criterion(*row[1:4]), row["has_votes"]) for row in rows]


async def asked(db: Connection, arena_id: int) -> list[Stored]:
    if found := [stored for stored in await of_arena(db, arena_id) if stored.criterion.asked]:
        return found
    return [Stored(await save(db, arena_id, OVERALL, position=0), OVERALL, has_votes=False)]


async def save(db: Connection, arena_id: int, criterion: Criterion, position: int, import_id: int | None = None) -> int:
    criterion_id: int = await db.fetchval(
        """
        INSERT INTO criteria (arena_id, name, question, asked, position, import_id)
        VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (arena_id, name) DO UPDATE SET question = $3, asked = $4, position = $5, import_id = $6
        RETURNING id
        """,
        *(arena_id, criterion.name, criterion.question, criterion.asked, position, import_id),
    )
    return criterion_id


async def remove(db: Connection, criterion_id: int) -> None:
    await db.execute("DELETE FROM criteria WHERE id = $1", criterion_id)


async def id_of(db: Connection, arena_id: int, name: str) -> int:
    """Zero, which matches nothing, for an `overall` that is not stored yet."""
    return await db.fetchval("SELECT id FROM criteria WHERE arena_id = $1 AND name = $2", arena_id, name) or 0


async def used_by_judges(db: Connection, arena_id: int) -> set[str]:
    rows = await db.fetch(
        """
        SELECT rule ->> 'criterion' FROM judges WHERE arena_id = $1
        UNION SELECT criterion FROM judgments JOIN judges ON judges.id = judge_id WHERE arena_id = $1
        """,
        arena_id,
    )
    return {row[0] for row in rows}


async def withdraw_open_pairs(db: Connection, arena_id: int) -> None:
    await db.execute(
        """
        UPDATE pairs SET state = 'skipped', acted_at = now()
        WHERE state = 'open' AND voter_id IN (SELECT id FROM voters WHERE arena_id = $1)
        """,
        arena_id,
    )
