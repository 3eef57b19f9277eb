"""Standings, verdicts and the other views of the votes."""

from litestar import Response, delete, get, put
from litestar.params import FromPath, FromQuery, JSONBody

from arena.api.etags import tagged
from arena.doors import Calling, Filtering, Number, Request, parsed
from arena.model.filters import Method
from arena.model.questions import Question, QuestionProgress
from arena.model.standings import Source, Standings
from arena.model.taste import Camps, Taste
from arena.model.verdict import Verdict
from arena.model.views import Expenses, History, Matrix, Profile, Series, SeriesRule
from arena.ops import evaluators, questions, series, standings, taste, views
from arena.ops.runtime import Caller


@get("/arenas/{arena:str}/standings")
async def get_standings(
    request: Request,
    arena: FromPath[str],
    filters: Filtering,
    method: FromQuery[Method] = "bradley_terry",
    baseline: FromQuery[str | None] = None,
    source: FromQuery[Source | None] = None,
    judge: FromQuery[str | None] = None,
    wait: FromQuery[bool] = False,
    fresh: FromQuery[bool] = False,
) -> Response[Standings]:
    """Variants with no votes have predicted rows, unless `source` is `human`. `wait` waits for pending ones."""
    caller: Caller = request.state.caller  # As a second dependency, it would cost each read a group of tasks.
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
        may_be_stale=not (fresh or wait),
    )
    return tagged(request, board)


@get("/arenas/{arena:str}/compare", summary="Compare two variants")
async def compare(
    caller: Calling,
    arena: FromPath[str],
    filters: Filtering,
    candidate: FromQuery[str],
    baseline: FromQuery[str],
    margin: Number = "",
    source: FromQuery[Source | None] = None,
    wait: FromQuery[bool] = False,
) -> Verdict:
    """The answer stays valid however often it is asked for while votes arrive."""
    points = parsed("margin", margin, float) or 0.0
    if wait:
        await evaluators.wait(caller, arena, filters.criterion)
    return await standings.compare(caller, arena, candidate, baseline, filters, points, source)


@get("/arenas/{arena:str}/views/criteria", summary="Get standings for each criterion")
async def by_criterion(caller: Calling, arena: FromPath[str], filters: Filtering) -> list[Standings]:
    return await views.by_criterion(caller, arena, filters)


@get("/arenas/{arena:str}/views/matrix", summary="Get head-to-head results")
async def matrix(caller: Calling, arena: FromPath[str], filters: Filtering) -> Matrix:
    return await views.matrix(caller, arena, filters)


@get("/arenas/{arena:str}/views/history", summary="Get standings over time")
async def history(caller: Calling, arena: FromPath[str], filters: Filtering) -> History:
    return await views.history(caller, arena, filters)


@get("/arenas/{arena:str}/views/expenses", summary="Get ratings against cost and latency")
async def expenses(caller: Calling, arena: FromPath[str], filters: Filtering) -> Expenses:
    return await views.expenses(caller, arena, filters)


@get("/arenas/{arena:str}/views/series", summary="List series of checkpoints")
async def all_series(caller: Calling, arena: FromPath[str], filters: Filtering) -> list[Series]:
    return await series.all_series(caller, arena, filters)


@get("/arenas/{arena:str}/taste", summary="Get one voter's taste beside the team's")
async def own_taste(caller: Calling, arena: FromPath[str], filters: Filtering) -> Taste:
    """The caller's own, with predictions for them alone. An owner may name another `voter`."""
    return await taste.taste(caller, arena, filters)


@get("/arenas/{arena:str}/camps", summary="Get the camps that the team splits into")
async def camps(caller: Calling, arena: FromPath[str], filters: Filtering) -> Camps:
    return await taste.camps(caller, arena, filters)


@put("/arenas/{arena:str}/series-rule", summary="Set how many checkpoints stay active")
async def set_series_rule(caller: Calling, arena: FromPath[str], data: JSONBody[SeriesRule]) -> SeriesRule:
    return await series.set_rule(caller, arena, data)


@get("/arenas/{arena:str}/variants/{id:int}/profile", summary="Get a variant's profile")
async def profile(caller: Calling, arena: FromPath[str], id: FromPath[int], filters: Filtering) -> Profile:
    return await views.profile(caller, arena, id, filters)


@get("/arenas/{arena:str}/voters", summary="List voters")
async def voter_names(caller: Calling, arena: FromPath[str]) -> list[str]:
    """The values that the filter `voter` takes."""
    return await views.voter_names(caller, arena)


@get("/arenas/{arena:str}/question", summary="Get the progress of the team's question")
async def question_progress(caller: Calling, arena: FromPath[str]) -> QuestionProgress | None:
    return await questions.progress(caller, arena)


@put("/arenas/{arena:str}/question", summary="Ask the team a question")
async def ask_question(caller: Calling, arena: FromPath[str], data: JSONBody[Question]) -> Question:
    return await questions.ask(caller, arena, data)


@delete("/arenas/{arena:str}/question", summary="End the team's question")
async def end_question(caller: Calling, arena: FromPath[str]) -> None:
    await questions.end(caller, arena)


ROUTES = [
    *(get_standings, compare, by_criterion, matrix, history, expenses, all_series, set_series_rule),
    *(own_taste, camps, profile, voter_names, question_progress, ask_question, end_question),
]
