"""Verbatim and lightly reworded copies, by seed and extend: where a needle's seeds gather, its words are counted."""

from collections.abc import Sequence

import numpy as np

from arena.audit.scan.needles import SEED_WORDS, Index, Needle
from arena.audit.scan.passages import Window
from arena.audit.scan.structs import Hit
from arena.media.text.shingles import Hashes, shingles

_LONGEST_GAP = 50  # In words, between two seeds of one copy.
_MIN_SEEDS = 0.35  # Of a needle's, less those that one change spoils, before its words are counted.
_MIN_SHARE = 0.8
_LONG_STRETCH = 100  # So many of a needle's words together are a copy of a part of it, however long the rest.


class Copies:
    """Keeps each needle's closest copy. A place with fewer seeds than that one is not looked at."""

    def __init__(self, needles: Sequence[Needle]) -> None:
        self._needles = needles
        self._index = Index([needle.seeds for needle in needles])
        stretch = [_LONG_STRETCH / needle.stride for needle in needles]
        self._seeds_needed = np.clip(np.ceil(_MIN_SEEDS * (self._index.sizes - SEED_WORDS)), 1, stretch)
        self.hits: dict[int, Hit] = {}  # By needle.

    def read(self, window: Window) -> None:
        places, entries = self._index.find(shingles(window.words.hashes, SEED_WORDS))
        needles = self._index.holders[entries]
        enough = np.bincount(needles, minlength=len(self._needles)) >= self._seeds_needed
        kept = np.flatnonzero(enough[needles])
        kept = kept[np.argsort(needles[kept] * len(window.words.hashes) + places[kept])]
        places, entries, needles = places[kept], entries[kept], needles[kept]
        apart = (np.diff(needles, prepend=-1) != 0) | (np.diff(places, prepend=0) > _LONGEST_GAP)
        starts = np.flatnonzero(apart)
        ends = np.append(starts, len(places))[1:]
        promising = ends - starts >= self._seeds_needed[needles[starts]]
        for start, end in zip(starts[promising].tolist(), ends[promising].tolist(), strict=True):
            number, seeds = int(needles[start]), len(set(entries[start:end].tolist()))
            if seeds >= self._seeds_needed[number]:
                self._extend(number, seeds, window, int(places[start]), int(places[end - 1]) + SEED_WORDS - 1)

    def _extend(self, number: int, seeds: int, window: Window, first: int, last: int) -> None:
        needle = self._needles[number]
        size = len(needle.words.hashes)
        # The copy may run past its seeds, by as much as they leave of the needle.
        slack = size if needle.verbatim_only else min(max(size - (last - first), 0), _LONGEST_GAP) + SEED_WORDS
        around = window.words.hashes[max(first - slack, 0) : last + 1 + slack]
        share = _share_found(needle, around)
        if share == 1 and seeds == len(needle.seeds):
            self.hits[number] = needle.hit("verbatim", 1.0, window, first, last)
            self._seeds_needed[number] = np.inf
        elif share >= _MIN_SHARE or (share and seeds * needle.stride >= _LONG_STRETCH):
            if number not in self.hits or share >= self.hits[number].share:
                self.hits[number] = needle.hit("reworded", share, window, first, last)
            self._seeds_needed[number] = min(seeds + 1, len(needle.seeds))


def _share_found(needle: Needle, text: Hashes) -> float:
    """A word is found if a neighbour, or the next but one, stands at the right distance from it."""
    if needle.verbatim_only:
        return float(needle.words.hashes.tobytes() in text.tobytes())
    words, around, found = needle.words.hashes.tolist(), text.tolist(), set[int]()
    for distance in (1, 2):
        pairs = set(zip(around, around[distance:], strict=False))
        places = [place for place, pair in enumerate(zip(words, words[distance:], strict=False)) if pair in pairs]
        found.update(places, [place + distance for place in places])
    return float(needle.own[list(found)].sum() / needle.own.sum())
