"""The winner's curse: the best of many noisy ratings is likely to be a lucky one."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from arena.audit.stats.departures import Measured
from arena.base.arrays import Floats


class Shrunk(NamedTuple):
    value: Floats
    luck: Floats  # The share of each one's distance from the others that is put down to luck.


def shrunk(ratings: Measured) -> Shrunk:
    """Empirical Bayes: each rating is drawn to the common mean as far as noise explains their spread.

    A posterior mean needs no further allowance for having been picked as the best (Efron, 2011). The true spread
    is estimated as by DerSimonian and Laird (1986).
    """
    precision = 1 / ratings.variance
    misfit = precision @ (ratings.value - np.average(ratings.value, weights=precision)) ** 2
    scale = precision.sum() - precision @ precision / precision.sum()
    spread = max((misfit - (len(precision) - 1)) / scale, 0)
    mean = np.average(ratings.value, weights=1 / (ratings.variance + spread))
    luck = ratings.variance / (ratings.variance + spread)
    return Shrunk(ratings.value - luck * (ratings.value - mean), luck)


def best_of(tries: int) -> float:
    """The expected largest of so many standard normal draws (Blom, 1958)."""
    return float(ndtri((tries - 0.375) / (tries + 0.25)))
