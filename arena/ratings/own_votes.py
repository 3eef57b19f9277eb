"""A figure that moved with one vote would tell its voter what they had voted on, so their votes come in batches."""

import math

import numpy as np

from arena.base.arrays import Floats, Ints

BATCH_SIZE = 10


def last_batch_at(pair: Ints, cast_at: Floats, undone_at: Floats) -> float:
    """When one voter completed their last batch. `undone_at` is infinite for a vote that stands.

    Only standing votes on pairs that were in no earlier batch fill one. Undoing and voting again can therefore
    neither shrink a batch nor take one back.
    """
    times = np.append(cast_at, undone_at)
    order = np.argsort(times, kind="stable")[: np.isfinite(times).sum()]
    released: set[int] = set()
    waiting: set[int] = set()
    completed_at = -math.inf
    for event, voted_on in zip(order.tolist(), np.tile(pair, 2)[order].tolist(), strict=True):
        if event >= len(pair):
            waiting.discard(voted_on)
        elif voted_on not in released:
            waiting.add(voted_on)
        if len(waiting) == BATCH_SIZE:
            released |= waiting
            waiting, completed_at = set(), float(times[event])
    return completed_at
