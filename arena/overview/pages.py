"""An arena's first page."""

from litestar import get
from litestar.params import FromPath

from arena.arenas.ops.access import arena_for, sees_live_standings
from arena.evaluator.ops import evaluators
from arena.overview import ops
from arena.web.forms import filter_form
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Filtering, Request


@get("/arenas/{name:str}")
async def show_overview(caller: Calling, request: Request, name: FromPath[str], filters: Filtering) -> Html:
    if not sees_live_standings(await arena_for(caller, name, "viewer")):
        return redirect(request, f"/arenas/{name}/reports")
    return page(
        request,
        "overview/overview.html",
        evaluator=await evaluators.training_status(caller, name, filters.criterion),
        overview=await ops.overview(caller, name, filters.criterion),
        **await filter_form(caller, name, filters),
    )
