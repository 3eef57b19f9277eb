"""Gather the evidence on two variants of a stored arena."""

from arena.arenas.snapshot import Filters, Snapshot
from arena.errors import InvalidInput
from arena.evaluator.ops.standings import standings
from arena.ratings.ops.analyses import analysed
from arena.ratings.structs import Source
from arena.runtime import Caller
from arena.verdicts.decision import verdict_of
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
    """Never from an older fit."""
    if source == "judge":
        raise InvalidInput("A judge decides nothing by itself. Let it feed the evaluator, or read its own board.")
    board = await standings(caller, name, filters, source=source or "predicted", may_be_stale=False)

    def decide(snapshot: Snapshot, _pinned: str | None) -> Verdict:
        return verdict_of(snapshot, candidate, baseline, style=filters.style, margin=margin, source=source, board=board)

    return (await analysed(caller, name, filters, ("verdict", candidate, baseline, margin, source), decide)).value
