"""Ratings for the levels of a factor, such as the template, from votes on variants that combine several factors.

A variant's strength is the sum of its levels' effects and of an interaction. That enters the usual fit as a prior on
the strengths. A level's rating is its mean over the whole grid, tried or not, so an uneven grid does not mislead.
"""

import math
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Self

import numpy as np
from msgspec import structs

from arena.arenas.dataset import Dataset
from arena.base.arrays import Bools, Floats, Ints
from arena.base.names import check_known
from arena.base.wording import listed
from arena.errors import InvalidInput
from arena.ratings.bradley_terry import CENTRE, POINTS_PER_LOG_ODDS, PRIOR_PRECISION, fit_with_style
from arena.ratings.comparisons import Comparisons, comparisons_of
from arena.ratings.intervals import Spread, Uncertainty, estimate, holm
from arena.ratings.leaderboard import Fit, board_of, rows_of
from arena.ratings.plain_words import contenders, raw_lead
from arena.ratings.structs import Combination, Departure, Factors, Standings

UNSET = "(none)"  # The level of a variant that has other factors, and not this one.
_INTERACTION = 0.5  # The prior's deviation, in log-odds: 87 points.
_MIN_DEPARTURE = 0.1  # Where a grid has too many gaps to show an interaction, the prior leaves a trace of one.
_MAX_UNTRIED = 200


@dataclass(frozen=True)
class _Grid:
    """The voted variants. A cell is a row of level numbers, one for each factor."""

    levels: dict[str, list[str]]
    cells: Ints  # Of each variant. All -1 for one with no factor, whose strength is free.

    @classmethod
    def of(cls, variants: list[str], factors: dict[str, dict[str, str]]) -> Self:
        own = [factors.get(name, {}) for name in variants]
        names = sorted({name for each in own for name in each})
        levels = {name: sorted({each.get(name, UNSET) for each in own if each}) for name in names}
        cells = [[levels[name].index(each.get(name, UNSET)) if each else -1 for name in names] for each in own]
        return cls(levels, np.array(cells, np.int64).reshape(len(own), len(names)))

    @property
    def is_member(self) -> Bools:
        return self.cells[:, 0] >= 0

    def covariances(self, cells: Ints) -> tuple[Floats, Floats]:
        """Between these cells and the variants, before any vote: of the summed effects, and of the interactions.

        Interactions sum to zero over each level in the whole grid, which leaves the level's mean to its effect.
        """
        counts = np.array([len(each) for each in self.levels.values()])
        same, both = cells[:, None] == self.cells, np.outer(cells[:, 0] >= 0, self.is_member)
        explained = (1 + (same * counts - 1).sum(axis=2)) / math.prod(counts.tolist())
        return both * same.sum(axis=2) / PRIOR_PRECISION, both * (same.all(axis=2) - explained) * _INTERACTION**2

    def precision(self) -> Floats:
        """Variants in one cell, such as seeds, scatter about it. Those outside the grid have the usual prior."""
        same = (self.cells[:, None] == self.cells).all(axis=2)
        scatter = _INTERACTION**2 * (np.eye(len(same)) - same / same.sum(axis=1))
        own = np.where(self.is_member[:, None], scatter, np.eye(len(same)) / PRIOR_PRECISION)
        return np.linalg.inv(np.add(*self.covariances(self.cells)) + own).astype(np.float64)


@dataclass(frozen=True)
class _GridFit:
    grid: _Grid
    comparisons: Comparisons
    precision: Floats
    strengths: Floats
    raw_strengths: Floats
    uncertainty: Uncertainty

    @classmethod
    def of(cls, dataset: Dataset, *, style: bool) -> Self:
        comparisons = comparisons_of(dataset, style=style)
        grid, score = _Grid.of(comparisons.variants, dataset.factors), comparisons.score
        design = replace(comparisons.design, strength_precision=(precision := grid.precision()))
        plain = replace(design, style=design.style[:0], effect_deviations=1.0)
        raw = fit_with_style(plain, score, np.zeros(design.variants))
        parameters = fit_with_style(design, score, raw)
        uncertainty = estimate(design, score, comparisons.cluster, parameters)
        return cls(grid, comparisons, precision, parameters[: design.variants], raw, uncertainty)

    def of_levels(self, factor: str) -> Fit:
        levels, place = self.grid.levels[factor], list(self.grid.levels).index(factor)
        has_level = self.grid.cells[:, place] == np.arange(len(levels))[:, None]
        weights, unseen = self._given_strengths(has_level / PRIOR_PRECISION, np.eye(len(levels)) / PRIOR_PRECISION)
        prompts = (has_level * self.uncertainty.prompts[: len(self.strengths)]).max(axis=1)
        uncertainty = self.uncertainty.of_sums(weights, unseen, prompts)
        strengths, raw = weights @ self.strengths, weights @ self.raw_strengths
        return Fit(levels, strengths, raw, np.zeros(0), uncertainty, np.zeros(len(levels), np.int64))

    def departures(self) -> list[Departure]:
        """Tested against the luck of the votes alone, allowing for the number of variants."""
        weights = self.grid.covariances(self.grid.cells)[1] @ self.precision
        interaction, size = weights @ self.strengths, len(self.strengths)
        clustered, floor = (
            np.maximum(np.vecdot(weights @ (each - self.uncertainty.of_priors)[:size, :size], weights), 1e-12)
            for each in (self.uncertainty.clustered, self.uncertainty.floor)
        )
        spread = Spread(clustered, floor, np.full(size, 1 / PRIOR_PRECISION), self.uncertainty.prompts[:size])
        return [
            Departure(self.comparisons.variants[each], round(POINTS_PER_LOG_ODDS * float(interaction[each]), 1))
            for each in np.flatnonzero(holm(spread.p_value(interaction)) & (np.abs(interaction) >= _MIN_DEPARTURE))
        ]

    def untried(self, baseline: str | None) -> list[Combination]:
        """On the leaderboard's scale, best first."""
        grid, names, tried = self.grid, self.comparisons.variants, set(map(tuple, self.grid.cells.tolist()))
        choices = ([n for n, level in enumerate(levels) if level != UNSET] for levels in grid.levels.values())
        cells = np.array(list(islice((each for each in product(*choices) if each not in tried), _MAX_UNTRIED)))
        if not len(cells):
            return []
        cross, own = (np.add(*each.covariances(cells)) for each in (grid, replace(grid, cells=cells)))
        weights, unseen = self._given_strengths(cross, own)
        anchor = np.array([name == baseline or baseline not in names for name in names])
        weights -= anchor / anchor.sum()
        prompts = np.full(len(cells), np.median(self.uncertainty.prompts[: len(names)][grid.is_member]))
        margins = self.uncertainty.of_sums(weights, unseen, prompts).of_each().margin()
        ratings = CENTRE + POINTS_PER_LOG_ODDS * (weights @ self.strengths + np.outer([0, -1, 1], margins))
        found = [
            Combination({name: grid.levels[name][n] for name, n in zip(grid.levels, cell, strict=True)}, *figures)
            for cell, figures in zip(cells, ratings.T.round(1).tolist(), strict=True)
        ]
        return sorted(found, key=lambda each: -each.rating)

    def _given_strengths(self, cross: Floats, own: Floats) -> tuple[Floats, Floats]:
        """Of quantities with this prior: their weights on the strengths, and the covariance that those leave open."""
        weights = cross @ self.precision
        return weights, own - weights @ cross.T


def factors_of(dataset: Dataset, *, style: bool = True, baseline: str | None = None) -> Factors:
    voted = [dataset.variants[each] for each in dataset.votes.variants]
    if not any(map(dataset.factors.get, voted)):
        return Factors({}, [], [])
    board, fit = board_of(dataset, style=style).standings, _GridFit.of(dataset, style=style)
    design, departures = fit.comparisons.design, fit.departures()
    warnings = list(board.warnings)
    if outside := [name for name in voted if not dataset.factors.get(name)]:
        warnings.append(f"Without factors, so part of no level: {listed(outside)}.")
    if departures:
        named = listed([f"{each.variant} ({each.points:+.0f})" for each in departures])
        warnings.append(f"Not the sum of its parts, so read the levels as averages: {named}.")

    def standings(place: int, factor: str) -> Standings:
        levels = fit.of_levels(factor)
        a, b = (fit.grid.cells[side[~dataset.votes.automatic], place] for side in (design.a, design.b))
        votes = np.bincount(np.concatenate([a, b[a != b]]) + 1, minlength=len(levels.variants) + 1)[1:]
        rows = rows_of(levels, votes.astype(np.float64), None)
        return structs.replace(board, by=factor, standings=rows, unrated=[], warnings=warnings)

    by_factor = {factor: standings(place, factor) for place, factor in enumerate(fit.grid.levels)}
    found = Factors(by_factor, departures, fit.untried(baseline))
    unclear = [factor for factor, levels in by_factor.items() if len(contenders(levels)) > 1]
    if not (unclear and board.style):
        return found
    raw = factors_of(dataset, style=False).standings
    leaders = {factor: first[0] for factor in unclear if len(first := contenders(raw[factor])) == 1}
    return structs.replace(found, raw_leaders=leaders)


def of_factor(factors: Factors, factor: str) -> Standings:
    if not (found := factors.standings):
        raise InvalidInput("No variant with votes has a factor. Give the outputs columns such as factor.model.")
    check_known("factor", factor.lower(), list(found))
    levels, note = found[factor.lower()], raw_lead(factors, factor.lower())
    return structs.replace(levels, warnings=[*levels.warnings, note]) if note else levels
