"""One voter's taste beside the team's, and where the team splits."""

from collections.abc import Callable

from msgspec.structs import replace

from arena.analysis.taste import camps_of, taste_of
from arena.db import corpora, criteria, forecasts, voters
from arena.db.connection import Connection
from arena.model.arenas import Arena
from arena.model.filters import Filters
from arena.model.snapshot import NONE, Snapshot
from arena.model.taste import Camps, Taste
from arena.ops.access import arena_for, reading
from arena.ops.analyses import check_known, planned
from arena.ops.runtime import Caller
from arena.ops.standings import standings


async def taste(caller: Caller, name: str, filters: Filters) -> Taste:
    """The caller's own. An owner may name another voter in the filters."""
    async with reading(caller, name, "owner" if filters.voter else "voter") as (db, arena):
        if filters.voter:
            check_known("voter", filters.voter, await voters.names(db, arena.id))
        voter_id = await voters.named(db, arena.id, filters.voter or caller.user.email) or NONE
    filters = replace(filters, voter=None)
    team = await standings(caller, name, filters, may_be_stale=False)

    async def plan(db: Connection, arena: Arena, snapshot: Snapshot) -> Callable[[], Taste]:
        latest = await forecasts.latest(db, await criteria.id_of(db, arena.id, snapshot.criterion))
        scores = await forecasts.scores(db, latest.id, await corpora.output_ids(db, arena.id)) if latest else None
        known = replace(team, standings=[row for row in team.standings if row.variant in snapshot.variants])
        return lambda: taste_of(
            snapshot, voter_id, style=filters.style, baseline=arena.baseline, scores=scores, team=known
        )

    return (await planned(caller, name, filters, ("taste", voter_id), plan, may_be_stale=False)).value


async def camps(caller: Caller, name: str, filters: Filters) -> Camps:
    await arena_for(caller, name, "owner")

    async def plan(db: Connection, arena: Arena, snapshot: Snapshot) -> Callable[[], Camps]:
        names = await voters.by_id(db, arena.id)
        return lambda: camps_of(snapshot, names, style=filters.style, baseline=arena.baseline)

    return (await planned(caller, name, replace(filters, voter=None), "camps", plan, may_be_stale=True)).value
