"""Many small regressions at once, with errors clustered by prompt."""

import numpy as np

from arena.audit.stats.departures import Measured
from arena.base.arrays import Floats, Ints

_TINY = 1e-12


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
