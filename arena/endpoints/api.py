"""Endpoints, the variants that are made from them, and runs."""

from litestar import delete, get, patch, post, put
from litestar.params import FromPath, JSONBody

from arena.arenas.ops.access import found
from arena.arenas.structs import Variant
from arena.base.paging import Page
from arena.endpoints.ops import endpoints, recipes, runs
from arena.endpoints.structs import (
    Endpoint,
    EndpointTest,
    Failure,
    GenerationOrder,
    NewEndpoint,
    NewRecipe,
    Recipe,
    RecipeChanges,
    Run,
)
from arena.web.requests import Calling, Cursor

_VARIANT = "/arenas/{arena:str}/variants/{id:int}"
_RUN = "/arenas/{arena:str}/runs/{id:int}"


@get("/endpoints")
async def list_endpoints(caller: Calling) -> list[Endpoint]:
    """Only admins get their addresses."""
    return await endpoints.every(caller)


@post("/endpoints")
async def add_endpoint(caller: Calling, data: JSONBody[NewEndpoint]) -> Endpoint:
    """For admins. `key_variable` names an environment variable that begins with `ARENA_KEY_`."""
    return await endpoints.save(caller, data)


@put("/endpoints/{id:int}")
async def change_endpoint(caller: Calling, id: FromPath[int], data: JSONBody[NewEndpoint]) -> Endpoint:
    return await endpoints.save(caller, data, id)


@delete("/endpoints/{id:int}")
async def remove_endpoint(caller: Calling, id: FromPath[int]) -> None:
    await endpoints.remove(caller, id)


@post("/endpoints/{id:int}/test", status_code=200)
async def test_endpoint(caller: Calling, id: FromPath[int]) -> EndpointTest:
    return await endpoints.test(caller, id)


@post("/arenas/{arena:str}/variants", summary="Make a variant from an endpoint")
async def add_recipe(caller: Calling, arena: FromPath[str], data: JSONBody[NewRecipe]) -> Variant:
    """A variant that was imported can be given a recipe too. One that has another recipe gets 409."""
    return await recipes.add(caller, arena, data)


@get(f"{_VARIANT}/recipe")
async def get_recipe(caller: Calling, arena: FromPath[str], id: FromPath[int]) -> Recipe:
    return found(await recipes.get(caller, arena, id), "recipe for this variant")


@patch(f"{_VARIANT}/recipe")
async def change_recipe(
    caller: Calling, arena: FromPath[str], id: FromPath[int], data: JSONBody[RecipeChanges]
) -> Recipe:
    return await recipes.change(caller, arena, id, data)


@post(f"{_VARIANT}/runs", status_code=202, summary="Generate a variant's missing outputs")
async def generate(caller: Calling, arena: FromPath[str], id: FromPath[int], data: JSONBody[GenerationOrder]) -> Run:
    """While the variant has a run going, that one is returned."""
    return await runs.generate(caller, arena, id, data)


@get("/arenas/{arena:str}/runs")
async def list_runs(caller: Calling, arena: FromPath[str], cursor: Cursor = 0) -> Page[Run]:
    return await runs.page(caller, arena, cursor)


@get(_RUN)
async def get_run(caller: Calling, arena: FromPath[str], id: FromPath[int]) -> Run:
    return await runs.get(caller, arena, id)


@post(f"{_RUN}/cancel", status_code=200)
async def cancel_run(caller: Calling, arena: FromPath[str], id: FromPath[int]) -> Run:
    return await runs.cancel(caller, arena, id)


@get(f"{_RUN}/failures")
async def list_failures(caller: Calling, arena: FromPath[str], id: FromPath[int], cursor: Cursor = 0) -> Page[Failure]:
    return await runs.failures(caller, arena, id, cursor)
