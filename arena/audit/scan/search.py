"""One search for an arena's secrets, through any number of streams of text.

Verbatim and lightly reworded copies are found by seed and extend: where a needle's seeds gather, its words are counted.
"""

from collections.abc import Iterable, Sequence
from typing import get_args

import numpy as np

from arena.audit.scan.needles import SEED_WORDS, Index, Needle, Window, needles_of, windows
from arena.audit.scan.paraphrases import Embed, Paraphrases
from arena.audit.scan.structs import MAX_NAME_LENGTH, Hit, Match, Secrets
from arena.media.text.shingles import Hashes, shingles

_MAX_GAP = 50  # In words, between two seeds of one copy.
_MIN_SEEDS = 0.35  # Of a needle's, less those that one change spoils, before its words are counted.
_MIN_SHARE = 0.8
_LONG_STRETCH = 100  # So many of a needle's words together are a copy of a part of it, however long the rest.
_MIN_OVERLAP = 2000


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
        apart = (np.diff(needles, prepend=-1) != 0) | (np.diff(places, prepend=0) > _MAX_GAP)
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
        slack = size if needle.verbatim_only else min(max(size - (last - first), 0), _MAX_GAP) + SEED_WORDS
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


class Search:
    """Its memory depends on the secrets, and not on how much it reads."""

    def __init__(self, secrets: Secrets, embed: Embed | None = None) -> None:
        needles = needles_of(secrets.prompts)
        with_text = {needle.prompt_id for needle in needles if needle.part == "prompt"}
        self.prompts = len({needle.prompt_id for needle in needles})
        self.too_short = [secret.prompt_id for secret in secrets.prompts if secret.prompt_id not in with_text]
        canary = secrets.canary.strip()
        self._canary_spellings = {canary, canary.lower(), canary.upper()} - {""}
        self._canaries: dict[str, Hit] = {}  # By file.
        self._copies = Copies(needles)
        self._paraphrases = Paraphrases(needles, embed) if embed and needles else None
        # A copy may be longer than its original, by its rewording and its white space.
        self._overlap = _MIN_OVERLAP + 2 * max((len(needle.words.text) for needle in needles), default=0)

    def read(self, file: str, blocks: Iterable[str]) -> None:
        for window in windows(file, blocks, self._overlap):
            self._look_for_canary(window)
            self._copies.read(window)
            if self._paraphrases:
                self._paraphrases.read(window)

    def hits(self) -> list[Hit]:
        """The surest first."""
        copies = self._copies.hits
        paraphrases = self._paraphrases.hits(apart_from=copies) if self._paraphrases else []
        hits = [*self._canaries.values(), *copies.values(), *paraphrases]
        return sorted(hits, key=lambda hit: (get_args(Match).index(hit.match), -hit.share, hit.file, hit.line))

    def _look_for_canary(self, window: Window) -> None:
        found = [offset for offset in map(window.words.text.find, self._canary_spellings) if offset >= 0]
        if found and window.file not in self._canaries:
            self._canaries[window.file] = Hit(
                prompt_id=None,
                part="canary",
                match="canary",
                share=1.0,
                file=window.file[-MAX_NAME_LENGTH:],
                line=window.line_at(min(found)),
                excerpt="",
            )
