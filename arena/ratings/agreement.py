"""Krippendorff's alpha for nominal answers, and plain agreement, with intervals over prompts."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from arena.base.arrays import Floats, Ints
from arena.ratings.intervals import ERROR_RATE, Z_95

Interval = tuple[float, float, float]  # The estimate, and its low and high ends.


class Concord(NamedTuple):
    plain: Interval
    alpha: Interval | None  # None where every answer is the same, so that chance would agree as well.


def concord(answers: Floats, prompt: Ints) -> Concord:
    """`answers` counts how many voters gave each answer, in a row for each unit. Each has two voters or more.

    A unit weighs as much as it has voters, in both measures. The intervals are a jackknife over the prompts, of
    which there must be two. It collapses where all agree, so Wilson's interval over the units is a floor.
    """
    voters = answers.sum(axis=1)
    agreeing = (answers * (answers - 1)).sum(axis=1) / (voters - 1)
    place = np.unique(prompt, return_inverse=True)[1]
    by_prompt = np.column_stack([np.bincount(place, column) for column in (agreeing, *answers.T)])
    total = by_prompt.sum(axis=0)
    plain, by_chance = _disagreements(np.vstack([total, total - by_prompt]))  # All, then without each prompt.

    floor = wilson(float(plain[0]), len(answers))
    agreement = _agreement(plain, floor, lowest=0)
    if by_chance[0] == 0:
        return Concord(agreement, None)
    relative = np.divide(plain, by_chance, out=np.ones_like(plain), where=by_chance > 0)
    return Concord(agreement, _agreement(relative, floor / by_chance[0], lowest=-1))


def _disagreements(sums: Floats) -> tuple[Floats, Floats]:
    """The observed one, and that which chance would give."""
    agreeing, counts = sums[:, 0], sums[:, 1:]
    values = counts.sum(axis=1)
    return 1 - agreeing / values, 1 - (counts * (counts - 1)).sum(axis=1) / (values * (values - 1))


def _agreement(disagreement: Floats, floor: Floats, lowest: float) -> Interval:
    whole, without = disagreement[0], disagreement[1:]
    freedom = len(without) - 1
    margin = -stdtrit(freedom, ERROR_RATE / 2) * np.sqrt(freedom * without.var())
    low, high = 1 - max(whole + margin, floor[1]), 1 - min(whole - margin, floor[0])
    return float(1 - whole), float(max(low, lowest)), float(min(high, 1))


def wilson(share: float, count: float, z: float = Z_95) -> Floats:
    """The two ends of his interval for a share (Wilson, 1927)."""
    pull = z**2 / count
    reach = np.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4)
    return np.array([(share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1)], np.float64)


def couples_of(pair: Ints, choice: Ints, voter: Ints) -> tuple[Floats, Floats]:
    """For each pair, the couples of its votes that agree, and all its couples, unless one voter cast both.

    Pairs are numbered from 0. A negative voter is nameless, and differs from every other.
    """
    voter = np.where(voter < 0, -1 - np.arange(len(voter)), voter)

    def sharing(*columns: Ints) -> Floats:
        groups, counts = np.unique(np.column_stack([pair, *columns]), axis=0, return_counts=True)
        return np.bincount(groups[:, 0], counts * (counts - 1)) / 2

    return sharing(choice) - sharing(choice, voter), sharing() - sharing(voter)
