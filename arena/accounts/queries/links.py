"""One-time links."""

from datetime import datetime, timedelta

from arena.accounts.queries import joining
from arena.accounts.structs import Invitation, Link, Purpose
from arena.base.paging import PAGE_SIZE, Page, page_of
from arena.base.roles import Role
from arena.db.connection import Connection

# A link works only while whoever made it still has the right to.
_WORKS = """
    expires_at > now() AND NOT (purpose = 'first_admin' AND EXISTS (SELECT FROM users WHERE is_admin)) AND (
        created_by IS NULL OR created_by IN (SELECT id FROM users WHERE is_admin)
        OR created_by IN (SELECT user_id FROM members WHERE arena_id = links.arena_id AND role = 'owner')
    )
"""


async def add(
    db: Connection,
    secret_hash: bytes,
    purpose: Purpose,
    lifetime: timedelta,
    *,
    email: str | None,
    arena_id: int | None,
    role: Role | None,
    created_by: int | None,
) -> datetime:
    """Replaces earlier links for the same thing, and returns when this one expires."""
    await db.execute(
        """
        DELETE FROM links
        WHERE expires_at < now() OR (purpose, email, arena_id) IS NOT DISTINCT FROM ($1::text, $2::text, $3::int)
        """,
        *(purpose, email, arena_id),
    )
    expires_at: datetime = await db.fetchval(
        """
        INSERT INTO links (secret_hash, purpose, email, arena_id, role, created_by, expires_at)
        VALUES ($1, $2, $3, $4, $5, $6, now() + $7) RETURNING expires_at
        """,
        *(secret_hash, purpose, email, arena_id, role, created_by, lifetime),
    )
    return expires_at


async def find(db: Connection, secret_hash: bytes) -> Link | None:
    row = await db.fetchrow(
        f"""
        SELECT purpose, links.email, links.arena_id, arenas.name, links.role, users.id IS NOT NULL
        FROM links
        LEFT JOIN arenas ON arenas.id = links.arena_id
        LEFT JOIN users ON users.email = links.email
        WHERE secret_hash = $1 AND {_WORKS}
        """,
        secret_hash,
    )
    return Link(*row) if row else None


async def awaits(db: Connection, email: str) -> bool:
    """Whether a link that still works was made for this address, or for whoever becomes the first admin."""
    return bool(
        await db.fetchval(f"SELECT true FROM links WHERE (email = $1 OR purpose = 'first_admin') AND {_WORKS}", email)
    )


async def use_up(db: Connection, secret_hash: bytes) -> bool:
    return bool(await db.fetchval("DELETE FROM links WHERE secret_hash = $1 RETURNING true", secret_hash))


async def revoke(db: Connection, user_id: int, arena_id: int | None) -> None:
    """The links for someone's account, and those to them or by them for this arena. With None, for every arena."""
    await db.execute(
        """
        DELETE FROM links USING users WHERE users.id = $1 AND (
            (links.email = users.email OR created_by = $1) AND ($2::int IS NULL OR arena_id = $2)
            OR links.email = users.email AND arena_id IS NULL
        )
        """,
        *(user_id, arena_id),
    )
    await joining.revoke(db, user_id, arena_id)


async def invitations(db: Connection, arena_id: int, cursor: int) -> Page[Invitation]:
    rows = await db.fetch(
        f"""
        SELECT id, email, role, expires_at FROM links
        WHERE arena_id = $1 AND purpose = 'invitation' AND {_WORKS} AND id > $2 ORDER BY id LIMIT $3
        """,
        *(arena_id, cursor, PAGE_SIZE + 1),
    )
    return page_of([Invitation(*row) for row in rows])


async def withdraw_invitation(db: Connection, arena_id: int, link_id: int) -> bool:
    return bool(
        await db.fetchval("DELETE FROM links WHERE arena_id = $1 AND id = $2 RETURNING true", arena_id, link_id)
    )
