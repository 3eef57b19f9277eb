"""Arenas and their settings."""

import msgspec
from litestar import delete, get, patch, post, put
from litestar.params import FromPath, JSONBody

from arena.arenas.ops import access, arenas
from arena.arenas.structs import Arena, ArenaChanges, Criterion, LogEntry, Purge
from arena.base.paging import Page
from arena.web.purging import Purging
from arena.web.requests import Calling, Cursor


class NewArena(msgspec.Struct, forbid_unknown_fields=True):
    name: str


@get("/arenas")
async def list_arenas(caller: Calling, cursor: Cursor = 0) -> Page[Arena]:
    return await arenas.page(caller, cursor)


@post("/arenas")
async def create_arena(caller: Calling, data: JSONBody[NewArena]) -> Arena:
    return await arenas.create(caller, data.name)


@get("/arenas/{arena:str}")
async def get_arena(caller: Calling, arena: FromPath[str]) -> Arena:
    return await access.arena_for(caller, arena, "viewer")


@patch("/arenas/{arena:str}")
async def change_arena(caller: Calling, arena: FromPath[str], data: JSONBody[ArenaChanges]) -> Arena:
    return await arenas.change(caller, arena, data)


@delete("/arenas/{arena:str}", status_code=200)
async def purge_arena(caller: Calling, arena: FromPath[str], purge: Purging) -> Purge:
    """Deletes the arena and all that it holds. `confirm` repeats its name."""
    return await purge(caller, arena, "arena", 0)


@get("/arenas/{arena:str}/criteria")
async def get_criteria(caller: Calling, arena: FromPath[str]) -> list[Criterion]:
    return await arenas.criteria_of(caller, arena)


@put("/arenas/{arena:str}/criteria")
async def set_criteria(caller: Calling, arena: FromPath[str], data: JSONBody[list[Criterion]]) -> list[Criterion]:
    """A criterion that is left out is deleted. If it has votes, it is kept and no longer asked."""
    return await arenas.set_criteria(caller, arena, data)


@get("/arenas/{arena:str}/log")
async def list_log(caller: Calling, arena: FromPath[str], cursor: Cursor = 0) -> Page[LogEntry]:
    return await arenas.log_page(caller, arena, cursor)


ROUTES = [list_arenas, create_arena, get_arena, change_arena, purge_arena, get_criteria, set_criteria, list_log]
