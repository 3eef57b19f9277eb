"""The evaluator's card, and its scores."""

from urllib.parse import urlencode

from litestar import Response, get, post
from litestar.params import FromPath, FromQuery

from arena.arenas.ops import variants
from arena.evaluator.ops import evaluators
from arena.web.forms import Form, filter_form
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Cursor, Filtering, Request, evaluator_download


@get("/arenas/{name:str}/evaluator")
async def card(caller: Calling, request: Request, name: FromPath[str], filters: Filtering) -> Html:
    evaluator = await evaluators.status(caller, name, filters.criterion, style=filters.style)
    return page(request, "evaluator/evaluator.html", evaluator=evaluator, **await filter_form(caller, name, filters))


@get("/arenas/{name:str}/evaluator/progress")
async def progress(caller: Calling, request: Request, name: FromPath[str], filters: Filtering) -> Html:
    """Polled by a page that was drawn while work was pending, which reloads when it is done."""
    evaluator = await evaluators.training_status(caller, name, filters.criterion)
    context = await filter_form(caller, name, filters)
    response = page(request, "evaluator/training.html", evaluator=evaluator, **context)
    if not evaluator.pending:
        response.headers["HX-Refresh"] = "true"
    return response


@post("/arenas/{name:str}/evaluator/train")
async def train_now(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    criterion = (await Form.of(request))["criterion"]
    await evaluators.train_now(caller, name, criterion or None)
    return redirect(request, f"/arenas/{name}/evaluator?{urlencode({'criterion': criterion})}")


@get("/arenas/{name:str}/evaluator/scores")
async def scores(
    caller: Calling,
    request: Request,
    name: FromPath[str],
    filters: Filtering,
    variant: FromQuery[str] = "",
    cursor: Cursor = 0,
) -> Html:
    return page(
        request,
        "evaluator/scores.html",
        scores=await evaluators.scores(caller, name, filters.criterion, variant or None, cursor),
        evaluator=await evaluators.training_status(caller, name, filters.criterion),
        variant=variant,
        variants=await variants.names(caller, name),
        **await filter_form(caller, name, filters),
    )


@get("/arenas/{name:str}/evaluator/file")
async def evaluator_file(caller: Calling, name: FromPath[str], filters: Filtering) -> Response[bytes]:
    return await evaluator_download(caller, name, filters.criterion)
