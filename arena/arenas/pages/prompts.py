"""An arena's prompts, and the outputs on each."""

from litestar import get, post
from litestar.params import FromPath, FromQuery

from arena.arenas.ops import prompts
from arena.arenas.ops.access import arena_for
from arena.arenas.structs import PromptChanges
from arena.base.wording import counted
from arena.errors import InvalidInput
from arena.web.forms import Form, converted
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Cursor, Request


@get("/arenas/{name:str}/prompts")
async def list_prompts(
    caller: Calling,
    request: Request,
    name: FromPath[str],
    cursor: Cursor = 0,
    category: FromQuery[str] = "",
    search: FromQuery[str] = "",
    live: FromQuery[bool] = False,
) -> Html:
    return page(
        request,
        "arenas/prompts.html",
        arena=await arena_for(caller, name, "owner"),
        prompts=await prompts.page(caller, name, cursor, category or None, search, live),
        categories=await prompts.categories(caller, name),
        category=category,
        search=search,
        live=live,
    )


@post("/arenas/{name:str}/prompts")
async def change_prompts(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    form = await Form.of(request)
    fields = form.changed("category", "reference", *form.filled("sealed", "retired"))
    changed = await prompts.change(caller, name, converted(form.all("id"), list[int]), converted(fields, PromptChanges))
    if not changed:
        raise InvalidInput("Tick the prompts to change.")
    return redirect(request, f"/arenas/{name}/prompts", f"{counted(len(changed), 'prompt')} saved.")


@get("/arenas/{name:str}/prompts/{id:int}")
async def show_prompt(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    return page(
        request,
        "arenas/prompt.html",
        arena=await arena_for(caller, name, "owner"),
        prompt=await prompts.get(caller, name, id),
        outputs=await prompts.anonymous_outputs(caller, name, id),
    )


@post("/arenas/{name:str}/prompts/{id:int}/names")
async def show_names(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    return page(request, "arenas/named_outputs.html", outputs=await prompts.named_outputs(caller, name, id))


ROUTES = [list_prompts, change_prompts, show_prompt, show_names]
