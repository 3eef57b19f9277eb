"""The admins' page of model servers, and the forms that make a variant from one, generate and watch a run."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath

from arena.arenas.ops.access import arena_for, require_admin
from arena.endpoints.ops import endpoints, recipes, runs
from arena.endpoints.structs import GenerationOrder, NewEndpoint, NewRecipe, RecipeChanges, Run
from arena.runtime import Caller
from arena.web.forms import Form, converted, sampling_in
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Request


@get("/endpoints")
async def list_endpoints(caller: Calling, request: Request) -> Html:
    require_admin(caller)
    return page(request, "endpoints/endpoints.html", endpoints=await endpoints.every(caller))


@post(["/endpoints", "/endpoints/{id:int}"])
async def save_endpoint(caller: Calling, request: Request, id: FromPath[int | None] = None) -> Html:
    form = await Form.of(request)
    require_admin(caller)
    stored = next((each for each in await endpoints.every(caller) if each.id == id), None)
    fields = {field: getattr(stored, field, None) or "" for field in NewEndpoint.__struct_fields__}
    await endpoints.save(caller, NewEndpoint(**fields | form.changed(*fields)), id)
    return redirect(request, "/endpoints", "Endpoint saved.")


@post("/endpoints/{id:int}/test")
async def test_endpoint(caller: Calling, request: Request, id: FromPath[int]) -> Html:
    return page(request, "endpoints/endpoint_test.html", test=await endpoints.test(caller, id))


@post("/endpoints/{id:int}/remove")
async def remove_endpoint(caller: Calling, request: Request, id: FromPath[int]) -> Html:
    await endpoints.remove(caller, id)
    return redirect(request, "/endpoints", "Endpoint removed. Its variants and judges keep what they have.")


@post("/arenas/{name:str}/variants")
async def add_recipe(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    form = await Form.of(request)
    fields = {field: form[field] for field in ("variant", "endpoint", "model", "system_prompt", "series")}
    flags = {field: field in form for field in ("live", "waiting", "same_model")}
    variant = await recipes.add(caller, name, converted(fields | flags | {"sampling": sampling_in(form)}, NewRecipe))
    return redirect(request, f"/arenas/{name}/variants/{variant.id}", "Saved. Now generate its outputs.")


@post("/arenas/{name:str}/variants/{id:int}/recipe")
async def change_recipe(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    form = await Form.of(request)
    changes = {**form.changed(*form.filled("endpoint")), **form.toggled("live")}
    await recipes.change(caller, name, id, converted(changes, RecipeChanges))
    return redirect(request, f"/arenas/{name}/variants/{id}", "Saved.")


@post("/arenas/{name:str}/variants/{id:int}/runs")
async def generate(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    order: GenerationOrder = converted((await Form.of(request)).filled("samples", "concurrency"), GenerationOrder)
    await runs.generate(caller, name, id, order)
    return redirect(request, f"/arenas/{name}/variants/{id}")


@get("/arenas/{name:str}/runs/{id:int}")
async def progress(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    """Polled by a page that was drawn while the run went on, which reloads when it ends."""
    return await _progress(caller, request, name, await runs.get(caller, name, id))


@post("/arenas/{name:str}/runs/{id:int}/cancel")
async def cancel(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    return await _progress(caller, request, name, await runs.cancel(caller, name, id))


async def _progress(caller: Caller, request: Request, name: str, run: Run) -> Html:
    arena = await arena_for(caller, name, "owner")
    response = page(request, "endpoints/run.html", arena=arena, **await run_context(caller, name, run))
    if run.state != "running":
        response.headers["HX-Refresh"] = "true"
    return response


async def run_context(
    caller: Caller, name: str, run: Run | None, cursor: int = 0, variant_id: int | None = None
) -> dict[str, Any]:
    """What `endpoints/run.html` needs. Between a variant's runs, the failures are those that none has made good."""
    if run is None:
        return {"run": None}
    if variant_id and run.state != "running":
        status = (await runs.generation_statuses(caller, name))[variant_id]
        failures = await runs.unresolved_failures(caller, name, variant_id, cursor)
        return {"run": run, "failures": failures, "failed": status.failed, "samples": status.samples}
    return {"run": run, "failures": await runs.failures(caller, name, run.id, cursor), "failed": run.failed}
