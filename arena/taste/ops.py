"""One voter's taste beside the team's, and where the team splits."""

from collections.abc import Callable

from msgspec.structs import replace

from arena.arenas.dataset import NONE, Dataset, Filters
from arena.arenas.ops.access import arena_for, reading
from arena.arenas.queries import criteria, voters
from arena.arenas.structs import Arena
from arena.base.names import check_known
from arena.db.connection import Connection
from arena.evaluator.ops.standings import standings
from arena.evaluator.queries import corpora, forecasts
from arena.ratings.ops.analyses import planned
from arena.runtime import Caller
from arena.taste.camps import camps_of
from arena.taste.personal import taste_of
from arena.taste.structs import Camps, Taste


async def taste(caller: Caller, name: str, filters: Filters) -> Taste:
    """The caller's own. An owner may name another voter in the filters."""
    async with reading(caller, name, "owner" if filters.voter else "voter") as (db, arena):
        if filters.voter:
            check_known("voter", filters.voter, await voters.names(db, arena.id))
        voter_id = await voters.named(db, arena.id, filters.voter or caller.user.email) or NONE
    filters = replace(filters, voter=None)
    team = await standings(caller, name, filters, may_be_stale=False)

    async def plan(db: Connection, arena: Arena, dataset: Dataset) -> Callable[[], Taste]:
        criterion_id = await criteria.id_of(db, arena.id, dataset.criterion)
        scores = await forecasts.scores(db, criterion_id, await corpora.output_ids(db, arena.id))
        known = replace(team, standings=[row for row in team.standings if row.variant in dataset.variants])
        return lambda: taste_of(
            dataset, voter_id, style=filters.style, baseline=arena.baseline, scores=scores, team=known
        )

    return (await planned(caller, name, filters, ("taste", voter_id), plan, may_be_stale=False)).value


async def camps(caller: Caller, name: str, filters: Filters) -> Camps:
    await arena_for(caller, name, "owner")

    async def plan(db: Connection, arena: Arena, dataset: Dataset) -> Callable[[], Camps]:
        names = await voters.by_id(db, arena.id)
        return lambda: camps_of(dataset, names, style=filters.style, baseline=arena.baseline)

    return (await planned(caller, name, replace(filters, voter=None), "camps", plan, may_be_stale=True)).value
