"""Standings of a stored arena, from votes and from recorded predictions."""

from collections.abc import Callable

from arena.arenas.dataset import Dataset, Filters, Method
from arena.arenas.ops.access import reading
from arena.arenas.queries import criteria, series
from arena.arenas.structs import Arena
from arena.base.names import check_known
from arena.db.connection import Connection
from arena.errors import Forbidden, InvalidInput
from arena.evaluator.forecasts import with_combined, with_predictions
from arena.evaluator.queries import forecasts
from arena.judges.ops import cards
from arena.ratings.leaderboard import board_of
from arena.ratings.ops.analyses import planned
from arena.ratings.ops.leaderboard import by_factor, human_standings, with_age
from arena.ratings.queries import datasets
from arena.ratings.structs import Series, Source, Standings
from arena.runtime import Caller


async def standings(
    caller: Caller,
    name: str,
    filters: Filters,
    *,
    method: Method = "bradley_terry",
    baseline: str | None = None,
    source: Source | None = None,
    judge: str | None = None,
    by: str | None = None,
    may_be_stale: bool = True,
    every_checkpoint: bool = False,
) -> Standings:
    """Variants with no votes are predicted, unless `source` is `human` or only some votes are counted.

    `baseline` is pinned at 1000 in place of the arena's own. A voter who may not see live standings gets
    those of the last report.
    """
    if by:
        if judge or baseline or source not in (None, "human") or method != "bradley_terry":
            raise InvalidInput("Standings by a factor rest on people's votes, and take no baseline or other method.")
        return await by_factor(caller, name, filters, by)
    if judge or source == "judge":
        if source not in (None, "judge") or method != "bradley_terry":
            raise InvalidInput("A judge's board has no other source, and no other method.")
        return (await cards.card(caller, name, await cards.id_of(caller, name, judge), filters, baseline)).board
    shown = (source or "predicted") if filters.counts_every_vote and method != "elo" else "human"

    async def plan(db: Connection, arena: Arena, dataset: Dataset) -> Callable[[], Standings]:
        if baseline:
            check_known("variant", baseline, sorted(dataset.variants))
        pinned = baseline or arena.baseline
        record = await forecasts.on_record(db, await criteria.id_of(db, arena.id, dataset.criterion))

        def fit() -> Standings:
            board = board_of(dataset, style=filters.style, baseline=pinned).standings
            board = with_combined(board, record) if shown == "combined" else board
            return with_predictions(board, record, every_checkpoint=every_checkpoint)

        return fit

    try:
        if shown == "human":
            return await human_standings(
                caller, name, filters, method=method, baseline=baseline, may_be_stale=may_be_stale
            )
        return with_age(await planned(caller, name, filters, (shown, baseline, every_checkpoint), plan, may_be_stale))
    except Forbidden:
        if (filters, method, baseline, source) != (Filters(), "bradley_terry", None, None):
            raise
        async with reading(caller, name, "viewer") as (db, arena):
            if reported := await datasets.last_reported(db, arena.id):
                return reported
        raise


async def all_series(caller: Caller, name: str, filters: Filters) -> list[Series]:
    async with reading(caller, name, "viewer", filters.snapshot) as (db, arena):
        stored = await series.of_arena(db, arena.id)
    board = await standings(caller, name, filters, every_checkpoint=True)
    rows = {row.variant: row for row in board.standings}
    return [
        Series(
            name=series_name,
            keep_active=keep_active,
            checkpoints=[rows[each.name] for each in checkpoints if each.name in rows],
            unrated=[each.name for each in checkpoints if each.name not in rows],
            warnings=board.warnings,
        )
        for series_name, (keep_active, checkpoints) in stored.items()
    ]
