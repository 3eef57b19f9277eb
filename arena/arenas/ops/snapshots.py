"""Name the present moment of an arena, so that its figures can be had again."""

from collections.abc import Awaitable, Callable, Sequence

from arena.arenas.ops.access import reading, writing
from arena.arenas.queries import log, snapshots
from arena.arenas.structs import Snapshot
from arena.base.names import checked_name
from arena.base.paging import Page
from arena.base.wording import quoted
from arena.config import VERSION
from arena.db import locks
from arena.db.connection import Connection
from arena.errors import Conflict
from arena.runtime import Caller

# Gives the ids of votes to leave out, and of undone votes to keep.
Omit = Callable[[Connection], Awaitable[tuple[Sequence[int], Sequence[int]]]]


async def take(caller: Caller, name: str, snapshot: str, omit: Omit | None = None) -> Snapshot:
    async with caller.runtime.lock(name), writing(caller, name, "owner") as (db, arena):
        snapshot = checked_name(snapshot, "The snapshot's name")
        await locks.contents(db, arena.id)
        await locks.stop_voting(db, arena.id)  # Ids commit out of order, so none may be under way.
        if await snapshots.find(db, arena.id, snapshot):
            raise Conflict(
                f"There is already a snapshot {quoted(snapshot)}, and it never changes. Choose another name."
            )
        await log.add(db, arena.id, caller.user, "took the snapshot", snapshot)
        cast, undone = await omit(db) if omit else ((), ())
        return await snapshots.add(db, arena.id, snapshot, caller.runtime.clock(), VERSION, cast, undone)


async def page(caller: Caller, name: str, cursor: int = 0) -> Page[Snapshot]:
    async with reading(caller, name, "viewer") as (db, arena):
        return await snapshots.page(db, arena.id, cursor)
