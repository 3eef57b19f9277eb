"""What admins do with accounts."""

from typing import Literal

from arena.accounts.credentials import checked_email
from arena.accounts.ops import links
from arena.accounts.ops.members import give_role, part_votes_from_account
from arena.accounts.queries import links as stored_links
from arena.accounts.queries import users
from arena.accounts.structs import Added, NewLink
from arena.arenas.ops.access import admit, found, require_admin, transaction
from arena.arenas.queries import arenas, log, members
from arena.arenas.structs import Arena
from arena.base.paging import Page
from arena.base.roles import Role, User
from arena.base.wording import listed
from arena.db import locks
from arena.db.connection import Connection
from arena.errors import Conflict, InvalidInput
from arena.runtime import Caller

_LAST_ADMIN = "The server needs an admin. Make someone else one first."


async def page(caller: Caller, cursor: int = 0) -> Page[User]:
    require_admin(caller)
    async with caller.database.connection() as db:
        return await users.page(db, cursor)


async def add(caller: Caller, email: str, role: Role | Literal["admin"], arena_name: str | None) -> Added:
    """The account and its role exist at once. The link sets the password."""
    require_admin(caller)
    email = checked_email(email)
    async with transaction(caller) as db:
        await locks.roles(db)
        arena = await admit(db, caller, arena_name, "owner") if arena_name else None
        user_id = await users.ensure(db, email)
        shut_out = await users.reclaim(db, user_id)
        if role == "admin":
            await users.set_admin(db, user_id, True)
        elif role == "owner" and arena is None:
            await users.let_create_arenas(db, user_id)
        else:
            await give_role(db, (arena or await _only_arena(db, caller)).id, user_id, role)
        link = (await links.make(db, caller, "password", email)).link
        return Added(link, shut_out, has_password=bool(await users.password_hash(db, email)))


async def reset_link(caller: Caller, user_id: int) -> NewLink:
    """For admins only: an account can reach arenas beyond those of any one owner."""
    require_admin(caller)
    async with transaction(caller) as db:
        user = found(await users.by_id(db, user_id), "such user")
        if await users.unbind_subject(db, user.id):  # Its next holder can sign on without ever using the link.
            await users.shut_out(db, user.id)
        return await links.make(db, caller, "password", user.email)


async def remove(caller: Caller, user_id: int, *, anonymous: bool) -> None:
    """The account goes, with its sign-ins, tokens and roles. Its votes stay, under its address or under no name."""
    require_admin(caller)
    async with transaction(caller) as db:
        await locks.roles(db)
        user = found(await users.by_id(db, user_id), "such user")
        for arena in await members.arenas_of(db, user.id):
            await log.add(db, arena, caller.user, "removed the account of", user.email)
        await part_votes_from_account(db, user.id, None, anonymous=anonymous)
        await users.remove(db, user)
        if user.is_admin and not await users.has_admin(db):
            raise Conflict(_LAST_ADMIN)


async def set_admin(caller: Caller, user_id: int, is_admin: bool) -> User:
    require_admin(caller)
    async with transaction(caller) as db:
        await locks.roles(db)
        if found(await users.by_id(db, user_id), "such user").is_admin and not is_admin:
            await stored_links.revoke(db, user_id, None)
        await users.set_admin(db, user_id, is_admin)
        if not await users.has_admin(db):
            raise Conflict(_LAST_ADMIN)
        return found(await users.by_id(db, user_id), "such user")


async def acting_as(caller: Caller, email: str) -> Caller:
    require_admin(caller)
    async with caller.database.connection() as db:
        user = await users.by_email(db, checked_email(email))
    return Caller(caller.runtime, found(user, f"user {email}. Add one with `arena user add`"))


async def _only_arena(db: Connection, caller: Caller) -> Arena:
    existing = (await arenas.page(db, caller.user, 0)).items
    if len(existing) != 1:
        choices = listed([arena.name for arena in existing], last="or") or "there is none yet"
        raise InvalidInput(f"Say which arena this role is for: {choices}.")
    return existing[0]
