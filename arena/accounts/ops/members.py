"""Who belongs to an arena. Nobody joins without accepting an invitation or opening the join link."""

from arena.accounts.credentials import checked_email
from arena.accounts.ops import links as link_ops
from arena.accounts.queries import links, users
from arena.accounts.structs import Invitation, NewLink
from arena.arenas.ops.access import found, reading, writing
from arena.arenas.queries import arenas, log, members, voters
from arena.arenas.structs import Member
from arena.base.paging import Page
from arena.base.roles import Role, includes
from arena.db import locks
from arena.db.connection import Connection
from arena.errors import Conflict
from arena.runtime import Caller


async def page(caller: Caller, name: str, cursor: int = 0) -> Page[Member]:
    async with reading(caller, name, "owner") as (db, arena):
        return await members.page(db, arena.id, cursor)


async def set_role(caller: Caller, name: str, user_id: int, role: Role | None, *, anonymous: bool = False) -> None:
    """With no role, the member is removed, and their votes stay. If that leaves them no arena, they are shut out."""
    async with writing(caller, name, "owner") as (db, arena):
        await locks.roles(db)
        member = found(await members.find(db, arena.id, user_id), "such member")
        if role:
            await give_role(db, arena.id, user_id, role)
        else:
            await members.remove(db, arena.id, user_id)
            await links.revoke(db, user_id, arena.id)
            if not await users.has_a_place(db, user_id):
                await users.shut_out(db, user_id)
        if not (caller.user.is_admin or await members.has_owner(db, arena.id)):
            raise Conflict("The arena needs an owner. Make someone else one first.")
        await log.add(db, arena.id, caller.user, f"gave the role {role} to" if role else "removed", member.email)
        if anonymous and not role:
            await part_votes_from_account(db, user_id, arena.id, anonymous=True)


async def give_role(db: Connection, arena_id: int, user_id: int, role: Role) -> None:
    """A demotion revokes their links, since one of those could give the old role back."""
    member = await members.find(db, arena_id, user_id)
    if member and not includes(role, member.role):
        await links.revoke(db, user_id, arena_id)
    await members.set_role(db, arena_id, user_id, role)


async def part_votes_from_account(db: Connection, user_id: int, arena_id: int | None, *, anonymous: bool) -> None:
    for changed in await voters.part_from_account(db, user_id, arena_id, anonymous=anonymous):
        await voters.forget_anonymous(db, changed)
        await locks.audit(db, changed)
        await arenas.forget_findings(db, changed)  # Findings name voters.
        await arenas.revise(db, changed)


async def invite(caller: Caller, name: str, email: str, role: Role) -> NewLink:
    async with writing(caller, name, "owner") as (db, arena):
        email = checked_email(email)
        await log.add(db, arena.id, caller.user, f"invited as {role}", email)
        return await link_ops.make(db, caller, "invitation", email, arena.id, role)


async def invitations(caller: Caller, name: str, cursor: int = 0) -> Page[Invitation]:
    async with reading(caller, name, "owner") as (db, arena):
        return await links.invitations(db, arena.id, cursor)


async def withdraw_invitation(caller: Caller, name: str, invitation_id: int) -> None:
    async with writing(caller, name, "owner") as (db, arena):
        found(await links.withdraw_invitation(db, arena.id, invitation_id), "such invitation")
