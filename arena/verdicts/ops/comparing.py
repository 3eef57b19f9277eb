"""Gather the evidence on two variants of a stored arena."""

from msgspec.structs import replace

from arena.arenas.ops.access import reading
from arena.arenas.queries import criteria
from arena.arenas.snapshot import Filters, Snapshot
from arena.errors import InvalidInput
from arena.evaluator.ops.standings import standings
from arena.evaluator.queries import evaluators
from arena.ratings.ops.analyses import analysed
from arena.ratings.structs import Source, Standings
from arena.runtime import Caller
from arena.verdicts.decision import combined_verdict, predicted_verdict, verdict_of
from arena.verdicts.structs import Verdict


async def compare(
    caller: Caller,
    name: str,
    candidate: str,
    baseline: str,
    filters: Filters,
    margin: float = 0.0,
    source: Source | None = None,
) -> Verdict:
    """By people's votes where the candidate has any, else by the evaluator. Never from an older fit."""
    if source == "judge":
        raise InvalidInput("A judge decides nothing by itself. Let it feed the evaluator, or read its own board.")

    def decide(snapshot: Snapshot, _pinned: str | None) -> Verdict:
        return verdict_of(snapshot, candidate, baseline, style=filters.style, margin=margin)

    async def board(source: Source) -> Standings:
        return await standings(caller, name, filters, source=source, may_be_stale=False)

    by_people, _ = await analysed(caller, name, filters, ("verdict", candidate, baseline, margin), decide)
    if source == "human" or (source is None and by_people.votes):
        return by_people
    async with reading(caller, name, "viewer") as (db, arena):
        criterion_id = await criteria.id_of(db, arena.id, by_people.criterion)
        current = await evaluators.current(db, criterion_id)

    if source == "combined":
        both = await board("combined")
        helped = any(row.source == "combined" and row.variant in (candidate, baseline) for row in both.standings)
        if helped:
            return combined_verdict(by_people, await board("human"), both)
        return _with_warning(by_people, "No trusted prediction came before these votes, so they decide alone.")

    shown = await board("predicted")
    if current and any(row.source == "predicted" and row.variant in (candidate, baseline) for row in shown.standings):
        return predicted_verdict(shown, current.card, candidate, baseline, margin)
    return _with_warning(by_people, _why_no_prediction(by_people, filters))


def _why_no_prediction(verdict: Verdict, filters: Filters) -> str:
    if verdict.votes:
        return f"{verdict.candidate} has votes, so they decide in place of a prediction."
    if not filters.counts_every_vote:
        return "Predictions are for the whole arena, and not for one category, voter or range of dates."
    return "There is no prediction yet. The evaluator's page says why."


def _with_warning(verdict: Verdict, warning: str) -> Verdict:
    return replace(verdict, warnings=[*verdict.warnings, warning])
