"""Verbatim and lightly reworded copies, by seed and extend: where a needle's seeds gather, its words are counted."""

from collections.abc import Sequence

import numpy as np

from arena.analysis.contamination.index import Index
from arena.analysis.contamination.needles import SEED_WORDS, Needle
from arena.content.passages import Window
from arena.content.shingles import Hashes, among, covered, shingles
from arena.model.scans import Hit

_LONGEST_GAP = 50  # In words, between two seeds of one copy.
_LEAST_SEEDS = 0.2  # Of a needle's, before its words are counted.
_LEAST_SHARE = 0.75
_LONG_STRETCH = 100  # So many of a needle's seeds together are a copy of a part of it, however long the rest.


class Copies:
    """Keeps each needle's closest copy. A place with fewer seeds than that one is not looked at."""

    def __init__(self, needles: Sequence[Needle]) -> None:
        self._needles = needles
        self._index = Index([needle.seeds for needle in needles])
        self._seeds_needed = np.clip(np.ceil(_LEAST_SEEDS * self._index.sizes), 1, _LONG_STRETCH)
        self.hits: dict[int, Hit] = {}  # By needle.

    def read(self, window: Window) -> None:
        places, entries = self._index.find(shingles(window.words.hashes, SEED_WORDS))
        order = np.argsort(self._index.holders[entries], kind="stable")
        places, entries = places[order], entries[order]
        needles = self._index.holders[entries]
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
        if seeds == len(needle.seeds) and (not needle.verbatim_only or _holds(around, needle.words.hashes)):
            self.hits[number] = needle.hit("verbatim", 1.0, window, first, last)
            self._seeds_needed[number] = np.inf
        elif not needle.verbatim_only:
            share = _share_found(needle, around)
            if share >= _LEAST_SHARE or seeds >= _LONG_STRETCH:
                self.hits[number] = needle.hit("reworded", share, window, first, last)
                self._seeds_needed[number] = seeds + 1


def _holds(text: Hashes, words: Hashes) -> bool:
    return words.tobytes() in text.tobytes()


def _share_found(needle: Needle, text: Hashes) -> float:
    """A word is found if it stands beside one of its neighbours."""
    found = among(shingles(needle.words.hashes, 2), np.sort(shingles(text, 2)))
    return float(covered(found, 2, len(needle.own))[needle.own].mean())
