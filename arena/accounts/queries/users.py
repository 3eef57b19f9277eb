"""Accounts and their sign-ins."""

from datetime import timedelta

from arena.base.addresses import spellings
from arena.base.paging import PAGE_SIZE, Page, page_of
from arena.base.roles import User
from arena.db.connection import Connection

USER_COLUMNS = """
    users.id, users.email, users.is_admin,
    users.is_admin OR users.creates_arenas
        OR EXISTS (SELECT FROM members WHERE members.user_id = users.id AND role = 'owner')
"""


async def ensure(db: Connection, email: str, *, unverified: bool = False) -> int:
    user_id: int = await db.fetchval(
        """
        INSERT INTO users (email, unverified) VALUES ($1, $2) ON CONFLICT (email) DO UPDATE SET email = $1 RETURNING id
        """,
        email,
        unverified,
    )
    return user_id


async def add(db: Connection, email: str, hashed: str | None, *, verified: bool) -> int | None:
    """None if the address has an account."""
    user_id: int | None = await db.fetchval(
        """
        INSERT INTO users (email, password_hash, unverified) VALUES ($1, $2, NOT $3)
        ON CONFLICT DO NOTHING RETURNING id
        """,
        *(email, hashed, verified),
    )
    return user_id


async def is_verified(db: Connection, user_id: int) -> bool:
    return bool(await db.fetchval("SELECT NOT unverified FROM users WHERE id = $1", user_id))


async def reclaim(db: Connection, user_id: int) -> bool:
    """If the account is unverified, shut out whoever holds it, so that only a new link leads into it. Says if so."""
    was_unverified: bool = await db.fetchval(
        """
        WITH reclaimed AS (
            UPDATE users SET unverified = false, password_hash = NULL WHERE id = $1 AND unverified RETURNING id
        ), signed_out AS (DELETE FROM sign_ins WHERE user_id IN (SELECT id FROM reclaimed)),
        revoked AS (DELETE FROM tokens WHERE user_id IN (SELECT id FROM reclaimed))
        SELECT EXISTS (SELECT FROM reclaimed)
        """,
        user_id,
    )
    return was_unverified


async def bind_subject(db: Connection, user_id: int, subject: str) -> bool:
    """False if the account belongs to another person at the same provider, which the subject begins with."""
    return bool(
        await db.fetchval(
            """
            UPDATE users SET sign_on_subject = $2
            WHERE id = $1 AND (
                sign_on_subject = $2 OR split_part(sign_on_subject, ' ', 1) IS DISTINCT FROM split_part($2, ' ', 1)
            )
            RETURNING true
            """,
            user_id,
            subject,
        )
    )


async def unbind_subject(db: Connection, user_id: int) -> bool:
    """False if it was bound to nobody."""
    return bool(
        await db.fetchval(
            "UPDATE users SET sign_on_subject = NULL WHERE id = $1 AND sign_on_subject IS NOT NULL RETURNING true",
            user_id,
        )
    )


async def shut_out(db: Connection, user_id: int) -> None:
    """Ends every sign-in and every token."""
    await db.execute(
        "WITH ended AS (DELETE FROM sign_ins WHERE user_id = $1) DELETE FROM tokens WHERE user_id = $1", user_id
    )


async def has_a_place(db: Connection, user_id: int) -> bool:
    """As a member of any arena, or with a right that needs none."""
    return bool(
        await db.fetchval(
            "SELECT is_admin OR creates_arenas OR id IN (SELECT user_id FROM members) FROM users WHERE id = $1", user_id
        )
    )


async def remove(db: Connection, user: User) -> None:
    await db.execute(
        "WITH unsent AS (DELETE FROM links WHERE email = $2) DELETE FROM users WHERE id = $1", user.id, user.email
    )


async def as_stored(db: Connection, email: str) -> str:
    """The spelling of this address that an account or else a link has."""
    stored: str | None = await db.fetchval(
        """
        SELECT email FROM (SELECT email, 1 AS rank FROM users UNION ALL SELECT email, 2 FROM links) AS known
        WHERE email = ANY($1) ORDER BY rank, array_position($1, email) LIMIT 1
        """,
        spellings(email),
    )
    return stored or email


async def by_email(db: Connection, email: str) -> User | None:
    row = await db.fetchrow(f"SELECT {USER_COLUMNS} FROM users WHERE email = $1", email)
    return User(*row) if row else None


async def by_id(db: Connection, user_id: int) -> User | None:
    row = await db.fetchrow(f"SELECT {USER_COLUMNS} FROM users WHERE id = $1", user_id)
    return User(*row) if row else None


async def page(db: Connection, cursor: int) -> Page[User]:
    rows = await db.fetch(f"SELECT {USER_COLUMNS} FROM users WHERE id > $1 ORDER BY id LIMIT $2", cursor, PAGE_SIZE + 1)
    return page_of([User(*row) for row in rows])


async def has_admin(db: Connection) -> bool:
    return bool(await db.fetchval("SELECT EXISTS (SELECT FROM users WHERE is_admin)"))


async def set_admin(db: Connection, user_id: int, is_admin: bool) -> None:
    await db.execute("UPDATE users SET is_admin = $2 WHERE id = $1", user_id, is_admin)


async def let_create_arenas(db: Connection, user_id: int) -> None:
    await db.execute("UPDATE users SET creates_arenas = true WHERE id = $1", user_id)


async def password_hash(db: Connection, email: str) -> str | None:
    stored: str | None = await db.fetchval("SELECT password_hash FROM users WHERE email = $1", email)
    return stored


async def set_password(db: Connection, user_id: int, hashed: str) -> None:
    """Also ends every sign-in, and every link that could set the password again."""
    await db.execute(
        """
        WITH changed AS (UPDATE users SET password_hash = $2 WHERE id = $1 RETURNING email),
        signed_out AS (DELETE FROM sign_ins WHERE user_id = $1)
        DELETE FROM links WHERE purpose IN ('password', 'sign_in') AND email IN (SELECT email FROM changed)
        """,
        user_id,
        hashed,
    )


async def add_sign_in(db: Connection, user_id: int, secret_hash: bytes, lifetime: timedelta) -> None:
    await db.execute("DELETE FROM sign_ins WHERE expires_at < now()")
    await db.execute("INSERT INTO sign_ins VALUES ($1, $2, now() + $3)", secret_hash, user_id, lifetime)


async def by_sign_in(db: Connection, secret_hash: bytes) -> User | None:
    row = await db.fetchrow(
        f"""
        SELECT {USER_COLUMNS} FROM sign_ins JOIN users ON users.id = user_id
        WHERE secret_hash = $1 AND expires_at > now()
        """,
        secret_hash,
    )
    return User(*row) if row else None


async def end_sign_in(db: Connection, secret_hash: bytes) -> None:
    await db.execute("DELETE FROM sign_ins WHERE secret_hash = $1", secret_hash)


async def add_attempt(db: Connection, email: str, address: str) -> tuple[int, int]:
    """The attempt's id, and the most attempts in the last minute for its account or its address."""
    await db.execute("DELETE FROM sign_in_attempts WHERE at < now() - interval '1 minute'")
    attempt = await db.fetchval(
        "INSERT INTO sign_in_attempts (email, address) VALUES ($1, $2) RETURNING id", email, address
    )
    recent = await db.fetchval(
        """
        SELECT greatest(count(*) FILTER (WHERE email = $1), count(*) FILTER (WHERE address = $2))
        FROM sign_in_attempts
        """,
        email,
        address,
    )
    return attempt, recent


async def forget_attempt(db: Connection, attempt: int) -> None:
    await db.execute("DELETE FROM sign_in_attempts WHERE id = $1", attempt)
