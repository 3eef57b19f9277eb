"""An arena's judges, and the card of each."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from arena.arenas.ops.access import arena_for
from arena.endpoints.ops import endpoints, runs
from arena.endpoints.pages import run_context
from arena.endpoints.structs import JudgingOrder
from arena.judges.ops import cards, judging
from arena.judges.ops import judges as managing
from arena.judges.structs import JudgeChanges, NewJudge
from arena.web.forms import Form, converted, filter_form, sampling_in
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Cursor, Filtering, Request


@get("/arenas/{name:str}/judges")
async def list_judges(caller: Calling, request: Request, name: FromPath[str], filters: Filtering) -> Html:
    context, judges = await filter_form(caller, name, filters), await managing.every(caller, name)
    return page(
        request,
        "judges/judges.html",
        judges=[(judge, await cards.card(caller, name, judge.id, filters)) for judge in judges],
        endpoints=await endpoints.every(caller) if context["arena"].role == "owner" else [],
        **context,
    )


@post("/arenas/{name:str}/judges")
async def add_judge(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    await arena_for(caller, name, "owner")
    form = await Form.of(request)
    rule: dict[str, Any] = form.filled(
        "kind", "model", "rubric", "criterion", "match", "pattern", "forbidden", "most", "unit"
    )
    if form["kind"] == "model":
        rule["sampling"] = sampling_in(form)
    new = {"name": form["name"], "rule": rule, "endpoint": form["endpoint"] or None, **form.filled("budget")}
    judge = await managing.add(caller, name, converted(new, NewJudge))
    return redirect(request, f"/arenas/{name}/judges/{judge.id}")


@get("/arenas/{name:str}/judges/{id:int}")
async def show_judge(
    caller: Calling, request: Request, name: FromPath[str], id: FromPath[int], filters: Filtering, cursor: Cursor = 0
) -> Html:
    judge, context = await managing.get(caller, name, id), await filter_form(caller, name, filters)
    if judge.kind == "model" and context["arena"].role == "owner":
        context |= await run_context(caller, name, await runs.latest(caller, name, judge_id=id), cursor)
        context["endpoints"] = await endpoints.every(caller)
    return page(request, "judges/judge.html", judge=judge, card=await cards.card(caller, name, id, filters), **context)


@post("/arenas/{name:str}/judges/{id:int}")
async def change_judge(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    form = await Form.of(request)
    changes = {**form.changed(*form.filled("endpoint", "budget")), **form.toggled("feeds")}
    await managing.change(caller, name, id, converted(changes, JudgeChanges))
    return redirect(request, f"/arenas/{name}/judges/{id}", "Saved.")


@get("/arenas/{name:str}/judges/{id:int}/plan")
async def plan_run(
    caller: Calling, request: Request, name: FromPath[str], id: FromPath[int], max_calls: FromQuery[str] = ""
) -> Html:
    order: JudgingOrder = converted({"max_calls": max_calls} if max_calls else {}, JudgingOrder)
    return page(request, "judges/judging_plan.html", plan=await judging.plan_judging(caller, name, id, order))


@post("/arenas/{name:str}/judges/{id:int}/runs")
async def start_run(caller: Calling, request: Request, name: FromPath[str], id: FromPath[int]) -> Html:
    """The cap is the number on the button, whatever has been added since it was drawn."""
    form = await Form.of(request)
    order = {**form.filled("concurrency"), "max_calls": form["stated_calls"] or 2}
    await judging.start(caller, name, id, converted(order, JudgingOrder))
    return redirect(request, f"/arenas/{name}/judges/{id}")
