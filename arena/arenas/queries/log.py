"""The record of what owners changed, purged, exported or looked at."""

from arena.arenas.structs import LogEntry
from arena.base.paging import PAGE_SIZE, Page, page_of
from arena.base.roles import User
from arena.db.connection import Connection


async def add(db: Connection, arena_id: int | None, user: User, action: str, subject: str) -> None:
    await db.execute(
        "INSERT INTO log (arena_id, user_id, actor, action, subject) VALUES ($1, nullif($2, 0), $3, $4, $5)",
        *(arena_id, user.id, user.email, action, subject),
    )


async def add_look(db: Connection, arena_id: int, user: User, action: str, subject: str) -> None:
    """Like `add`, but once in an hour, so that paging and reloading do not bury the rest."""
    if not await db.fetchval(
        """
        SELECT true FROM (SELECT * FROM log WHERE arena_id = $1 ORDER BY id DESC LIMIT 200) AS recent
        WHERE (actor, action, subject) = ($2, $3, $4) AND at > now() - interval '1 hour'
        """,
        *(arena_id, user.email, action, subject),
    ):
        await add(db, arena_id, user, action, subject)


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
