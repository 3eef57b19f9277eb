"""Who has which role in an arena."""

from uuid import UUID

from arena.arenas.structs import Member
from arena.base.paging import PAGE_SIZE, Page, page_of
from arena.base.roles import Role
from arena.db.connection import Connection

_MEMBERS = "SELECT id, email, role FROM members JOIN users ON users.id = user_id WHERE arena_id = $1"


async def page(db: Connection, arena_id: int, cursor: int) -> Page[Member]:
    rows = await db.fetch(f"{_MEMBERS} AND id > $2 ORDER BY id LIMIT $3", arena_id, cursor, PAGE_SIZE + 1)
    return page_of([Member(*row) for row in rows])


async def find(db: Connection, arena_id: int, user_id: int) -> Member | None:
    row = await db.fetchrow(f"{_MEMBERS} AND id = $2", arena_id, user_id)
    return Member(*row) if row else None


async def set_role(db: Connection, arena_id: int, user_id: int, role: Role) -> None:
    await db.execute(
        "INSERT INTO members VALUES ($1, $2, $3) ON CONFLICT (arena_id, user_id) DO UPDATE SET role = $3",
        *(arena_id, user_id, role),
    )


async def remove(db: Connection, arena_id: int, user_id: int) -> None:
    await db.execute("DELETE FROM members WHERE arena_id = $1 AND user_id = $2", arena_id, user_id)


async def arenas_of(db: Connection, user_id: int) -> list[int]:
    return [row[0] for row in await db.fetch("SELECT arena_id FROM members WHERE user_id = $1", user_id)]


async def has_owner(db: Connection, arena_id: int) -> bool:
    return bool(await db.fetchval("SELECT true FROM members WHERE arena_id = $1 AND role = 'owner'", arena_id))


async def is_subscribed(db: Connection, arena_id: int, user_id: int) -> bool | None:
    """None for someone who is not a member."""
    subscribed: bool | None = await db.fetchval(
        "SELECT subscribed FROM members WHERE arena_id = $1 AND user_id = $2", arena_id, user_id
    )
    return subscribed


async def set_subscribed(db: Connection, arena_id: int, user_id: int, subscribed: bool) -> None:
    await db.execute(
        "UPDATE members SET subscribed = $3 WHERE arena_id = $1 AND user_id = $2", arena_id, user_id, subscribed
    )


async def unsubscribe(db: Connection, key: UUID) -> bool:
    return bool(
        await db.fetchval("UPDATE members SET subscribed = false WHERE unsubscribe_key = $1 RETURNING true", key)
    )
