"""One voter's ratings and style preferences, laid out beside the team's."""

import math
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from arena.arenas.dataset import Dataset
from arena.base.arrays import Floats
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.ratings.comparisons import comparisons_of
from arena.ratings.leaderboard import Fit, board_of
from arena.ratings.structs import Standing, Standings, StyleEffect
from arena.taste import words
from arena.taste.hierarchy import Deviation, hierarchy_of
from arena.taste.newcomers import PersonalEvaluator
from arena.taste.structs import PersonalRating, PersonalStyle, Rating, Taste


class _Shift(NamedTuple):
    """How far the voter is from the team, in log-odds."""

    size: float
    margin: float

    @property
    def is_clear(self) -> bool:
        return abs(self.size) > self.margin

    def applied(self, value: float, low: float, high: float, *, unit: float, digits: int) -> Iterator[float]:
        """The team's uncertainty is the voter's too: both would move on other prompts."""
        moved, margin = value + unit * self.size, math.hypot((high - low) / 2, unit * self.margin)
        ends = (moved - margin, moved + margin) if self.margin else (low, high)
        return (round(each, digits) + 0.0 for each in (moved, *ends))


_NO_SHIFT = _Shift(0, 0)


def taste_of(
    dataset: Dataset,
    voter: int,
    *,
    style: bool = True,
    baseline: str | None = None,
    scores: Floats | None = None,
    team: Standings | None = None,
) -> Taste:
    """`voter` is a value of `dataset.votes.voter`. One who has not voted gets the team's ratings.

    Variants without votes are ranked too, where `team` has predicted rows for the same `style` and `baseline`.
    `scores` are the team evaluator's, one for each of the dataset's outputs and NaN where unknown.
    """
    board, votes = board_of(dataset, style=style, baseline=baseline), dataset.votes
    standings, own = board.standings, votes.where((votes.voter == voter) & votes.named)
    predicted = [row for row in team.standings if _is_newcomer(row, standings)] if team else []
    shifts: dict[str, _Shift] = {}
    of_terms = [_NO_SHIFT] * len(standings.style)
    if board.fit and len(own) < standings.votes:  # Whoever cast every vote is the team.
        deviation = hierarchy_of(votes, comparisons_of(dataset, style=style), board.fit.parameters).deviation(voter)
        shifts = _of_variants(deviation, board.fit, standings.baseline)
        of_terms = _shifts(deviation, np.eye(len(deviation.mean))[len(board.fit.variants) :])
        if predicted and dataset.outputs:
            evaluator = PersonalEvaluator.of(dataset, dataset.outputs, scores, voter)
            anchor = _of_variants(deviation, board.fit, None)[standings.baseline] if standings.baseline else _NO_SHIFT
            for row in predicted:
                size, margin = evaluator.shift(dataset.variants.index(row.variant), style=standings.style_control)
                shifts[row.variant] = _Shift(size - anchor.size, math.hypot(margin, anchor.margin))

    rows = [(row, shifts.get(row.variant, _NO_SHIFT)) for row in standings.standings + predicted]
    preferences = list(map(_preference, standings.style, standings.style.values(), of_terms))
    counts = np.bincount(np.append(own.a, own.b), minlength=len(dataset.variants)).tolist()
    ratings = _ranked(rows, dict(zip(dataset.variants, counts, strict=True)))
    return Taste(
        criterion=dataset.criterion,
        style_control=standings.style_control,
        baseline=standings.baseline,
        votes=len(own),
        ratings=ratings,
        style=preferences,
        sentences=words.of_taste(len(own), ratings, preferences),
        warnings=words.taste_warnings(own, standings) + (team or standings).warnings,
    )


def _of_variants(deviation: Deviation, fit: Fit, baseline: str | None) -> dict[str, _Shift]:
    contrasts = np.eye(len(fit.variants), len(deviation.mean))
    anchor = contrasts[fit.variants.index(baseline)] if baseline else contrasts.mean(axis=0)
    return dict(zip(fit.variants, _shifts(deviation, contrasts - anchor), strict=True))


def _shifts(deviation: Deviation, contrasts: Floats) -> list[_Shift]:
    sizes, margins = deviation.along(contrasts)
    return list(map(_Shift, sizes.tolist(), margins.tolist()))


def _is_newcomer(row: Standing, voted: Standings) -> bool:
    return row.source == "predicted" and row.variant in voted.unrated and bool(voted.standings)


def _preference(term: str, team: StyleEffect, shift: _Shift) -> PersonalStyle:
    personal = StyleEffect(*shift.applied(team.effect, team.low, team.high, unit=1, digits=3))
    return PersonalStyle(term=term, personal=personal, team=team, differs=shift.is_clear)


def _ranked(rows: list[tuple[Standing, _Shift]], votes: dict[str, int]) -> list[PersonalRating]:
    personal = {
        row.variant: Rating(*shift.applied(row.rating, row.low, row.high, unit=POINTS_PER_LOG_ODDS, digits=1))
        for row, shift in rows
    }
    untrusted = {row.variant for row, _ in rows if row.trusted is False}
    team_rank = _ranks({row.variant: row.rating for row, _ in rows}, untrusted)
    rank = _ranks({variant: rating.rating for variant, rating in personal.items()}, untrusted)
    return [
        PersonalRating(
            variant=row.variant,
            rank=rank[row.variant],
            team_rank=team_rank[row.variant],
            personal=personal[row.variant],
            team=Rating(row.rating, row.low, row.high),
            differs=shift.is_clear,
            votes=votes[row.variant],
            source=row.source,
            trusted=row.trusted,
        )
        for row, shift in sorted(rows, key=lambda each: (-personal[each[0].variant].rating, each[0].variant))
    ]


def _ranks(ratings: dict[str, float], untrusted: set[str]) -> dict[str, int]:
    """An untrusted prediction pushes nobody down."""
    order = sorted(ratings, key=lambda variant: (-ratings[variant], variant))
    above = accumulate((variant not in untrusted for variant in order), initial=1)
    return dict(zip(order, above, strict=False))
