"""An arena's join link, and the addresses that wait to be confirmed or approved."""

from datetime import timedelta
from typing import NamedTuple

from arena.accounts.structs import JoinLimits, JoinLink, JoinRequest
from arena.db.connection import Connection

# Like an invitation, it works only while whoever made it still has the right to.
_WORKS = """
    expires_at > now() AND uses < max_uses AND (
        created_by IS NULL OR created_by IN (SELECT id FROM users WHERE is_admin)
        OR created_by IN (SELECT user_id FROM members WHERE arena_id = join_links.arena_id AND role = 'owner')
    )
"""


class Working(NamedTuple):
    id: int
    arena_id: int
    arena: str
    domain: str | None
    barred: list[int]


class Applicant(NamedTuple):
    """With an account, or with the password for a new one."""

    email: str
    user_id: int | None = None
    password_hash: str | None = None


async def add(db: Connection, arena_id: int, secret_hash: bytes, limits: JoinLimits, created_by: int | None) -> None:
    await db.execute(
        """
        INSERT INTO join_links (arena_id, secret_hash, created_by, expires_at, domain, max_uses)
        VALUES ($1, $2, $3, now() + $4, $5, $6)
        """,
        *(arena_id, secret_hash, created_by, timedelta(days=limits.days), limits.domain, limits.max_uses),
    )


async def remove(db: Connection, arena_id: int) -> bool:
    return bool(await db.fetchval("DELETE FROM join_links WHERE arena_id = $1 RETURNING true", arena_id))


async def of_arena(db: Connection, arena_id: int) -> JoinLink | None:
    row = await db.fetchrow(
        f"SELECT expires_at, max_uses, uses, domain, {_WORKS} FROM join_links WHERE arena_id = $1", arena_id
    )
    return JoinLink(*row) if row else None


async def working(db: Connection, *, secret_hash: bytes | None = None, arena_id: int | None = None) -> Working | None:
    row = await db.fetchrow(
        f"""
        SELECT id, arena_id, (SELECT name FROM arenas WHERE id = arena_id), domain, barred FROM join_links
        WHERE (secret_hash = $1 OR arena_id = $2) AND {_WORKS}
        """,
        *(secret_hash, arena_id),
    )
    return Working(*row) if row else None


async def note_use(db: Connection, link_id: int, email: str) -> None:
    await db.execute("DELETE FROM join_requests WHERE link_id = $1 AND email = $2", link_id, email)
    await db.execute("UPDATE join_links SET uses = uses + 1 WHERE id = $1", link_id)


async def count_requests(db: Connection, link_id: int) -> int:
    """Forgets first the mails that nobody opened in a day."""
    await db.execute("DELETE FROM join_requests WHERE code_hash IS NOT NULL AND asked_at < now() - interval '1 day'")
    count: int = await db.fetchval("SELECT count(*) FROM join_requests WHERE link_id = $1", link_id)
    return count


async def add_request(db: Connection, link_id: int, applicant: Applicant, code_hash: bytes | None) -> int | None:
    """None if the address has one already. Only a mail is replaced, after five minutes."""
    request_id: int | None = await db.fetchval(
        """
        INSERT INTO join_requests (link_id, email, user_id, password_hash, code_hash) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (link_id, email) DO UPDATE SET user_id = $3, password_hash = $4, code_hash = $5, asked_at = now()
        WHERE join_requests.code_hash IS NOT NULL AND join_requests.asked_at < now() - interval '5 minutes'
        RETURNING id
        """,
        *(link_id, *applicant, code_hash),
    )
    return request_id


async def mailed_to(db: Connection, link_id: int, code_hash: bytes) -> str | None:
    email: str | None = await db.fetchval(
        "SELECT email FROM join_requests WHERE link_id = $1 AND code_hash = $2 AND asked_at > now() - interval '1 day'",
        *(link_id, code_hash),
    )
    return email


async def for_owners(db: Connection, link_id: int) -> list[JoinRequest]:
    rows = await db.fetch(
        "SELECT id, email, asked_at FROM join_requests WHERE link_id = $1 AND code_hash IS NULL ORDER BY id", link_id
    )
    return [JoinRequest(*row) for row in rows]


async def take_request(db: Connection, link_id: int, request_id: int, *, mailed: bool = False) -> Applicant | None:
    row = await db.fetchrow(
        """
        DELETE FROM join_requests WHERE link_id = $1 AND id = $2 AND (code_hash IS NOT NULL) = $3
        RETURNING email, user_id, password_hash
        """,
        *(link_id, request_id, mailed),
    )
    return Applicant(*row) if row else None


async def revoke(db: Connection, user_id: int, arena_id: int | None) -> None:
    """The links that someone made end, and no other lets them back in. With None, in every arena."""
    await db.execute(
        "DELETE FROM join_links WHERE created_by = $1 AND arena_id = coalesce($2, arena_id)", user_id, arena_id
    )
    await db.execute("UPDATE join_links SET barred = barred || $1::int WHERE arena_id = $2", user_id, arena_id)
