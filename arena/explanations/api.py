"""Explanations."""

from litestar import get, post
from litestar.params import FromPath, FromQuery

from arena.arenas.ops import prompts
from arena.arenas.structs import SideBySide
from arena.explanations import ops
from arena.explanations.structs import Explanation
from arena.web.requests import Calling, Filtering


@get("/arenas/{arena:str}/explain", summary="Explain the gap between two variants")
async def explain(
    caller: Calling,
    arena: FromPath[str],
    filters: Filtering,
    candidate: FromQuery[str],
    baseline: FromQuery[str],
    quotes: FromQuery[bool] = True,
) -> Explanation:
    """Only owners get words from prompts, outputs and comments, and with `quotes=false` nobody does."""
    return await ops.explain(caller, arena, candidate, baseline, filters, quotes=quotes)


@post("/arenas/{arena:str}/side-by-side", status_code=200, summary="Get two variants' outputs on a prompt")
async def side_by_side(
    caller: Calling,
    arena: FromPath[str],
    prompt_id: FromQuery[str],
    candidate: FromQuery[str],
    baseline: FromQuery[str],
) -> SideBySide:
    """With their names. The caller is never dealt them again, and the log records it."""
    return await prompts.side_by_side(caller, arena, prompt_id, (candidate, baseline))
