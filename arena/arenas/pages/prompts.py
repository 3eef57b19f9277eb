"""An arena's prompts and the outputs on each. Files are at the API's addresses without their prefix."""

from uuid import UUID

from litestar import Response, get, post
from litestar.params import FromPath, FromQuery

from arena.arenas.ops import outputs, prompts
from arena.arenas.ops.access import arena_for
from arena.arenas.structs import PromptChanges
from arena.base.wording import counted
from arena.errors import InvalidInput
from arena.voting.ops import voting
from arena.web.forms import Form, converted
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Cursor, Request, file_response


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


@get("/pairs/{id:uuid}/images/{part:str}", media_type="image/png")
async def of_pair(caller: Calling, id: FromPath[UUID], part: FromPath[voting.Part]) -> Response[bytes]:
    return file_response(await voting.file_of_pair(caller, id, part))


@get("/arenas/{name:str}/prompts/{id:int}/images/{key:str}", media_type="image/png")
async def of_prompt(caller: Calling, name: FromPath[str], id: FromPath[int], key: FromPath[str]) -> Response[bytes]:
    return file_response(await outputs.of_prompt(caller, name, id, key))
