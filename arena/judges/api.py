"""Judges and their cards."""

from litestar import delete, get, patch, post
from litestar.params import FromPath, JSONBody

from arena.arenas.structs import Purge
from arena.endpoints.structs import JudgingOrder, JudgingPlan, Run
from arena.judges.ops import cards, judges, judging
from arena.judges.structs import Judge, JudgeCard, JudgeChanges, NewJudge
from arena.web.requests import Calling, Filtering, Purging

_JUDGE = "/arenas/{arena:str}/judges/{id:int}"


@get("/arenas/{arena:str}/judges")
async def list_judges(caller: Calling, arena: FromPath[str]) -> list[Judge]:
    return await judges.every(caller, arena)


@post("/arenas/{arena:str}/judges")
async def add_judge(caller: Calling, arena: FromPath[str], data: JSONBody[NewJudge]) -> Judge:
    """A language model or a program check. An import with `judge` makes the other kinds."""
    return await judges.add(caller, arena, data)


@patch(_JUDGE)
async def change_judge(caller: Calling, arena: FromPath[str], id: FromPath[int], data: JSONBody[JudgeChanges]) -> Judge:
    return await judges.change(caller, arena, id, data)


@delete(_JUDGE, status_code=200)
async def purge_judge(caller: Calling, arena: FromPath[str], id: FromPath[int], purge: Purging) -> Purge:
    """Deletes the judge with its judgments. `confirm` repeats its name."""
    return await purge(caller, arena, "judge", id)


@get(f"{_JUDGE}/card", summary="Get a judge's card and board")
async def judge_card(caller: Calling, arena: FromPath[str], id: FromPath[int], filters: Filtering) -> JudgeCard:
    return await cards.card(caller, arena, id, filters)


@post(f"{_JUDGE}/plan", status_code=200, summary="Count the calls that a run would make")
async def plan_judging(
    caller: Calling, arena: FromPath[str], id: FromPath[int], data: JSONBody[JudgingOrder]
) -> JudgingPlan:
    return await judging.plan_judging(caller, arena, id, data)


@post(f"{_JUDGE}/runs", status_code=202, summary="Ask a language model for its verdicts")
async def run_judge(caller: Calling, arena: FromPath[str], id: FromPath[int], data: JSONBody[JudgingOrder]) -> Run:
    """While the judge has a run going, that one is returned."""
    return await judging.start(caller, arena, id, data)
