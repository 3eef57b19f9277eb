"""API tokens."""

from arena.accounts.queries.users import USER_COLUMNS
from arena.accounts.structs import Token
from arena.base.paging import PAGE_SIZE, Page, page_of
from arena.base.roles import User
from arena.db.connection import Connection


async def add(db: Connection, user_id: int, secret_hash: bytes, name: str, read_only: bool) -> Token:
    [row] = await db.fetch(
        """
        INSERT INTO tokens (user_id, secret_hash, name, read_only) VALUES ($1, $2, $3, $4)
        RETURNING id, name, read_only, created_at
        """,
        *(user_id, secret_hash, name, read_only),
    )
    return Token(*row)


async def page(db: Connection, user_id: int, cursor: int) -> Page[Token]:
    rows = await db.fetch(
        "SELECT id, name, read_only, created_at FROM tokens WHERE user_id = $1 AND id > $2 ORDER BY id LIMIT $3",
        *(user_id, cursor, PAGE_SIZE + 1),
    )
    return page_of([Token(*row) for row in rows])


async def holder(db: Connection, secret_hash: bytes) -> tuple[User, bool] | None:
    """The token's user, and whether it is read-only."""
    row = await db.fetchrow(
        f"SELECT read_only, {USER_COLUMNS} FROM tokens JOIN users ON users.id = user_id WHERE secret_hash = $1",
        secret_hash,
    )
    return (User(*row[1:]), row[0]) if row else None


async def revoke(db: Connection, user_id: int, token_id: int) -> bool:
    return bool(
        await db.fetchval("DELETE FROM tokens WHERE user_id = $1 AND id = $2 RETURNING true", user_id, token_id)
    )
