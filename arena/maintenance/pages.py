"""The page that confirms a purge, whatever its target."""

from litestar import get, post
from litestar.params import FromPath

from arena.arenas.ops.access import arena_for
from arena.arenas.structs import Target
from arena.maintenance.ops import purges
from arena.web.forms import Form
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Request

_PATH = "/arenas/{name:str}/purge/{target:str}/{id:int}"


@get(_PATH)
async def confirm(
    caller: Calling, request: Request, name: FromPath[str], target: FromPath[Target], id: FromPath[int]
) -> Html:
    arena = await arena_for(caller, name, "owner")
    return page(request, "maintenance/purge.html", arena=arena, purge=await purges.preview(caller, name, target, id))


@post(_PATH)
async def purge(
    caller: Calling, request: Request, name: FromPath[str], target: FromPath[Target], id: FromPath[int]
) -> Html:
    done = await purges.purge(caller, name, target, id, (await Form.of(request))["confirm"])
    notice = f"Deleted {done.in_words()}."
    return redirect(request, "/" if target == "arena" else f"/arenas/{name}/{target}s", notice)
