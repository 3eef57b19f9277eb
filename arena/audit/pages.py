"""The health pages: findings, agreement, the view across benchmarks, and remedies."""

from urllib.parse import urlencode

import msgspec
from litestar import get, post
from litestar.params import FromPath, FromQuery

from arena.arenas.ops import arenas, prompts
from arena.arenas.ops.access import arena_for
from arena.arenas.structs import ArenaChanges, PromptChanges
from arena.audit.findings import NewExclusion
from arena.audit.ops import reading, remedies
from arena.audit.structs import Thresholds
from arena.base.wording import counted
from arena.web.forms import Form, converted, filter_form
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Filtering, Request, parsed

_HEALTH = "/arenas/{name:str}/health"
_THRESHOLDS = msgspec.json.schema(Thresholds)["$defs"]["Thresholds"]["properties"]


@get(_HEALTH)
async def findings(
    caller: Calling, request: Request, name: FromPath[str], filters: Filtering, fresh: FromQuery[bool] = False
) -> Html:
    return page(
        request,
        "audit/findings.html",
        audit=await reading.audit(caller, name, filters.criterion, fresh=fresh),
        thresholds=await reading.thresholds(caller, name),
        threshold_fields=_THRESHOLDS,
        **await filter_form(caller, name, filters),
    )


@post(f"{_HEALTH}/findings/{{id:int}}")
async def act_on_finding(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    form = await Form.of(request)
    if "retire" in form:
        ids = await prompts.ids_of(caller, name, (await reading.finding(caller, name, id)).subject.prompts)
        await prompts.change(caller, name, ids, PromptChanges(retired=True))
        return _back(request, name, f"Retired {counted(len(ids), 'prompt')}. Their votes still count.")
    await reading.dismiss(caller, name, id, None if "bring_back" in form else form["reason"])
    return _back(request, name, "The finding is back." if "bring_back" in form else "Finding dismissed.")


@post(f"{_HEALTH}/thresholds")
async def set_thresholds(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    stored, form = msgspec.structs.asdict(await reading.thresholds(caller, name)), await Form.of(request)
    chosen = {field: value for field, value in (stored | form.changed(*stored)).items() if value != ""}
    await reading.set_thresholds(caller, name, converted(chosen, Thresholds))
    return _back(request, name, "Thresholds saved.")


@get(f"{_HEALTH}/agreement")
async def agreement(caller: Calling, request: Request, name: FromPath[str], filters: Filtering) -> Html:
    await arena_for(caller, name, "owner")
    context = await filter_form(caller, name, filters)
    agreements = [await reading.agreement(caller, name, criterion) for criterion in context["criteria"]]
    return page(request, "audit/agreement.html", agreements=agreements, **context)


@get(f"{_HEALTH}/across")
async def across(caller: Calling, request: Request, name: FromPath[str], filters: Filtering) -> Html:
    view = await reading.cross_view(caller, name, filters.criterion)
    return page(request, "audit/across.html", view=view, **await filter_form(caller, name, filters))


@get(f"{_HEALTH}/remedies")
async def show_remedies(
    caller: Calling,
    request: Request,
    name: FromPath[str],
    filters: Filtering,
    without_voter: FromQuery[str] = "",
    without_prompt: FromQuery[str] = "",
    percent: FromQuery[str] = "",
) -> Html:
    context, share = await filter_form(caller, name, filters), parsed("The cap", percent, float)
    asked = (without_voter or None, without_prompt.strip() or None, None if share is None else share / 100)
    return page(
        request,
        "audit/remedies.html",
        asked=asked,
        change=await remedies.what_if(caller, name, filters, *asked) if asked != (None, None, None) else None,
        exclusions=await remedies.every(caller, name),
        leaks=await remedies.leaks(caller, name),
        **context,
    )


@post(f"{_HEALTH}/remedies")
async def take_remedy(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    form = await Form.of(request)
    if "lift" in form:
        await remedies.lift(caller, name, converted(form["lift"], int))
    elif "not_leaked" in form:
        await remedies.forget_leaks(caller, name, form["not_leaked"] or None)
    elif "voter_cap" in form:
        await arenas.change(caller, name, converted(form.filled("voter_cap"), ArenaChanges))
    else:
        await remedies.exclude(
            caller, name, converted({**form.filled("voter", "prompt_id"), "reason": form["reason"]}, NewExclusion)
        )
    return redirect(request, f"/arenas/{name}/health/remedies", "Done, and entered in the log.")


def _back(request: Request, name: str, notice: str) -> Html:
    query = urlencode({"criterion": request.query_params.get("criterion", ""), "fresh": "true"})
    return redirect(request, f"/arenas/{name}/health?{query}", notice)
