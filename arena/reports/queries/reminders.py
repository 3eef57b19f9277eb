"""When the team is next reminded of its question, and who wants that."""

from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from arena.db.connection import Connection

_DUE = "remind_at <= $1 AND NOT settled AND arena_id NOT IN (SELECT arena_id FROM schedules WHERE sending_paused)"


class Due(NamedTuple):
    arena: str
    sent: int


async def due(db: Connection, now: datetime) -> list[int]:
    return [row[0] for row in await db.fetch(f"SELECT arena_id FROM questions WHERE {_DUE} ORDER BY 1", now)]


async def claim(db: Connection, arena_id: int, now: datetime) -> Due | None:
    """Nobody else can have it until this transaction ends."""
    row = await db.fetchrow(
        f"""
        SELECT (SELECT name FROM arenas WHERE id = arena_id), reminders FROM questions
        WHERE {_DUE} AND arena_id = $2 FOR UPDATE
        """,
        *(now, arena_id),
    )
    return Due(*row) if row else None


async def plan(db: Connection, arena_id: int, at: datetime | None, sent: int = 0) -> None:
    await db.execute("UPDATE questions SET remind_at = $2, reminders = $3 WHERE arena_id = $1", arena_id, at, sent)


async def voted_since(db: Connection, arena_id: int, since: datetime) -> list[int]:
    rows = await db.fetch(
        """
        SELECT user_id FROM voters WHERE arena_id = $1 AND user_id IS NOT NULL
        AND EXISTS (SELECT FROM pairs WHERE voter_id = voters.id AND state = 'voted' AND acted_at >= $2)
        """,
        *(arena_id, since),
    )
    return [row[0] for row in rows]


async def wanted_by(db: Connection, user_id: int) -> dict[str, bool]:
    """For each arena in which they may vote."""
    rows = await db.fetch(
        """
        SELECT name, reminders FROM members JOIN arenas ON arenas.id = arena_id
        WHERE user_id = $1 AND role <> 'viewer' ORDER BY name
        """,
        user_id,
    )
    return {row["name"]: row["reminders"] for row in rows}


async def set_wanted(db: Connection, arena_id: int, user_id: int, wanted: bool) -> None:
    await db.execute(
        "UPDATE members SET reminders = $3 WHERE arena_id = $1 AND user_id = $2", arena_id, user_id, wanted
    )


async def stop(db: Connection, key: UUID) -> bool:
    return bool(
        await db.fetchval("UPDATE members SET reminders = false WHERE unsubscribe_key = $1 RETURNING true", key)
    )
