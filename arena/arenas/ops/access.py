"""The ways into the database. Each checks the caller's rights before it yields."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TypeVar

from arena.arenas.queries import arenas, snapshots
from arena.arenas.structs import Arena
from arena.base.names import check_known
from arena.base.roles import Role, includes
from arena.base.wording import quoted
from arena.db import locks
from arena.db.connection import Connection, discarded
from arena.errors import Forbidden, NotFound
from arena.runtime import Caller

_Thing = TypeVar("_Thing")


@asynccontextmanager
async def reading(
    caller: Caller, name: str, role: Role, snapshot: str | None = None
) -> AsyncIterator[tuple[Connection, Arena]]:
    async with as_of(caller, name, snapshot) if snapshot else caller.database.connection() as db:
        yield db, await admit(db, caller, name, role)


@asynccontextmanager
async def as_of(caller: Caller, name: str, snapshot: str | None) -> AsyncIterator[Connection]:
    """Every query sees the arena at one moment: that of the snapshot, or else the present."""
    if not snapshot:
        async with caller.database.snapshot() as db:
            yield db
        return
    async with caller.database.connection() as db, discarded(db, isolation="repeatable_read"):
        arena = await admit(db, caller, name, "viewer")
        ids = {each.name: each.id for each in await snapshots.of_arena(db, arena.id)}
        check_known("snapshot", snapshot, list(ids))
        await snapshots.enter(db, arena.id, ids[snapshot])
        yield db


@asynccontextmanager
async def writing(caller: Caller, name: str, role: Role) -> AsyncIterator[tuple[Connection, Arena]]:
    async with transaction(caller) as db:
        yield db, await admit(db, caller, name, role)


@asynccontextmanager
async def managing(caller: Caller, name: str) -> AsyncIterator[tuple[Connection, Arena]]:
    """An owner's change to an arena: one at a time, and the standings are refitted after it."""
    async with caller.runtime.lock(name), writing(caller, name, "owner") as (db, arena):
        await locks.contents(db, arena.id)
        yield db, await admit(db, caller, name, "owner")  # It may have changed while we waited.
        await arenas.note_edit(db, arena.id)


@asynccontextmanager
async def transaction(caller: Caller) -> AsyncIterator[Connection]:
    require_writing(caller)
    async with caller.database.transaction() as db:
        yield db


async def admit(db: Connection, caller: Caller, name: str, role: Role) -> Arena:
    """To someone who is not a member, an arena does not exist."""
    arena = found(await arenas.find(db, caller.user, name), f"arena named {quoted(name)}")
    if not includes(arena.role, role):
        raise Forbidden(f"This needs the role {role}, and yours is {arena.role}.")
    return arena


async def arena_for(caller: Caller, name: str, role: Role) -> Arena:
    async with reading(caller, name, role) as (_, arena):
        return arena


def require_writing(caller: Caller) -> None:
    if caller.read_only:
        raise Forbidden("This token is read-only.")


def require_admin(caller: Caller) -> None:
    if not caller.user.is_admin:
        raise Forbidden("Only an admin may do this.")


def sees_live_standings(arena: Arena) -> bool:
    """They can tell a determined voter what they have just voted on, so an arena may keep them from voters."""
    return arena.live_standings or arena.role != "voter"


def require_live_standings(arena: Arena) -> None:
    if not sees_live_standings(arena):
        raise Forbidden("In this arena, voters see only the standings of the last report.")


def found(thing: _Thing | None, what: str) -> _Thing:
    if not thing:
        raise NotFound(f"There is no {what}.")
    return thing
