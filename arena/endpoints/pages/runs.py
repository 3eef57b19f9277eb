"""Making a variant from an endpoint, generating its outputs, and watching any run."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath

from arena.arenas.ops.access import arena_for
from arena.endpoints.ops import recipes, runs
from arena.endpoints.structs import GenerationOrder, NewRecipe, RecipeChanges, Run
from arena.runtime import Caller
from arena.web.forms import Form, converted, sampling_in
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Request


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


async def run_context(caller: Caller, name: str, run: Run | None) -> dict[str, Any]:
    """What `endpoints/run.html` needs."""
    return {"run": run, "failures": (await runs.failures(caller, name, run.id)).items if run and run.failed else []}


ROUTES = [add_recipe, change_recipe, generate, progress, cancel]
