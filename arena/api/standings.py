"""Standings."""

from litestar import get
from litestar.params import FromPath, FromQuery

from arena.doors import Calling
from arena.model.filters import Filters
from arena.model.standings import Standings
from arena.ops import standings


@get("/arenas/{arena:str}/standings")
async def get_standings(
    caller: Calling,
    arena: FromPath[str],
    criterion: FromQuery[str | None] = None,
    category: FromQuery[str | None] = None,
    style: FromQuery[bool] = True,
) -> Standings:
    filters = Filters(criterion=criterion or None, category=category or None, style=style)
    return await standings.standings(caller, arena, filters)


ROUTES = [get_standings]
