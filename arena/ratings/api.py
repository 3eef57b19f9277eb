"""The standings, and the other views of the votes."""

from litestar import Response, get, put
from litestar.params import FromPath, FromQuery, JSONBody

from arena.arenas.dataset import Method
from arena.arenas.ops import variants
from arena.arenas.structs import SeriesRule
from arena.evaluator.ops import evaluators, standings
from arena.ratings.ops import leaderboard, views
from arena.ratings.structs import Expenses, Factors, History, Matrix, Profile, Series, Source, Standings
from arena.web.openapi import answer
from arena.web.requests import Calling, Filtering, Request, tagged


@get(
    "/arenas/{arena:str}/standings",
    responses={304: answer(None, "Nothing has changed since the `ETag` in `If-None-Match`.")},
)
async def get_standings(
    caller: Calling,
    request: Request,
    arena: FromPath[str],
    filters: Filtering,
    method: FromQuery[Method] = "bradley_terry",
    baseline: FromQuery[str | None] = None,
    source: FromQuery[Source | None] = None,
    judge: FromQuery[str | None] = None,
    by: FromQuery[str | None] = None,
    wait: FromQuery[bool] = False,
    fresh: FromQuery[bool] = False,
) -> Response[Standings]:
    """Variants with no votes have predicted rows, unless `source` is `human`. `wait` waits for pending ones."""
    if wait:
        await evaluators.wait(caller, arena, filters.criterion)
    board = await standings.standings(
        caller,
        arena,
        filters,
        method=method,
        baseline=baseline,
        source=source,
        judge=judge,
        by=by,
        may_be_stale=not (fresh or wait),
    )
    return tagged(request, board)


@get("/arenas/{arena:str}/views/criteria", summary="Get standings for each criterion")
async def by_criterion(caller: Calling, arena: FromPath[str], filters: Filtering) -> list[Standings]:
    return await views.by_criterion(caller, arena, filters)


@get("/arenas/{arena:str}/views/factors", summary="Get standings for each factor")
async def by_factor(caller: Calling, arena: FromPath[str], filters: Filtering) -> Factors:
    return await leaderboard.factors(caller, arena, filters)


@get("/arenas/{arena:str}/views/matrix", summary="Get head-to-head results")
async def matrix(caller: Calling, arena: FromPath[str], filters: Filtering) -> Matrix:
    return await views.matrix(caller, arena, filters)


@get("/arenas/{arena:str}/views/history", summary="Get standings over time")
async def history(
    caller: Calling, arena: FromPath[str], filters: Filtering, weekly: FromQuery[bool] = False
) -> History:
    return await views.history(caller, arena, filters, weekly=weekly)


@get("/arenas/{arena:str}/views/expenses", summary="Get ratings against cost and latency")
async def expenses(caller: Calling, arena: FromPath[str], filters: Filtering) -> Expenses:
    return await views.expenses(caller, arena, filters)


@get("/arenas/{arena:str}/views/series", summary="List series of checkpoints")
async def all_series(caller: Calling, arena: FromPath[str], filters: Filtering) -> list[Series]:
    return await standings.all_series(caller, arena, filters)


@put("/arenas/{arena:str}/series-rule", summary="Set how many checkpoints stay active")
async def set_series_rule(caller: Calling, arena: FromPath[str], data: JSONBody[SeriesRule]) -> SeriesRule:
    return await variants.set_rule(caller, arena, data)


@get("/arenas/{arena:str}/variants/{id:int}/profile", summary="Get a variant's profile")
async def profile(caller: Calling, arena: FromPath[str], id: FromPath[int], filters: Filtering) -> Profile:
    return await views.profile(caller, arena, id, filters)


@get("/arenas/{arena:str}/voters", summary="List voters")
async def voter_names(caller: Calling, arena: FromPath[str]) -> list[str]:
    """The values that the filter `voter` takes."""
    return await views.voter_names(caller, arena)
