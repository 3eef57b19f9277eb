"""The evaluator of each criterion."""

from litestar import Response, get, post
from litestar.params import FromPath, FromQuery

from arena.base.paging import Page
from arena.evaluator.ops import evaluators
from arena.evaluator.structs import EvaluatorStatus, OutputScore
from arena.web.requests import Calling, Cursor, evaluator_download


@get("/arenas/{arena:str}/evaluator", summary="Get the evaluator's card")
async def evaluator_status(
    caller: Calling, arena: FromPath[str], criterion: FromQuery[str | None] = None, style: FromQuery[bool] = True
) -> EvaluatorStatus:
    """The card, the versions, the track record, and the progress of any training."""
    return await evaluators.status(caller, arena, criterion, style=style)


@post("/arenas/{arena:str}/evaluator/train", status_code=202, summary="Train the evaluator now")
async def train_now(caller: Calling, arena: FromPath[str], criterion: FromQuery[str | None] = None) -> EvaluatorStatus:
    await evaluators.train_now(caller, arena, criterion)
    return await evaluators.status(caller, arena, criterion)


@get("/arenas/{arena:str}/evaluator/scores", summary="List the evaluator's scores")
async def list_scores(
    caller: Calling,
    arena: FromPath[str],
    criterion: FromQuery[str | None] = None,
    variant: FromQuery[str | None] = None,
    cursor: Cursor = 0,
) -> Page[OutputScore]:
    return await evaluators.scores(caller, arena, criterion, variant, cursor)


@get("/arenas/{arena:str}/evaluator/file", media_type="application/zip", summary="Download an evaluator")
async def evaluator_file(
    caller: Calling, arena: FromPath[str], criterion: FromQuery[str | None] = None
) -> Response[bytes]:
    """For `arena.Evaluator.load`. It holds no prompt and no output."""
    return await evaluator_download(caller, arena, criterion)
