"""Ratings over time, and against what they cost."""

import statistics
from datetime import UTC, datetime

import numpy as np
from msgspec.structs import replace

from arena.analysis.held_out import prompt_caveats
from arena.analysis.standings import board_of
from arena.model.snapshot import Snapshot
from arena.model.standings import Standing, Standings
from arena.model.views import Expense, History, Moment

_MOMENTS = 12


def history_of(snapshot: Snapshot, *, style: bool = True, baseline: str | None = None) -> History:
    """The standings as they stood after each twelfth of the votes."""
    today = board_of(snapshot, style=style, baseline=baseline).standings
    times, moments = snapshot.votes.time, []
    shares = np.arange(1, _MOMENTS + 1) / _MOMENTS
    for until in np.unique(np.quantile(times, shares, method="inverted_cdf")) if len(times) else []:
        earlier = replace(snapshot, votes=snapshot.votes.where(times <= until))
        then = today if until == times.max() else board_of(earlier, style=style, baseline=baseline).standings
        moments.append(Moment(datetime.fromtimestamp(until, UTC), then.votes, _on_the_scale_of(today, then)))
    return History(snapshot.criterion, today.style_control, moments, prompt_caveats(snapshot))


def _on_the_scale_of(today: Standings, then: Standings) -> list[Standing]:
    """A newcomer moves the mean, and so everyone's rating. That is not a change in anyone's strength."""
    if then.baseline:
        return then.standings
    now = {row.variant: row for row in today.standings}
    shift = statistics.fmean(now[row.variant].rating - row.rating for row in then.standings)
    raw_shift = statistics.fmean(now[row.variant].raw_rating - row.raw_rating for row in then.standings)
    return [
        replace(
            row,
            raw_rating=round(row.raw_rating + raw_shift, 1),
            **{field: round(getattr(row, field) + shift, 1) for field in ("rating", "low", "high")},
        )
        for row in then.standings
    ]


def expenses_of(standings: Standings, amounts: dict[str, float]) -> list[Expense]:
    """Cheapest first."""
    rows = sorted((row for row in standings.standings if row.variant in amounts), key=lambda row: amounts[row.variant])
    expenses, best_so_far = [], -np.inf
    for row in rows:
        frontier = row.rating > best_so_far
        expenses.append(Expense(row.variant, amounts[row.variant], row.rating, row.low, row.high, row.source, frontier))
        best_so_far = max(best_so_far, row.rating)
    return expenses
