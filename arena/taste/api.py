"""One voter's taste, and the team's camps."""

from litestar import get
from litestar.params import FromPath

from arena.taste import ops
from arena.taste.structs import Camps, Taste
from arena.web.requests import Calling, Filtering


@get("/arenas/{arena:str}/taste", summary="Get one voter's taste beside the team's")
async def own_taste(caller: Calling, arena: FromPath[str], filters: Filtering) -> Taste:
    """The caller's own, with predictions for them alone. An owner may name another `voter`."""
    return await ops.taste(caller, arena, filters)


@get("/arenas/{arena:str}/camps", summary="Get the camps that the team splits into")
async def camps(caller: Calling, arena: FromPath[str], filters: Filtering) -> Camps:
    return await ops.camps(caller, arena, filters)
