"""The overview."""

from litestar import get
from litestar.params import FromPath, FromQuery

from arena.overview import ops
from arena.overview.structs import Overview
from arena.web.requests import Calling


@get("/arenas/{arena:str}/overview", summary="Get who leads, what changed, what is waiting, and the next step")
async def overview(caller: Calling, arena: FromPath[str], criterion: FromQuery[str | None] = None) -> Overview:
    return await ops.overview(caller, arena, criterion)
