"""The Bradley-Terry model with style terms, fitted by Newton's method, and the Elo scale."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arena.base.arrays import Floats, Ints

# A normal prior with a deviation of 550 points, set against the summed likelihood. It keeps an
# undefeated variant finite, and moves one with a few hundred votes by a fraction of a point.
PRIOR_PRECISION = 0.1
_MAX_STEPS = 100
_LAST_STEP = 1e-3  # Convergence is quadratic: a step this small leaves an error near 1e-6.
POINTS_PER_LOG_ODDS = 400 / math.log(10)
CENTRE = 1000.0


@dataclass(frozen=True)
class Design:
    """Who met whom in each comparison, and how their styles differed (one row per term).

    `weight` is how much each counts in the likelihood. None is one each, and costs nothing.
    """

    variants: int
    a: Ints
    b: Ints
    style: Floats
    weight: Floats | None = None
    effect_deviations: Floats | float = 1.0  # Of the normal prior on each term's effect.
    strength_precision: Floats | None = None  # Of the prior on the strengths, where they are not independent.
    design_effect: Floats | float = 1.0  # How many such comparisons tell as much as an independent one.

    @classmethod
    def plain(cls, variants: int, a: Ints, b: Ints) -> "Design":
        return cls(variants, a, b, np.empty((0, len(a))))

    @property
    def parameters(self) -> int:
        return self.variants + len(self.style)

    @cached_property
    def prior_precision(self) -> Floats:
        of_effects = np.broadcast_to(self.effect_deviations, len(self.style)) ** -2.0
        precision = np.diag(np.append(np.full(self.variants, PRIOR_PRECISION), of_effects))
        if self.strength_precision is not None:
            precision[: self.variants, : self.variants] = self.strength_precision
        return precision

    @cached_property
    def _cell(self) -> Ints:
        return self.a * self.variants + self.b

    def weighed(self, values: Floats) -> Floats:
        return values if self.weight is None else values * self.weight

    def table(self, values: Floats) -> Floats:
        """Sums of `values` by (A, B)."""
        sums = np.bincount(self._cell, values, self.variants**2)
        return sums.astype(np.float64, copy=False).reshape(self.variants, self.variants)

    def wins(self, score: Floats) -> Floats:
        """How often each variant beat each other one, with a tie as half a win."""
        return self.table(score) + self.table(1 - score).T

    def log_odds(self, parameters: Floats) -> Floats:
        """X · parameters."""
        strengths, effects = parameters[: self.variants], parameters[self.variants :]
        log_odds: Floats = (strengths[:, None] - strengths).take(self._cell)
        if len(effects):
            log_odds += effects @ self.style
        return log_odds

    def win_chance(self, parameters: Floats) -> Floats:
        deficit = self.log_odds(-parameters)
        np.exp(np.minimum(deficit, 500, out=deficit), out=deficit)
        deficit += 1
        return np.reciprocal(deficit, out=deficit)

    def project(self, values: Floats) -> Floats:
        """Xᵀ · values, for the design matrix X that is never formed."""
        return np.concatenate([self._net(values), self.style @ values])

    def gram(self, weights: Floats) -> Floats:
        """Xᵀ · diag(weights) · X."""
        size = self.variants
        meetings = self.table(weights)
        meetings = meetings + meetings.T
        gram = np.empty((self.parameters, self.parameters))
        gram[:size, :size] = np.diag(meetings.sum(axis=1)) - meetings
        for row, term in enumerate(self.style, start=size):
            gram[row] = gram[:, row] = self.project(term * weights)
        return gram

    def _net(self, values: Floats) -> Floats:
        table = self.table(values)
        net: Floats = table.sum(axis=1) - table.sum(axis=0)
        return net


def fit_raw(design: Design, score: Floats) -> Floats:
    """Strengths with no style terms. They depend on the table of wins alone, so votes are summed first."""
    import choix  # It brings `scipy.stats`, which would add half to the start of every command.

    wins = design.table(design.weighed(score)) + design.table(design.weighed(1 - score)).T
    meetings = wins + wins.T
    a, b = np.nonzero(np.triu(meetings))
    start = choix.lsr_pairwise_dense(wins, alpha=PRIOR_PRECISION / design.variants)
    return _newton(Design.plain(design.variants, a, b), wins[a, b], meetings[a, b], start)


def fit_with_style(design: Design, score: Floats, raw_strengths: Floats) -> Floats:
    start = np.concatenate([raw_strengths, np.zeros(len(design.style))])
    return _newton(design, design.weighed(score), 1.0 if design.weight is None else design.weight, start)


def _newton(design: Design, wins: Floats, trials: Floats | float, parameters: Floats) -> Floats:
    def slope(at: Floats) -> tuple[Floats, Floats]:
        chance = design.win_chance(at)
        return design.project(wins - trials * chance) - design.prior_precision @ at, chance

    gradient, chance = slope(parameters)
    for _ in range(_MAX_STEPS):
        step = np.linalg.solve(design.gram(trials * chance * (1 - chance)) + design.prior_precision, gradient)
        if np.abs(step).max() < _LAST_STEP:
            return parameters + step
        # The gradient's norm always falls along a Newton step, and costs less than the likelihood.
        steepness = gradient @ gradient
        gradient, chance = slope(parameters + step)
        while gradient @ gradient > steepness:
            step /= 2
            gradient, chance = slope(parameters + step)
        parameters = parameters + step
    raise ArithmeticError("the Bradley-Terry fit did not converge")
