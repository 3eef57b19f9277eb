"""Verdicts, and the team's question."""

from litestar import delete, get, put
from litestar.params import FromPath, FromQuery, JSONBody

from arena.reports.ops import vote_requests
from arena.verdicts.ops import comparing, questions, rule
from arena.verdicts.structs import Acceptance, Evidence, Rule, Verdict
from arena.voting.structs import Question, QuestionProgress
from arena.web.requests import Calling, Filtering, Number, parsed


@get("/arenas/{arena:str}/compare", summary="Compare two variants")
async def compare(
    caller: Calling,
    arena: FromPath[str],
    filters: Filtering,
    candidate: FromQuery[str],
    baseline: FromQuery[str],
    margin: Number = "",
    source: FromQuery[Evidence | None] = None,
    wait: FromQuery[bool] = False,
) -> Verdict:
    """The answer stays valid however often it is asked for while votes arrive."""
    points = parsed("margin", margin, float) or 0.0
    return await rule.decide(caller, arena, candidate, baseline, filters, points, source, wait=wait)


@get("/arenas/{arena:str}/rule", summary="Get the decision rule")
async def get_rule(caller: Calling, arena: FromPath[str]) -> Rule:
    return await rule.get(caller, arena)


@put("/arenas/{arena:str}/rule", summary="Set the decision rule")
async def set_rule(caller: Calling, arena: FromPath[str], data: JSONBody[Rule]) -> Rule:
    return await rule.change(caller, arena, data)


@get("/arenas/{arena:str}/question", summary="Get the progress of the team's question")
async def question_progress(caller: Calling, arena: FromPath[str]) -> QuestionProgress | None:
    return await questions.progress(caller, arena)


@put("/arenas/{arena:str}/question", summary="Ask the team a question")
async def ask_question(
    caller: Calling, arena: FromPath[str], data: JSONBody[Question], notify: FromQuery[bool] = False
) -> Question:
    return await vote_requests.ask(caller, arena, data, notify=notify)


@delete("/arenas/{arena:str}/question", summary="End the team's question")
async def end_question(caller: Calling, arena: FromPath[str]) -> None:
    await questions.end(caller, arena)


@put("/arenas/{arena:str}/variants/{id:int}/accepted-breakages", summary="Accept kinds of breakage in a variant")
async def accept_breakages(
    caller: Calling, arena: FromPath[str], id: FromPath[int], data: JSONBody[Acceptance]
) -> Acceptance:
    return await comparing.accept(caller, arena, id, data)
