"""Standings and verdicts of a stored arena."""

from msgspec.structs import replace

from arena.analysis.elo_board import elo_standings
from arena.analysis.standings import board_of
from arena.analysis.verdict import verdict_of
from arena.model.filters import Filters, Method
from arena.model.snapshot import Snapshot
from arena.model.standings import Standings
from arena.model.verdict import Verdict
from arena.ops.access import reading
from arena.ops.analyses import analysed, check_known, criterion_of
from arena.ops.runtime import Caller


async def standings(
    caller: Caller, name: str, filters: Filters, *, method: Method = "bradley_terry", baseline: str | None = None
) -> Standings:
    """`baseline` is pinned at 1000 in place of the arena's own."""

    def fit(snapshot: Snapshot, pinned: str | None) -> Standings:
        if baseline:
            check_known("variant", baseline, sorted(snapshot.variants))
        if method == "elo":
            return elo_standings(snapshot, baseline=baseline or pinned)
        return board_of(snapshot, style=filters.style, baseline=baseline or pinned).standings

    board, stale_since = await analysed(caller, name, filters, (method, baseline), fit, may_be_stale=True)
    return replace(board, stale_since=stale_since)


async def compare(
    caller: Caller, name: str, candidate: str, baseline: str, filters: Filters, margin: float = 0.0
) -> Verdict:
    """Never from an older fit, since builds are passed and failed on it."""

    def decide(snapshot: Snapshot, _pinned: str | None) -> Verdict:
        return verdict_of(snapshot, candidate, baseline, style=filters.style, margin=margin)

    return (await analysed(caller, name, filters, ("verdict", candidate, baseline, margin), decide)).value


async def chosen_criterion(caller: Caller, name: str, asked: str | None) -> str:
    async with reading(caller, name, "viewer") as (db, arena):
        return await criterion_of(db, arena.id, asked)
