"""The list of arenas, and an arena's settings and log."""

from litestar import get, post
from litestar.params import FromPath

from arena.doors import Calling, Cursor, Request
from arena.model.arenas import ArenaChanges, Criterion
from arena.ops import arenas, variants
from arena.ops.access import arena_for
from arena.web.forms import Form
from arena.web.rendering import Html, page, redirect


@get("/")
async def home(caller: Calling, request: Request, cursor: Cursor = 0) -> Html:
    return page(request, "home.html", arenas=await arenas.page(caller, cursor))


@post("/arenas")
async def create_arena(caller: Calling, request: Request) -> Html:
    arena = await arenas.create(caller, (await Form.of(request))["name"].strip())
    return redirect(request, f"/arenas/{arena.name}/imports", "Arena created. Now give it some outputs.")


@get("/arenas/{name:str}/settings")
async def settings(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    return page(
        request,
        "settings.html",
        arena=await arena_for(caller, name, "owner"),
        criteria=await arenas.criteria_of(caller, name),
        variants=await variants.names(caller, name),
    )


@post("/arenas/{name:str}/settings")
async def save_settings(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    form = await Form.of(request)
    changes = ArenaChanges(
        guidelines=form["guidelines"],
        reveal="reveal" in form,
        live_standings="live_standings" in form,
        baseline=form["baseline"] or None,
    )
    await arenas.change(caller, name, changes)
    return redirect(request, f"/arenas/{name}/settings", "Settings saved.")


@post("/arenas/{name:str}/criteria")
async def save_criteria(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    form = await Form.of(request)
    criteria = [
        Criterion(criterion, form[f"question:{row}"], asked=f"asked:{row}" in form)
        for row, criterion in form.starting("name:").items()
        if criterion.strip()
    ]
    await arenas.set_criteria(caller, name, criteria)
    return redirect(request, f"/arenas/{name}/settings", "Criteria saved.")


@get("/arenas/{name:str}/log")
async def log(caller: Calling, request: Request, name: FromPath[str], cursor: Cursor = 0) -> Html:
    arena = await arena_for(caller, name, "owner")
    return page(request, "log.html", arena=arena, entries=await arenas.log_page(caller, name, cursor))


ROUTES = [home, create_arena, settings, save_settings, save_criteria, log]
