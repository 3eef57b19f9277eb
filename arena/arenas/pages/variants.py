"""An arena's variants."""

from litestar import get, post
from litestar.params import FromPath

from arena.arenas.ops import variants
from arena.arenas.ops.access import arena_for
from arena.arenas.structs import STATUSES, VariantChanges
from arena.endpoints.ops import endpoints, recipes, runs
from arena.endpoints.pages import run_context
from arena.ratings.ops import views
from arena.voting.ops import battles
from arena.web.filters import filter_form
from arena.web.forms import Form, converted
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Cursor, Filtering, Request


@get("/arenas/{name:str}/variants")
async def list_variants(caller: Calling, request: Request, name: FromPath[str], cursor: Cursor = 0) -> Html:
    return page(
        request,
        "arenas/variants.html",
        arena=await arena_for(caller, name, "owner"),
        variants=await variants.page(caller, name, cursor),
        endpoints=await endpoints.every(caller),
        generation=await runs.generation_statuses(caller, name),
        void_battles=(await battles.void_page(caller, name)).items,
    )


@get("/arenas/{name:str}/variants/{id:int}")
async def show_variant(
    caller: Calling, request: Request, name: FromPath[str], id: FromPath[int], filters: Filtering, cursor: Cursor = 0
) -> Html:
    return page(
        request,
        "arenas/variant.html",
        variant=await variants.get(caller, name, id),
        profile=await views.profile(caller, name, id, filters),
        statuses=STATUSES,
        recipe=await recipes.get(caller, name, id),
        endpoints=await endpoints.every(caller),
        **await run_context(caller, name, await runs.latest(caller, name, variant_id=id), cursor, id),
        **await filter_form(caller, name, filters),
    )


@post("/arenas/{name:str}/variants/{id:int}")
async def change_variant(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    form = await Form.of(request)
    lines = {field: text.splitlines() for field, text in form.changed("aliases", "former_names").items()}
    words = form.changed("name", "status", "series", "author")
    changed = await variants.change(caller, name, id, converted(lines | words, VariantChanges))
    return redirect(request, f"/arenas/{name}/variants", f"Saved. {changed.name} is {changed.status}.")
