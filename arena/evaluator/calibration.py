"""How far a predicted difference between two variants may miss, in log-odds.

A few variants cannot measure that. So it starts from what public sets show (`benchmarks/evaluator/small_team.py`),
and an arena's own errors on variants that the evaluator had not seen take over as they come.
"""

from collections.abc import Sequence

import numpy as np

from arena.base.arrays import Floats
from arena.media.medium import Medium
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS

_DEVIATIONS = 1.9  # In half the width of a predicted interval.
_UNSEEN = 0.45  # What voters see and no feature does.
_POSTERIOR = 1.6  # The posterior is too sure of a variant that is unlike the voted ones.
_TIES = 1.5  # Where most votes are ties, all differences are small.
_PUBLIC_ERRORS = 8  # The start weighs as much as this many of an arena's own.
_SHRINKAGE = 0.6


def stretch(voted_variants: int) -> float:
    """A model that has seen few variants puts new ones too close to them."""
    return 1 + _SHRINKAGE / voted_variants


def deviation(draws: Floats) -> float:
    """Of a difference that moves so in these draws from the posterior, before the arena's own `error_scale`."""
    return float(np.hypot(_UNSEEN, _POSTERIOR * np.sqrt(np.mean(draws**2))))


def first_error_scale(medium: Medium, shares: Floats) -> float:
    """`shares` are side A's of each vote."""
    decided = ((shares != 0.5).sum() + 1) / (len(shares) + 1)
    return float(medium.prediction_error * decided**_TIES)


def error_scale(first: float, own_errors: Sequence[float]) -> float:
    """Each error is in the deviations that were expected of it."""
    return first * float(np.sqrt((_PUBLIC_ERRORS + np.square(own_errors).sum()) / (_PUBLIC_ERRORS + len(own_errors))))


def half_width(scale: float, deviation: float) -> float:
    """Of a predicted interval, in points."""
    return _DEVIATIONS * POINTS_PER_LOG_ODDS * scale * deviation
