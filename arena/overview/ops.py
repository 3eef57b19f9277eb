"""Gather the overview, and choose what a variant is compared with."""

from datetime import UTC, timedelta

from arena.arenas.dataset import Dataset, Filters
from arena.arenas.ops.access import reading, require_live_standings
from arena.audit.queries import audits
from arena.evaluator.ops.standings import standings
from arena.overview import queries, steps
from arena.overview.structs import Overview, Week
from arena.overview.week import week_of
from arena.ratings import plain_words
from arena.ratings.ops.analyses import analysed
from arena.reports.ops.contenders import MAX_VERDICTS
from arena.reports.queries.contents import lineup as lineup_of
from arena.runtime import Caller
from arena.verdicts.ops import questions, rule
from arena.voting.queries import questions as stored_questions
from arena.voting.structs import Question


async def overview(caller: Caller, name: str, criterion: str | None = None) -> Overview:
    async with reading(caller, name, "viewer") as (db, arena):
        require_live_standings(arena)
        lineup, contents = await lineup_of(db, arena), await queries.contents(db, arena.id)
    filters, home, is_owner = Filters(criterion=criterion), f"/arenas/{arena.name}", arena.role == "owner"
    board = await standings(caller, name, filters)
    verdicts = [
        await rule.decide(caller, name, candidate, baseline, filters)
        for candidate in lineup.waiting[:MAX_VERDICTS]
        if (baseline := lineup.baseline_for(candidate, board))
    ]
    ruling = None
    if (
        (leader := next(iter(lineup.best_first(board)), None))
        and (rival := lineup.baseline_for(leader, board))
        and (await rule.get(caller, name)).margins
    ):
        ruling = await rule.decide(caller, name, leader, rival, Filters())
    progress = await questions.progress(caller, name) if arena.role != "viewer" else None
    first_steps = steps.first_steps(home, contents, board) if is_owner else []
    to_do = next((step for step in first_steps[:-1] if not step.done), None)
    return Overview(
        headline=plain_words.headline(board),
        standings=board,
        ruling=ruling,
        week=await _week(caller, name, filters),
        waiting=lineup.waiting,
        verdicts=verdicts,
        findings=await _findings(caller, name, board.criterion) if is_owner else None,
        first_steps=first_steps,
        next_step=to_do or steps.next_step(home, arena.role, board, verdicts, progress),
    )


async def baseline_for(caller: Caller, name: str, candidate: str, filters: Filters) -> str | None:
    async with reading(caller, name, "viewer") as (db, arena):
        lineup = await lineup_of(db, arena)
    return lineup.baseline_for(candidate, await standings(caller, name, filters))


async def most_useful_pair(caller: Caller, name: str, filters: Filters, baseline: str = "") -> Question:
    """The team's question, which only owners may know, or else the newest waiting variant, or else the leader."""
    async with reading(caller, name, "viewer") as (db, arena):
        asked = await stored_questions.find(db, arena.id) if arena.role == "owner" else None
        lineup = await lineup_of(db, arena)
    if asked and asked.question.candidate and not baseline:
        return asked.question
    board = await standings(caller, name, filters)
    choices = [*lineup.waiting, *lineup.best_first(board), *lineup.active]
    candidate = next((each for each in choices if each != (baseline or arena.baseline)), None)
    return Question(candidate, baseline or (candidate and lineup.baseline_for(candidate, board)))


async def _week(caller: Caller, name: str, filters: Filters) -> Week:
    since = caller.runtime.clock().astimezone(UTC).date() - timedelta(days=6)

    def analyse(dataset: Dataset, baseline: str | None) -> Week:
        return week_of(dataset, since, baseline, style=filters.style)

    return (await analysed(caller, name, filters, ("week", since), analyse, may_be_stale=True)).value


async def _findings(caller: Caller, name: str, criterion: str) -> int:
    async with reading(caller, name, "owner") as (db, arena):
        known = await audits.findings(db, arena.id, caller.runtime.clock(), criterion=criterion)
    return sum(not each.dismissal and each.severity in ("warning", "critical") for each in known)
