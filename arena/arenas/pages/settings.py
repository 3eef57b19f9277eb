"""The list of arenas, and an arena's settings and log."""

from litestar import get, post
from litestar.params import FromPath
from msgspec.structs import replace

from arena.arenas.ops import arenas, variants
from arena.arenas.ops.access import arena_for
from arena.arenas.structs import ArenaChanges, Criterion
from arena.web.forms import Form, converted
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Cursor, Request


@get("/")
async def home(caller: Calling, request: Request, cursor: Cursor = 0) -> Html:
    return page(request, "arenas/home.html", arenas=await arenas.page(caller, cursor))


@post("/arenas")
async def create_arena(caller: Calling, request: Request) -> Html:
    arena = await arenas.create(caller, (await Form.of(request))["name"].strip())
    return redirect(request, f"/arenas/{arena.name}/imports", "Arena created. Now give it some outputs.")


@get("/arenas/{name:str}/settings")
async def settings(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    return page(
        request,
        "arenas/settings.html",
        arena=await arena_for(caller, name, "owner"),
        criteria=await arenas.criteria_of(caller, name),
        variants=await variants.names(caller, name),
    )


@post("/arenas/{name:str}/settings")
async def save_settings(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    form = await Form.of(request)
    baseline = {field: value or None for field, value in form.changed("baseline").items()}
    changes = {**form.changed("guidelines"), **form.toggled("reveal", "live_standings"), **baseline}
    await arenas.change(caller, name, converted(changes, ArenaChanges))
    return redirect(request, f"/arenas/{name}/settings", "Settings saved.")


@post("/arenas/{name:str}/criteria")
async def save_criteria(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    await arena_for(caller, name, "owner")
    stored = await arenas.criteria_of(caller, name)
    if (wanted := _edited(stored, await Form.of(request))) != stored:
        await arenas.set_criteria(caller, name, wanted)
    return redirect(request, f"/arenas/{name}/settings", "Criteria saved.")


def _edited(stored: list[Criterion], form: Form) -> list[Criterion]:
    """The stored criteria with the form's changes. Those that were added or removed meanwhile stay so."""
    kept, added = {criterion.name: criterion for criterion in stored}, []
    for row in form.starting("name:"):
        name, question, asked = f"name:{row}", f"question:{row}", f"asked:{row}"
        changes = {**form.changed(name, question), **form.toggled(asked)}
        if (shown := form.original.get(name)) in kept:
            kept[shown] = replace(kept[shown], **{field.partition(":")[0]: value for field, value in changes.items()})
        elif changes:
            added.append(Criterion(form[name], form[question], asked in form))
    return [criterion for criterion in (*(kept.values() if form.original else ()), *added) if criterion.name.strip()]


@get("/arenas/{name:str}/log")
async def log(caller: Calling, request: Request, name: FromPath[str], cursor: Cursor = 0) -> Html:
    arena = await arena_for(caller, name, "owner")
    return page(request, "arenas/log.html", arena=arena, entries=await arenas.log_page(caller, name, cursor))
