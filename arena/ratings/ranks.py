"""Rank ranges that all hold together, 95% of the time."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from arena.base.arrays import Bools, Floats, Ints
from arena.ratings.bradley_terry import Design
from arena.ratings.intervals import ERROR_RATE, Uncertainty


def islands(design: Design) -> Ints:
    """A label for each variant. Two share it when a chain of votes links them."""
    met = design.table(np.ones(len(design.a))) > 0
    return connected_components(met, directed=False)[1].astype(np.int64)


def rank_ranges(strengths: Floats, uncertainty: Uncertainty, island: Ints) -> tuple[Ints, Ints]:
    """The best and worst rank of each variant, given who is surely above and below it."""
    size = len(strengths)
    first, second = np.nonzero(np.triu(island[:, None] == island, k=1))
    lead = strengths[first] - strengths[second]
    sure = _holm(uncertainty.between(first, second).p_value(lead))
    above, below = np.where(lead > 0, first, second)[sure], np.where(lead > 0, second, first)[sure]
    return 1 + np.bincount(below, minlength=size), size - np.bincount(above, minlength=size)


def _holm(p_values: Floats) -> Bools:
    """Which tests reject, allowing for how many were made (Holm, 1979)."""
    order = np.argsort(p_values)
    rejected = np.empty(len(order), dtype=bool)
    rejected[order] = np.logical_and.accumulate(p_values[order] * np.arange(len(order), 0, -1) < ERROR_RATE)
    return rejected
