"""Weights under which no voter has more than a given share of the say.

The busiest voters are levelled down to one ceiling, the highest that meets the cap. Everyone below it keeps
their votes whole, and the votes of one voter all weigh the same.
"""

from typing import NamedTuple

import numpy as np

from arena.arenas.dataset import NONE
from arena.base.arrays import Bools, Floats, Ints


class Capping(NamedTuple):
    cap: float
    weight: Floats  # For each vote.
    capped: int  # How many voters are held back.
    reached: bool  # False where even equal voters each have more than the cap.


def capping_of(voter: Ints, automatic: Bools, cap: float) -> Capping | None:
    """None where nobody is held back. A vote with no voter is taken for someone's only one."""
    named = (voter != NONE) & ~automatic
    _, place, counts = np.unique(voter[named], return_inverse=True, return_counts=True)
    nameless = int((~named & ~automatic).sum())
    everyone = np.concatenate([counts, np.ones(nameless, np.int64)])
    if not len(counts) or (ceiling := _ceiling(everyone, cap)) >= counts.max():
        return None

    weight = np.ones(len(voter))
    weight[named] = np.minimum(ceiling / counts, 1)[place]
    weight[automatic] = weight[~automatic].mean()  # So that automatic ties keep their share.
    # The weights sum to what the votes are worth (Kish, 1965), which keeps the prior as weak as it should be.
    weight *= weight.sum() / (weight @ weight)
    return Capping(cap, weight, int((counts > ceiling).sum()), cap * len(everyone) >= 1 - 1e-9)


def _ceiling(counts: Ints, cap: float) -> float:
    """With the k busiest at the ceiling, ceiling = cap · (k · ceiling + the others' votes). The lowest k binds."""
    busiest_first = np.sort(counts)[::-1]
    levelled = np.arange(len(counts))
    levelled = levelled[levelled * cap < 1]
    others = counts.sum() - (np.cumsum(busiest_first) - busiest_first)[levelled]
    ceilings = cap * others / (1 - levelled * cap)
    return max(float(ceilings.min()), float(counts.min())) * (1 + 1e-12)  # Rounding must not cap one who is at it.
