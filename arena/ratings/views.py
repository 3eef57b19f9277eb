"""Head-to-head results, results by prompt, and ratings over time and against cost."""

import statistics
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.special import expit

from arena.arenas.dataset import NONE, Dataset
from arena.base.arrays import Floats
from arena.ratings.comparisons import comparisons_of
from arena.ratings.held_out import prompt_caveats
from arena.ratings.leaderboard import board_of, fit_of
from arena.ratings.structs import Expense, History, Matrix, Meeting, Moment, Standing, Standings

_STEADYING_VOTES = 4  # Added to each prompt's count, so that one lucky vote does not top the list.
_WEEK, _FIRST_MONDAY = 7 * 86_400, 4 * 86_400  # In seconds since 1970, which began on a Thursday.
_MAX_WEEKS = 104
_MOMENTS = 12


class Surprise(NamedTuple):
    prompt: int
    votes: int
    observed: float
    expected: float


def matrix_of(dataset: Dataset) -> Matrix:
    """Raw, since observed wins include style. Best first."""
    if not dataset.votes:
        return Matrix(dataset.criterion, [], [], [])
    comparisons = comparisons_of(dataset, style=False)
    fit, design = fit_of(comparisons), comparisons.design
    wins = design.wins(comparisons.score)
    votes, expected = wins + wins.T, expit(fit.strengths[:, None] - fit.strengths)
    order = sorted(range(design.variants), key=lambda each: (-fit.strengths[each].round(6), fit.variants[each]))
    meetings = [
        Meeting(
            variant=fit.variants[row],
            opponent=fit.variants[column],
            votes=int(votes[row, column]),
            observed=round(float(wins[row, column] / votes[row, column]), 4) if votes[row, column] else None,
            expected=round(float(expected[row, column]), 4) if fit.island[row] == fit.island[column] else None,
        )
        for row in order
        for column in order
        if row != column
    ]
    return Matrix(dataset.criterion, [fit.variants[each] for each in order], meetings, prompt_caveats(dataset))


def surprises(dataset: Dataset, variant: str) -> list[Surprise]:
    """A variant's prompts, from where it most beat what its rating and its opponents' predict."""
    votes, number = dataset.votes, dataset.variants.index(variant)
    is_a = votes.a == number
    played = (is_a | (votes.b == number)) & (votes.prompt != NONE)
    if not played.any():
        return []
    comparisons = comparisons_of(dataset, style=False)
    chance = comparisons.design.win_chance(fit_of(comparisons).strengths)
    prompts, place, counts = np.unique(votes.prompt[played], return_inverse=True, return_counts=True)
    won, due = (np.bincount(place, np.where(is_a, for_a, 1 - for_a)[played]) for for_a in (votes.score, chance))
    return [
        Surprise(int(prompts[n]), int(counts[n]), *(round(float(wins[n] / counts[n]), 4) for wins in (won, due)))
        for n in np.argsort((due - won) / (counts + _STEADYING_VOTES), kind="stable")
    ]


def history_of(dataset: Dataset, *, style: bool = True, baseline: str | None = None, weekly: bool = False) -> History:
    """The standings as they stood after each twelfth of the votes, or at the end of each week that had any."""
    today = board_of(dataset, style=style, baseline=baseline).standings
    times, moments = dataset.votes.time, []
    for until in (_week_ends if weekly else _twelfths)(times) if len(times) else []:
        earlier = replace(dataset, votes=dataset.votes.where(times <= until))
        then = today if until >= times.max() else board_of(earlier, style=style, baseline=baseline).standings
        moments.append(Moment(datetime.fromtimestamp(until, UTC), then.votes, _on_the_scale_of(today, then)))
    return History(dataset.criterion, today.style_control, moments, prompt_caveats(dataset))


def _twelfths(times: Floats) -> Floats:
    return np.unique(np.quantile(times, np.arange(1, _MOMENTS + 1) / _MOMENTS, method="inverted_cdf"))


def _week_ends(times: Floats) -> Floats:
    """The last instant of each Sunday, in UTC."""
    weeks = np.unique((times - _FIRST_MONDAY) // _WEEK)[-_MAX_WEEKS:]
    ends: Floats = _FIRST_MONDAY + (weeks + 1) * _WEEK - 1e-6
    return ends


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
