"""Standings and verdicts of a stored arena, from votes and from recorded predictions."""

from collections.abc import Callable

from msgspec.structs import replace

from arena.analysis.elo_board import elo_standings
from arena.analysis.evaluator import combined, combined_with_judges, predicted_verdict
from arena.analysis.forecasts import combined_verdict, with_predictions
from arena.analysis.judging.rulings import opinions_of
from arena.analysis.standings import board_of
from arena.analysis.verdict import verdict_of
from arena.db import corpora, criteria, evaluators, forecasts, reports
from arena.db.connection import Connection
from arena.errors import Forbidden, InvalidInput
from arena.model.arenas import Arena
from arena.model.arrays import Floats
from arena.model.filters import Filters, Method
from arena.model.forecasts import Recorded
from arena.model.snapshot import Snapshot
from arena.model.standings import Source, Standings
from arena.model.verdict import Verdict
from arena.ops.access import reading
from arena.ops.analyses import analysed, check_known, planned
from arena.ops.judges import cards
from arena.ops.runtime import Caller


async def standings(
    caller: Caller,
    name: str,
    filters: Filters,
    *,
    method: Method = "bradley_terry",
    baseline: str | None = None,
    source: Source | None = None,
    judge: str | None = None,
    may_be_stale: bool = True,
) -> Standings:
    """Variants with no votes are predicted, unless `source` is `human` or only some votes are counted.

    `baseline` is pinned at 1000 in place of the arena's own. A voter who may not see live standings gets
    those of the last report.
    """
    if judge or source == "judge":
        if source not in (None, "judge") or method != "bradley_terry":
            raise InvalidInput("A judge's board has no other source, and no other method.")
        return (await cards.card(caller, name, await cards.id_of(caller, name, judge), filters, baseline)).board
    shown = (source or "predicted") if filters.counts_every_vote and method != "elo" else "human"

    async def plan(db: Connection, arena: Arena, snapshot: Snapshot) -> Callable[[], Standings]:
        if baseline:
            check_known("variant", baseline, sorted(snapshot.variants))
        pinned = baseline or arena.baseline
        if method == "elo":
            return lambda: elo_standings(snapshot, baseline=pinned)
        if shown == "human":
            return lambda: board_of(snapshot, style=filters.style, baseline=pinned).standings

        criterion_id = await criteria.id_of(db, arena.id, snapshot.criterion)
        recorded, latest = await forecasts.recorded(db, criterion_id), await forecasts.latest(db, criterion_id)
        evaluator, trusted = await evaluators.current(db, criterion_id), [each for each in recorded if each.trusted]
        priors = await _prior_scores(db, arena.id, trusted) if shown == "combined" else {}
        rulings = await cards.all_rulings(db, arena.id, snapshot.criterion, feeding=True) if shown == "combined" else {}

        def fit() -> Standings:
            if opinions := opinions_of(rulings, snapshot.outputs):
                board = combined_with_judges(snapshot, opinions, style=filters.style, baseline=pinned)
            else:
                board = combined(snapshot, priors, style=filters.style, baseline=pinned)
            if latest is None:
                return board
            current = [each for each in recorded if each.forecast_id == latest.id]
            return with_predictions(board, current, latest.warnings, evaluator.card if evaluator else None)

        return fit

    try:
        board, stale_since = await planned(caller, name, filters, (method, baseline, shown), plan, may_be_stale)
    except Forbidden:
        if (filters, method, baseline, source) != (Filters(), "bradley_terry", None, None):
            raise
        async with reading(caller, name, "viewer") as (db, arena):
            if (last := await reports.last(db, arena.id)) is None:
                raise
        board, stale_since = last[0].standings, last[0].until
    return board if board.stale_since == stale_since else replace(board, stale_since=stale_since)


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


async def _prior_scores(db: Connection, arena_id: int, recorded: list[Recorded]) -> dict[str, Floats]:
    output_ids = await corpora.output_ids(db, arena_id)
    scores = {id: await forecasts.scores(db, id, output_ids) for id in {each.forecast_id for each in recorded}}
    return {each.variant: scores[each.forecast_id] for each in recorded}


def _why_no_prediction(verdict: Verdict, filters: Filters) -> str:
    if verdict.votes:
        return f"{verdict.candidate} has votes, so they decide in place of a prediction."
    if not filters.counts_every_vote:
        return "Predictions are for the whole arena, and not for one category, voter or range of dates."
    return "There is no prediction yet. The evaluator's page says why."


def _with_warning(verdict: Verdict, warning: str) -> Verdict:
    return replace(verdict, warnings=[*verdict.warnings, warning])
