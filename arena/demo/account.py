"""An arena marked as simulated, and the account that comes with it."""

from arena.accounts.ops import links
from arena.accounts.queries import users
from arena.accounts.structs import NewLink
from arena.arenas.ops import arenas as arena_ops
from arena.arenas.ops.access import admit, managing, transaction, writing
from arena.arenas.queries import arenas, members, voters
from arena.errors import Conflict
from arena.imports.queries import imports
from arena.reports.queries import archive
from arena.reports.structs import Schedule
from arena.runtime import Caller

_EMAIL = "demo@localhost"  # Not an admin, so `arena serve` still offers to make the first one.


async def is_empty(caller: Caller, name: str) -> bool:
    """Creates the arena if need be."""
    async with transaction(caller) as db:
        arena = await arenas.find(db, caller.user, name) or await arena_ops.add(db, caller, name, simulated=True)
        if not arena.simulated:
            raise Conflict(f"You have your own arena named {name}. Run the demo with another ARENA_HOME.")
        return not (await imports.page(db, arena.id, 0)).items


async def adopt_votes(caller: Caller, name: str, voter: str) -> None:
    """A simulated voter's votes become the account's own."""
    async with managing(caller, name) as (db, arena):
        await voters.give_to_account(db, arena.id, voter, await users.ensure(db, _EMAIL))


async def order_report(caller: Caller, name: str) -> None:
    """The worker makes it, so that the start need not wait."""
    async with writing(caller, name, "owner") as (db, arena):
        await archive.plan(db, arena.id, Schedule(), caller.runtime.clock())


async def sign_in_link(caller: Caller, name: str, *others: str) -> NewLink:
    """The account owns all these arenas, and the link leads into the first."""
    async with writing(caller, name, "owner") as (db, arena):
        for each in [arena, *[await admit(db, caller, other, "owner") for other in others]]:
            await members.set_role(db, each.id, await users.ensure(db, _EMAIL), "owner")
        return await links.make(db, caller, "sign_in", _EMAIL, arena.id)
