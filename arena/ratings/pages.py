"""The leaderboard, and the other views of the votes."""

from collections.abc import Awaitable, Callable
from typing import Literal

from litestar import get, post
from litestar.params import FromPath, FromQuery

from arena.arenas.dataset import Filters, Method
from arena.arenas.ops import snapshots, variants
from arena.arenas.ops.access import arena_for, sees_live_standings
from arena.arenas.structs import SeriesRule
from arena.evaluator.ops import evaluators, standings
from arena.judges.ops import judges
from arena.ratings.ops import leaderboard, views
from arena.runtime import Caller
from arena.web.forms import Form, filter_form
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Cursor, Filtering, Request, parsed

View = Literal["matrix", "history", "trade-offs"]


@get("/arenas/{name:str}/leaderboard")
async def show_standings(
    caller: Calling,
    request: Request,
    name: FromPath[str],
    filters: Filtering,
    method: FromQuery[Method] = "bradley_terry",
    source: FromQuery[Literal["human", "predicted", "combined"]] = "predicted",
) -> Html:
    if not sees_live_standings(await arena_for(caller, name, "viewer")):
        return redirect(request, f"/arenas/{name}/reports")
    return page(
        request,
        "ratings/standings.html",
        evaluator=await evaluators.training_status(caller, name, None if filters.snapshot else filters.criterion),
        board=await standings.standings(caller, name, filters, method=method, source=source),
        factors=await leaderboard.factors(caller, name, filters, may_be_stale=True),
        judges=await judges.every(caller, name),
        method=method,
        source=source,
        **await filter_form(caller, name, filters),
    )


@get("/arenas/{name:str}/views/{view:str}")
async def show_view(
    caller: Calling, request: Request, name: FromPath[str], view: FromPath[View], filters: Filtering
) -> Html:
    operations: dict[View, dict[str, Callable[[Caller, str, Filters], Awaitable[object]]]] = {
        "matrix": {"matrix": views.matrix},
        "history": {"history": views.history, "all_series": standings.all_series},
        "trade-offs": {"boards": views.by_criterion, "expenses": views.expenses},
    }
    context = await filter_form(caller, name, filters)
    context |= {key: await operation(caller, name, filters) for key, operation in operations[view].items()}
    return page(request, f"ratings/{view.replace('-', '_')}.html", **context)


@post("/arenas/{name:str}/series-rule")
async def set_series_rule(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    form = await Form.of(request)
    await arena_for(caller, name, "owner")
    if form.changed("keep_active"):  # Setting a rule again would retire what was activated by hand.
        await variants.set_rule(caller, name, SeriesRule(form["name"], parsed("keep_active", form["keep_active"], int)))
    return redirect(request, f"/arenas/{name}/views/history", "Rule saved.")


@get("/arenas/{name:str}/snapshots")
async def list_snapshots(caller: Calling, request: Request, name: FromPath[str], cursor: Cursor = 0) -> Html:
    context = await filter_form(caller, name, Filters())
    return page(request, "ratings/snapshots.html", listing=await snapshots.page(caller, name, cursor), **context)


@post("/arenas/{name:str}/snapshots")
async def take_snapshot(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    taken = await snapshots.take(caller, name, (await Form.of(request))["name"])
    return redirect(request, f"/arenas/{name}/snapshots", f"Took the snapshot {taken.name}.")
