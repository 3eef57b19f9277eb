"""The verdict page, and the question that the team is pointed at."""

from urllib.parse import urlencode

from litestar import get, post
from litestar.params import FromPath, FromQuery
from msgspec.structs import replace

from arena.arenas.ops import variants
from arena.arenas.ops.access import arena_for, found
from arena.explanations import ops as explanations
from arena.overview import ops as overview
from arena.reports.ops import vote_requests
from arena.verdicts.ops import comparing, questions, rule
from arena.verdicts.structs import Acceptance, Evidence, Rule
from arena.voting.structs import Question
from arena.web.forms import Form, converted, filter_form
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Filtering, Request, parsed


@get("/arenas/{name:str}/compare")
async def compare(
    caller: Calling,
    request: Request,
    name: FromPath[str],
    filters: Filtering,
    candidate: FromQuery[str] = "",
    baseline: FromQuery[str] = "",
    margin: FromQuery[str] = "",
    source: FromQuery[str] = "",
) -> Html:
    context = await filter_form(caller, name, filters)
    points = parsed("margin", margin, float) or 0.0
    if not candidate:
        pair = await overview.most_useful_pair(caller, name, filters, baseline)
        candidate, baseline, points = pair.candidate or "", pair.baseline or "", points if margin else pair.margin
        filters = context["filters"] = replace(filters, category=filters.category or pair.category)
    elif not baseline:
        baseline = await overview.baseline_for(caller, name, candidate, filters) or ""
    verdict = ruling = explanation = None
    if candidate and baseline and candidate != baseline:
        chosen: Evidence | None = converted(source or None, Evidence | None)
        verdict = await rule.decide(caller, name, candidate, baseline, filters, points, chosen)
        context["criterion"] = verdict.criterion
        explanation = await explanations.explain(
            caller, name, candidate, baseline, replace(filters, criterion=verdict.criterion)
        )
        if (await rule.get(caller, name, filters.snapshot)).margins:
            ruling = await rule.decide(caller, name, candidate, baseline, replace(filters, criterion=None), 0, chosen)
    return page(
        request,
        "verdicts/compare.html",
        verdict=verdict,
        ruling=ruling,
        explanation=explanation,
        chosen_source=source,
        asked=Question(candidate, baseline, points, filters.category),
        variants=sorted(context["variant_ids"]),
        progress=await questions.progress(caller, name)
        if context["arena"].role == "owner" and not filters.snapshot
        else None,
        **context,
    )


@get("/arenas/{name:str}/question")
async def question_progress(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    """Asked for apart from the pairs, because it needs a fit and a vote must not wait for one."""
    return page(request, "verdicts/question_progress.html", progress=await questions.progress(caller, name))


@post("/arenas/{name:str}/question")
async def ask_question(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    arena, form = await arena_for(caller, name, "owner"), await Form.of(request)
    if "end" in form:
        await questions.end(caller, name)
        return redirect(request, f"/arenas/{arena.name}/compare", "The question has ended.")
    await vote_requests.ask(caller, name, converted(form.filled(*Question.__struct_fields__), Question), notify=True)
    back = f"/arenas/{arena.name}/compare?{urlencode(form.filled('candidate', 'baseline', 'margin', 'category'))}"
    return redirect(request, back, "The team has been asked. Most pairs will now go to this question.")


@post("/arenas/{name:str}/accepted-breakages")
async def accept_breakages(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    form = await Form.of(request)
    variant = found((await variants.page(caller, name, named=form["candidate"])).items, "such variant")[0]
    await comparing.accept(caller, name, variant.id, Acceptance(form["kinds"].split()))
    return redirect(request, f"/arenas/{name}/compare?{urlencode(form.filled('candidate', 'baseline', 'margin'))}")


@post("/arenas/{name:str}/rule")
async def set_rule(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    margins = {criterion: text for criterion, text in (await Form.of(request)).starting("margin:").items() if text}
    await rule.change(caller, name, converted({"margins": margins}, Rule))
    return redirect(request, f"/arenas/{name}/settings", "Rule saved.")
