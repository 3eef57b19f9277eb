"""A figure that moved with one vote would tell its voter what they had voted on, so their votes come in batches."""

import math
from typing import NamedTuple

import numpy as np

from arena.base.arrays import Floats, Ints

BATCH_SIZE = 10


class Batches(NamedTuple):
    completed: int
    completed_at: float  # Of the last.
    last: set[int]  # Its pairs.
    waiting: int


def batches_of(pair: Ints, cast_at: Floats, undone_at: Floats) -> Batches:
    """One voter's. `undone_at` is infinite for a vote that stands.

    Only standing votes on pairs that were in no earlier batch fill one. Undoing and voting again can therefore
    neither shrink a batch nor take one back.
    """
    times = np.append(cast_at, undone_at)
    order = np.argsort(times, kind="stable")[: np.isfinite(times).sum()]
    released: set[int] = set()
    waiting: set[int] = set()
    last: set[int] = set()
    completed_at = -math.inf
    for event, voted_on in zip(order.tolist(), np.tile(pair, 2)[order].tolist(), strict=True):
        if event >= len(pair):
            waiting.discard(voted_on)
        elif voted_on not in released:
            waiting.add(voted_on)
        if len(waiting) == BATCH_SIZE:
            released |= waiting
            last, waiting, completed_at = waiting, set(), float(times[event])
    return Batches(len(released) // BATCH_SIZE, completed_at, last, len(waiting))
