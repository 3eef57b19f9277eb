"""Which needles hold which hashes, for looking up millions a second."""

from collections.abc import Sequence

import numpy as np

from arena.base.arrays import Ints
from arena.media.text.shingles import Hashes, joined

_SLOTS_EACH = 32
_MOST_BITS = 26


class Index:
    def __init__(self, sets: Sequence[Hashes]) -> None:
        hashes = joined(sets)
        order = np.argsort(hashes, kind="stable")
        self.sizes = np.array([len(each) for each in sets], np.int64)
        self.holders = np.repeat(np.arange(len(sets)), self.sizes)[order]  # By entry.
        self._hashes, self._first, self._counts = np.unique(hashes[order], return_index=True, return_counts=True)
        # One look at this table rules out nearly every hash, far faster than a binary search.
        bits = min((_SLOTS_EACH * (len(hashes) + 1)).bit_length(), _MOST_BITS)
        self._shift = np.uint64(64 - bits)
        self._taken = np.zeros(1 << bits, dtype=bool)
        self._taken[hashes >> self._shift] = True

    def find(self, hashes: Hashes) -> tuple[Ints, Ints]:
        """Every match: its place among `hashes`, and its entry here."""
        places = np.flatnonzero(self._taken.take((hashes >> self._shift).view(np.int64)))
        places = places[np.argsort(hashes[places])]  # A search for sorted values stays in the cache.
        found = np.minimum(np.searchsorted(self._hashes, hashes[places]), len(self._hashes) - 1)
        counts = np.where(self._hashes[found] == hashes[places], self._counts[found], 0)
        entries = np.repeat(self._first[found] - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        return np.repeat(places, counts), entries
