"""The list of arenas, and an arena's settings, log, variants and prompts.

Files are at the API's addresses without their prefix.
"""

from uuid import UUID

from litestar import Response, get, post
from litestar.params import FromPath, FromQuery
from msgspec.structs import replace

from arena.arenas.dataset import Filters
from arena.arenas.ops import arenas, outputs, prompts, variants
from arena.arenas.ops.access import arena_for, found
from arena.arenas.structs import STATUSES, ArenaChanges, Criterion, NewText, PromptChanges, VariantChanges
from arena.audit.findings import Drop
from arena.audit.ops import remedies
from arena.base.wording import counted
from arena.endpoints.ops import endpoints, recipes, runs
from arena.endpoints.pages import run_context
from arena.errors import InvalidInput
from arena.evaluator.ops import standings
from arena.overview.ops import baseline_for
from arena.ratings.ops import views
from arena.verdicts.ops import rule
from arena.voting.ops import battles, voting
from arena.web.forms import Form, converted, filter_form
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Cursor, Filtering, Request, file_response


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
        rule=await rule.get(caller, name),
        arena=await arena_for(caller, name, "owner"),
        criteria=await arenas.criteria_of(caller, name),
        variants=await variants.names(caller, name),
    )


@post("/arenas/{name:str}/settings")
async def save_settings(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    form = await Form.of(request)
    baseline = {field: value or None for field, value in form.changed("baseline").items()}
    reasons = {field: text.splitlines() for field, text in form.changed("reasons").items()}
    toggled = form.toggled("reveal", "live_standings", "show_reference")
    changes = {**form.changed("guidelines"), **toggled, **baseline, **reasons}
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


@get("/arenas/{name:str}/variants")
async def list_variants(caller: Calling, request: Request, name: FromPath[str], cursor: Cursor = 0) -> Html:
    return page(
        request,
        "arenas/variants.html",
        arena=await arena_for(caller, name, "owner"),
        variants=await variants.page(caller, name, cursor),
        endpoints=await endpoints.every(caller),
        generation=await runs.generation_statuses(caller, name),
        board=await standings.standings(caller, name, Filters()),
        void_battles=(await battles.void_page(caller, name)).items,
    )


@get("/arenas/{name:str}/variants/{id:int}")
async def show_variant(
    caller: Calling, request: Request, name: FromPath[str], id: FromPath[int], filters: Filtering, cursor: Cursor = 0
) -> Html:
    """Whatever shows a prompt, an output, a comment or how the variant is made is for owners."""
    context = await filter_form(caller, name, filters)
    shown = found([each for each, its_id in context["variant_ids"].items() if its_id == id], "such variant")[0]
    board, baseline = await standings.standings(caller, name, filters), await baseline_for(caller, name, shown, filters)
    if context["arena"].role == "owner":
        context |= await run_context(caller, name, await runs.latest(caller, name, variant_id=id), cursor, id)
        context |= {
            "variant": await variants.get(caller, name, id),
            "profile": await views.profile(caller, name, id, filters),
            "statuses": STATUSES,
            "recipe": await recipes.get(caller, name, id),
            "endpoints": await endpoints.every(caller),
        }
    return page(
        request,
        "arenas/variant.html",
        shown=shown,
        board=board,
        verdict=await rule.decide(caller, name, shown, baseline, filters) if baseline else None,
        matrix=await views.matrix(caller, name, filters),
        history=await views.history(caller, name, filters),
        all_series=await standings.all_series(caller, name, filters),
        **context,
    )


@post("/arenas/{name:str}/variants/{id:int}")
async def change_variant(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    form = await Form.of(request)
    lines = {field: text.splitlines() for field, text in form.changed("aliases", "former_names").items()}
    factors = {field: _levels_in(text) for field, text in form.changed("factors").items()}
    words = form.changed("name", "status", "series", "author")
    changed = await variants.change(caller, name, id, converted(lines | words | factors, VariantChanges))
    return redirect(request, f"/arenas/{name}/variants", f"Saved. {changed.name} is {changed.status}.")


def _levels_in(text: str) -> dict[str, str]:
    lines = [line.partition("=") for line in text.splitlines() if line.strip()]
    levels = {factor.strip().lower(): level for factor, equals, level in lines if equals}
    if len(levels) < len(lines):
        raise InvalidInput("Write each factor once, on a line of its own, such as: model = heron")
    return levels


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
    query = f"?{request.url.query}" if request.url.query else ""  # The list's filter.
    ids: list[int] = converted(form.all("id"), list[int])
    if "drop" in form:
        keys = [(await prompts.get(caller, name, id)).prompt_id for id in ids]
        await remedies.drop(caller, name, Drop(keys, form["reason"]))
        notice = f"{counted(len(keys), 'prompt')} retired, with their votes excluded."
        return redirect(request, f"/arenas/{name}/prompts{query}", notice)
    fields = form.changed("category", "reference", *form.filled("sealed", "retired"))
    changed = await prompts.change(caller, name, ids, converted(fields, PromptChanges))
    if not changed:
        raise InvalidInput("Tick the prompts to change.")
    return redirect(request, f"/arenas/{name}/prompts{query}", f"{counted(len(changed), 'prompt')} saved.")


@get("/arenas/{name:str}/prompts/{id:int}")
async def show_prompt(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    prompt = await prompts.get(caller, name, id)
    return page(
        request,
        "arenas/prompt.html",
        arena=await arena_for(caller, name, "owner"),
        prompt=prompt,
        other_texts=[await prompts.get(caller, name, each) for each in prompt.other_texts],
        outputs=await prompts.anonymous_outputs(caller, name, id),
    )


@post("/arenas/{name:str}/prompts/{id:int}/revisions")
async def revise_prompt(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    form = await Form.of(request)
    messages = [{"role": role, "content": text} for role, text in zip(form.all("role"), form.all("text"), strict=False)]
    new = await prompts.revise(caller, name, id, converted({"messages": messages}, NewText))
    notice = "The text is the same." if new.id == id else "Revised. Outputs and votes stay with the earlier text."
    return redirect(request, f"/arenas/{name}/prompts/{new.id}", notice)


@post("/arenas/{name:str}/prompts/{id:int}/names")
async def show_names(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    return page(request, "arenas/named_outputs.html", outputs=await prompts.named_outputs(caller, name, id))


@get("/pairs/{id:uuid}/{route:str}/{part:str}")
async def of_pair(
    caller: Calling, id: FromPath[UUID], route: FromPath[str], part: FromPath[voting.Part]
) -> Response[bytes]:
    return file_response(await voting.file_of_pair(caller, id, route, part))


@get("/arenas/{name:str}/prompts/{id:int}/{route:str}/{key:str}")
async def of_prompt(
    caller: Calling, name: FromPath[str], id: FromPath[int], route: FromPath[str], key: FromPath[str]
) -> Response[bytes]:
    return file_response(await outputs.of_prompt(caller, name, id, route, key))
