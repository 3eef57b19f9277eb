"""Sharpen an estimate from votes with predictions that may be wrong (Angelopoulos, Duchi and Zrnic, 2023).

The predictions tell how lucky the voted pairs were, compared with all the pairs that could have been dealt.
That luck has a mean of zero whatever the predictions are, so taking it off adds no bias. How much is taken off
is tuned on the votes: nothing, where the predictions explain nothing.
"""

from typing import NamedTuple

import numpy as np

from arena.model.arrays import Floats

_FEWEST_PROMPTS = 10
_CAUTION = 10  # Tuning on few prompts finds gains that are not there. With this many, half are believed.


class Correction(NamedTuple):
    shift: float
    saved_variance: float


def correction(influence: Floats, luck: Floats, voted_prompts: int) -> Correction:
    """For each prompt: how its votes moved the estimate, and how much of that the predictions put down to luck."""
    if voted_prompts < _FEWEST_PROMPTS or not luck.any():
        return Correction(0.0, 0.0)
    belief = voted_prompts / (voted_prompts + _CAUTION)
    weight = belief * float(np.clip(influence @ luck / (luck @ luck), 0, 1))
    before, after = influence @ influence, ((influence - weight * luck) ** 2).sum()
    saved = before - after * (1 + 2 / voted_prompts)  # The weight was fitted to these same prompts.
    return Correction(-weight * float(luck.sum()), belief * max(float(saved), 0.0))
