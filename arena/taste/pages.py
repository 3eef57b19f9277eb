"""One voter's taste, and the team's camps."""

from litestar import get
from litestar.params import FromPath

from arena.taste import ops
from arena.web.forms import filter_form
from arena.web.rendering import Html, page
from arena.web.requests import Calling, Filtering, Request


@get("/arenas/{name:str}/taste")
async def show_taste(caller: Calling, request: Request, name: FromPath[str], filters: Filtering) -> Html:
    context = await filter_form(caller, name, filters)
    shown = await ops.taste(caller, name, filters)
    camps = await ops.camps(caller, name, filters) if context["arena"].role == "owner" and not filters.voter else None
    return page(request, "taste/taste.html", shown=shown, camps=camps, **context)
