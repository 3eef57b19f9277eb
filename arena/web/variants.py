"""An arena's variants."""

from litestar import get, post
from litestar.params import FromPath

from arena.doors import Calling, Cursor, Filtering, Request
from arena.model.arenas import STATUSES, VariantChanges
from arena.ops import endpoints, recipes, variants, views
from arena.ops.access import arena_for
from arena.ops.battles import playing
from arena.ops.runs import control
from arena.web.filters import filter_form
from arena.web.forms import Form, converted
from arena.web.rendering import Html, page, redirect
from arena.web.runs import run_context


@get("/arenas/{name:str}/variants")
async def list_variants(caller: Calling, request: Request, name: FromPath[str], cursor: Cursor = 0) -> Html:
    return page(
        request,
        "variants.html",
        arena=await arena_for(caller, name, "owner"),
        variants=await variants.page(caller, name, cursor),
        endpoints=await endpoints.every(caller),
        void_battles=(await playing.void_page(caller, name)).items,
    )


@get("/arenas/{name:str}/variants/{id:int}")
async def show_variant(
    caller: Calling, request: Request, name: FromPath[str], id: FromPath[int], filters: Filtering
) -> Html:
    return page(
        request,
        "variant.html",
        variant=await variants.get(caller, name, id),
        profile=await views.profile(caller, name, id, filters),
        statuses=STATUSES,
        recipe=await recipes.get(caller, name, id),
        endpoints=await endpoints.every(caller),
        **await run_context(caller, name, await control.latest(caller, name, variant_id=id)),
        **await filter_form(caller, name, filters),
    )


@post("/arenas/{name:str}/variants/{id:int}")
async def change_variant(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    form = await Form.of(request)
    lines = {field: text.splitlines() for field, text in form.changed("aliases", "former_names").items()}
    words = form.changed("name", "status", "series", "author")
    changed = await variants.change(caller, name, id, converted(lines | words, VariantChanges))
    return redirect(request, f"/arenas/{name}/variants", f"Saved. {changed.name} is {changed.status}.")


ROUTES = [list_variants, show_variant, change_variant]
