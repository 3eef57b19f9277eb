"""The standings page."""

from litestar import get
from litestar.params import FromPath, FromQuery

from arena.analysis import plain_words
from arena.doors import Calling, Request
from arena.model.filters import Filters
from arena.ops import arenas, prompts, standings
from arena.ops.access import arena_for
from arena.web.charts import Axis
from arena.web.rendering import Html, page


@get("/arenas/{name:str}")
async def show_standings(
    caller: Calling,
    request: Request,
    name: FromPath[str],
    criterion: FromQuery[str] = "",
    category: FromQuery[str] = "",
    style: FromQuery[bool] = True,
) -> Html:
    filters = Filters(criterion=criterion or None, category=category or None, style=style)
    board = await standings.standings(caller, name, filters)
    return page(
        request,
        "standings.html",
        arena=await arena_for(caller, name, "viewer"),
        board=board,
        filters=filters,
        axis=Axis.spanning(value for row in board.standings for value in (row.low, row.high, row.raw_rating)),
        words=plain_words,
        criteria=await arenas.criteria_of(caller, name),
        categories=await prompts.categories(caller, name),
    )


ROUTES = [show_standings]
