"""Statistics that the checks share: departures between two sets of ratings, and slopes clustered by prompt."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtr, stdtrit

from arena.base.arrays import Bools, Floats, Ints
from arena.ratings.intervals import ERROR_RATE

_MAX_DEPARTURES = 12
_TINY = 1e-9


class Measured(NamedTuple):
    """Independent estimates, with the degrees of freedom behind each variance."""

    value: Floats
    variance: Floats
    freedom: Floats

    @classmethod
    def exact(cls, value: Floats) -> Self:
        return cls(value, np.zeros(len(value)), np.full(len(value), np.inf))

    def where(self, keep: Bools) -> Self:
        return type(self)(self.value[keep], self.variance[keep], self.freedom[keep])

    def margin(self) -> Floats:
        """Half the width of a 95% interval."""
        return np.asarray(-stdtrit(self.freedom, ERROR_RATE / 2) * np.sqrt(self.variance), np.float64)

    def p_above(self, bound: Floats | float = 0.0) -> Floats:
        """One-sided, against a true value of `bound` or less."""
        p_value: Floats = stdtr(self.freedom, (bound - self.value) / np.sqrt(self.variance + _TINY**2))
        return p_value

    def negated(self) -> Self:
        return type(self)(-self.value, self.variance, self.freedom)


class Departure(NamedTuple):
    position: int
    gap: float  # Observed, less what the line expects.
    margin: float
    p_value: float  # One-sided, in the gap's own direction.
    slope: float
    gaps: Floats  # Everyone's, from the same line.


def departures(
    reference: Measured, observed: Measured, *, slope_sd: float, level: float, least_scatter: float | None = None
) -> Iterator[Departure]:
    """Those with a p-value under `level`, clearest first. Each is set aside in turn, since it bends the others' line.

    `slope_sd` is the deviation of the slope's prior. Give `least_scatter` where what was observed has errors
    of unknown size. They are then taken to be at least that large, and as large as the others' gaps show.
    """
    inside = np.ones(len(observed.value), dtype=bool)
    while inside.sum() > max(1, len(inside) / 2, len(inside) - _MAX_DEPARTURES):
        gaps, slopes = _gaps(reference.where(inside), observed.where(inside), slope_sd, least_scatter)
        p_values = np.minimum(gaps.p_above(), gaps.negated().p_above())
        worst = int(np.lexsort((-gaps.value, np.log(p_values + 1e-300).round(6)))[0])
        if p_values[worst] >= level:
            return
        position = int(np.flatnonzero(inside)[worst])
        inside[position] = False
        everyone = observed.value - slopes[worst] * reference.value
        everyone -= everyone[inside].mean()
        gap, margin, p_value, slope = (float(each[worst]) for each in (gaps.value, gaps.margin(), p_values, slopes))
        yield Departure(position, gap, margin, p_value, slope, everyone)


def _gaps(x: Measured, y: Measured, slope_sd: float, least_scatter: float | None) -> tuple[Measured, Floats]:
    """Each variant's gap from the line through the others, and that line's slope. Row i leaves variant i out."""
    size = len(x.value)
    own, others = np.eye(size), 1 - np.eye(size)
    from_mean = own - others / (size - 1)
    centred_x, centred_y = (others * (each - (each - from_mean @ each)[:, None]) for each in (x.value, y.value))
    lever = from_mean @ x.value

    prior_precision = float(np.median(x.variance + y.variance)) / slope_sd**2 + _TINY
    precision = (centred_x**2).sum(axis=1) + prior_precision
    slope = ((centred_x * centred_y).sum(axis=1) + prior_precision) / precision
    squared_contrast = (from_mean - (lever / precision)[:, None] * centred_x) ** 2

    of_x, of_y = slope**2 * (squared_contrast @ x.variance), squared_contrast @ y.variance
    variance = of_x + of_y + (lever * slope_sd * prior_precision / precision) ** 2
    if least_scatter is not None:
        scatter = ((centred_y - slope[:, None] * centred_x) ** 2).sum(axis=1) / max(size - 3, 1)
        reach = squared_contrast.sum(axis=1)
        variance = np.maximum(variance + reach * least_scatter**2, reach * scatter)
    uncertain = (slope**2 * x.variance) ** 2 / x.freedom + y.variance**2 / y.freedom  # Satterthwaite (1946).
    freedom = np.minimum((slope**2 * x.variance + y.variance) ** 2 / (uncertain + _TINY**2), 1e6)
    return Measured(from_mean @ y.value - slope * lever, variance, np.maximum(freedom, 1)), slope


def slopes(group: Ints, size: int, prompt: Ints, x: Floats, y: Floats, noise: Floats | float) -> Measured:
    """For each of `size` groups, the slope of y on x through the origin. With x all ones, that is the mean of y.

    `noise` is the variance that each y would have if nothing were wrong. It is a floor under the clustered
    variance, which collapses just when a group is at its oddest: a voter who always answers the same has none.
    """
    weight = np.bincount(group, x * x, size) + _TINY
    slope = np.bincount(group, x * y, size) / weight
    prompts = int(prompt.max(initial=0)) + 1
    cells, cell = np.unique(group * prompts + prompt, return_inverse=True)

    def squared_by_prompt(values: Floats) -> Floats:
        return np.bincount(cells // prompts, np.bincount(cell, values, len(cells)) ** 2, size).astype(np.float64)

    effective = weight**2 / (squared_by_prompt(x * x) + _TINY)  # Kish (1965).
    freedom = np.maximum(effective - 1, 1)
    clustered = squared_by_prompt(x * (y - slope[group] * x)) * (1 + 1 / freedom)
    floor = np.bincount(group, x * x * noise, size) + _TINY
    variance = np.maximum(clustered, floor)
    # Only the clustered part is estimated from so few prompts (Satterthwaite, 1946).
    return Measured(slope, variance / weight**2, freedom * (variance / np.maximum(clustered, floor / 4)) ** 2)
