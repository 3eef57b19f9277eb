"""The record of who purged, exported or unmasked what."""

from arena.db.connection import Connection
from arena.model.arenas import LogEntry
from arena.model.paging import PAGE_SIZE, Page, page_of
from arena.model.people import User


async def add(db: Connection, arena_id: int, user: User, action: str, subject: str) -> None:
    await db.execute(
        "INSERT INTO log (arena_id, user_id, actor, action, subject) VALUES ($1, nullif($2, 0), $3, $4, $5)",
        *(arena_id, user.id, user.email, action, subject),
    )


async def page(db: Connection, arena_id: int, cursor: int) -> Page[LogEntry]:
    """Newest first."""
    rows = await db.fetch(
        """
        SELECT id, at, actor, action, subject FROM log
        WHERE arena_id = $1 AND (id < $2 OR $2 = 0) ORDER BY id DESC LIMIT $3
        """,
        *(arena_id, cursor, PAGE_SIZE + 1),
    )
    return page_of([LogEntry(*row) for row in rows])
