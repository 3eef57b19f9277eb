"""Explanations."""

from litestar import get
from litestar.params import FromPath, FromQuery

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
