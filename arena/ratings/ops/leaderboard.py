"""The standings of a stored arena, by people's votes alone."""

from msgspec.structs import replace

from arena.arenas.dataset import Dataset, Filters, Method
from arena.arenas.ops.access import reading
from arena.arenas.queries import factors as stored_factors
from arena.base.names import check_known
from arena.ratings.factors import factors_of, of_factor
from arena.ratings.leaderboard import board_of
from arena.ratings.online_elo import elo_standings
from arena.ratings.ops.analyses import Analysed, analysed
from arena.ratings.structs import Factors, Standings
from arena.runtime import Caller


async def human_standings(
    caller: Caller,
    name: str,
    filters: Filters,
    *,
    method: Method = "bradley_terry",
    baseline: str | None = None,
    may_be_stale: bool = True,
) -> Standings:
    """`baseline` is pinned at 1000 in place of the arena's own."""

    def fit(dataset: Dataset, own_baseline: str | None) -> Standings:
        if baseline:
            check_known("variant", baseline, sorted(dataset.variants))
        if method == "elo":
            return elo_standings(dataset, baseline=baseline or own_baseline)
        return board_of(dataset, style=filters.style, baseline=baseline or own_baseline).standings

    return with_age(await analysed(caller, name, filters, (method, baseline), fit, may_be_stale=may_be_stale))


async def factors(caller: Caller, name: str, filters: Filters, *, may_be_stale: bool = False) -> Factors:
    async with reading(caller, name, "viewer", filters.snapshot) as (db, arena):
        if not await stored_factors.of_arena(db, arena.id):  # Most arenas have none, and are spared a second fit.
            return Factors({}, [], [])

    def fit(dataset: Dataset, baseline: str | None) -> Factors:
        return factors_of(dataset, style=filters.style, baseline=baseline)

    return (await analysed(caller, name, filters, "factors", fit, may_be_stale=may_be_stale)).value


async def by_factor(caller: Caller, name: str, filters: Filters, factor: str) -> Standings:
    return of_factor(await factors(caller, name, filters), factor)


def with_age(board: Analysed[Standings]) -> Standings:
    return replace(board.value, stale_since=board.stale_since) if board.stale_since else board.value
