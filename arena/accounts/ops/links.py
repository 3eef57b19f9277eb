"""One-time links: making them, and what happens when one is used."""

from datetime import timedelta

from arena.accounts.credentials import checked_email, hashed, new_secret, password_hash
from arena.accounts.ops import sign_in
from arena.accounts.queries import links, users
from arena.accounts.structs import Link, NewLink, Purpose
from arena.arenas.queries import members
from arena.base.roles import Role, includes
from arena.db import locks
from arena.db.connection import Connection
from arena.errors import Forbidden, NotFound
from arena.runtime import Caller, Runtime

_LIFETIMES: dict[Purpose, timedelta] = {
    "invitation": timedelta(days=14),
    "password": timedelta(days=3),
    "first_admin": timedelta(days=1),
    "sign_in": timedelta(days=1),
}
_GONE = "This link has been used, has expired or was replaced. Ask for a new one."


async def make(
    db: Connection,
    caller: Caller,
    purpose: Purpose,
    email: str | None = None,
    arena_id: int | None = None,
    role: Role | None = None,
) -> NewLink:
    secret = new_secret()
    expires_at = await links.add(
        *(db, hashed(secret), purpose, _LIFETIMES[purpose]),
        email=email,
        arena_id=arena_id,
        role=role,
        created_by=caller.account_id,
    )
    return NewLink(caller.settings.link(f"/link/{secret}"), expires_at)


async def for_first_admin(runtime: Runtime) -> NewLink | None:
    async with runtime.database.transaction() as db:
        return None if await users.has_admin(db) else await make(db, runtime.operator, "first_admin")


async def describe(runtime: Runtime, secret: str) -> Link:
    async with runtime.database.connection() as db:
        if link := await links.find(db, hashed(secret)):
            return link
    raise NotFound(_GONE)


async def use(
    runtime: Runtime, secret: str, *, email: str = "", password: str = "", address: str = "", signed_in_as: str = ""
) -> str:
    """Returns the secret of a new sign-in.

    An owner sees the invitations that they make, so one must never open an existing account by itself.
    """
    link = await describe(runtime, secret)
    email = link.email or checked_email(email)
    new_password = None
    if not runtime.settings.passwords and link.purpose != "sign_in":
        if signed_in_as != email:
            raise Forbidden(f"Sign in as {email} first, by single sign-on.")
    elif link.purpose == "invitation" and link.has_account:
        if signed_in_as != email:
            await sign_in.check_password(runtime, email, password, address)
    elif link.purpose != "sign_in":
        new_password = await password_hash(password)

    async with runtime.database.transaction() as db:
        await locks.roles(db)
        if await links.find(db, hashed(secret)) != link or not await links.use_up(db, hashed(secret)):
            raise NotFound(_GONE)
        user_id = await users.ensure(db, email, unverified=link.purpose == "invitation")
        if new_password:
            if await users.password_hash(db, email):  # A reset takes the account back from whoever had it.
                await users.shut_out(db, user_id)
            await users.set_password(db, user_id, new_password)
        if link.purpose == "first_admin":
            await users.set_admin(db, user_id, True)
        if link.arena_id and link.role:
            member = await members.find(db, link.arena_id, user_id)
            if not (member and includes(member.role, link.role)):
                await members.set_role(db, link.arena_id, user_id, link.role)
        return await sign_in.begin(db, user_id)
