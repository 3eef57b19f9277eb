"""Paraphrases, by retrieve and rerank. Embedding a corpus would take days, so each needle keeps the few passages
that share most of its keywords, and only those are embedded."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from arena.audit.scan.needles import Index, Needle, Window, field_numbers, sentence_bounds
from arena.audit.scan.structs import Hit
from arena.base.arrays import Floats, Ints
from arena.media.text.shingles import Hashes, Words, among, distinct, recurring, shingles

Embed = Callable[[Sequence[str]], NDArray[np.float32]]

_KEYWORD_LETTERS = 4
_COMMON_SHARE, _COMMON_USES = 0.02, 8  # A word in more needles than both is no keyword.
_OPENING_WORDS = 200  # A sentence model reads no further.
_FAR = 2 * _OPENING_WORDS
_MAX_PASSAGE = 2000
_MIN_KEYWORDS, _MIN_KEYWORD_SHARE = 2, 0.25
_SHORTLIST = 4
_MIN_COSINE = 0.85


class _Candidate(NamedTuple):
    overlap: float
    text: str
    hit: Hit


class Paraphrases:
    def __init__(self, needles: Sequence[Needle], embed: Embed) -> None:
        self._needles, self._embed = needles, embed
        words = [_keywords(needle) for needle in needles]
        common = recurring(words, max(_COMMON_USES, _COMMON_SHARE * len(needles)))
        self._index = Index([own[~among(own, common)] for own in words])
        self._lengths = np.array([min(needle.own.sum(), _OPENING_WORDS) for needle in needles])
        self._reach = self._lengths * 3 // 2  # A paraphrase may be wordier.
        self._keywords_needed = np.maximum(_MIN_KEYWORDS, _MIN_KEYWORD_SHARE * self._index.sizes)
        self._shortlists: list[list[_Candidate]] = [[] for _ in needles]
        self._overlap_needed = np.zeros(len(needles))

    def read(self, window: Window) -> None:
        first, end, needles, overlap = self._candidates(window.words)
        promising = np.flatnonzero(overlap > self._overlap_needed[needles])
        for each in promising[np.argsort(-overlap[promising], kind="stable")].tolist():
            if overlap[each] > self._overlap_needed[needles[each]]:
                self._shortlist(needles[each], overlap[each], window, first[each], end[each])

    def hits(self, *, apart_from: Collection[int]) -> list[Hit]:
        """The closest paraphrase of each needle that has one."""
        wanted = [number for number, shortlist in enumerate(self._shortlists) if shortlist and number not in apart_from]
        needles = self._embed([_own_text(self._needles[number]) for number in wanted])
        texts = sorted({candidate.text for number in wanted for candidate in self._shortlists[number]})
        vectors = dict(zip(texts, self._embed(texts), strict=True))
        hits = []
        for number, needle in zip(wanted, needles, strict=True):
            cosines = [float(vectors[candidate.text] @ needle) for candidate in self._shortlists[number]]
            if max(cosines) >= _MIN_COSINE:
                closest = self._shortlists[number][int(np.argmax(cosines))]
                hits.append(replace(closest.hit, share=round(min(max(cosines), 1.0), 3)))
        return hits

    def _candidates(self, words: Words) -> tuple[Ints, Ints, Ints, Floats]:
        """Passages of whole sentences, by their first word and their end, each with a needle and their overlap."""
        needles, first, last, keywords = self._keyword_clusters(words)
        bounds = sentence_bounds(words)
        first, end = bounds[np.searchsorted(bounds, first, "right") - 1], bounds[np.searchsorted(bounds, last, "right")]
        fit = np.minimum(end - first, self._lengths[needles]) / np.maximum(end - first, self._lengths[needles])
        return first, end, needles, keywords / self._index.sizes[needles] * np.sqrt(fit)

    def _keyword_clusters(self, words: Words) -> tuple[Ints, Ints, Ints, Ints]:
        """Where enough of a needle's keywords stand together: the needle, the first and last of them, and how many."""
        places, entries = self._index.find(shingles(words.hashes, 1))
        # On this scale a reach crosses neither into the next field, nor into the next entry or needle.
        marks = places + _FAR * field_numbers(words)[places]
        scale = int(marks.max(initial=0)) + _FAR
        order = np.argsort(entries * scale + marks)
        places, entries, marks = places[order], entries[order], marks[order]
        needles = self._index.holders[entries]
        is_new = np.diff(entries * scale + marks, prepend=-_FAR) > self._reach[needles]
        places, needles, marks = places[is_new], needles[is_new], (needles * scale + marks)[is_new]
        order = np.argsort(marks)
        places, needles, marks = places[order], needles[order], marks[order]
        ends = np.searchsorted(marks, marks + self._reach[needles], "right")
        keywords = ends - np.arange(len(ends))
        enough = keywords >= self._keywords_needed[needles]
        return needles[enough], places[enough], places[ends[enough] - 1], keywords[enough]

    def _shortlist(self, number: int, overlap: float, window: Window, first: int, end: int) -> None:
        words, shortlist = window.words, self._shortlists[number]
        text = words.text[words.starts[first] : words.ends[end - 1] + 1][:_MAX_PASSAGE]
        if all(candidate.text != text for candidate in shortlist):
            hit = self._needles[number].hit("paraphrase", 0, window, first, end - 1)
            shortlist.append(_Candidate(overlap, text, hit))
            shortlist.sort(key=lambda candidate: -candidate.overlap)
            del shortlist[_SHORTLIST:]
            if len(shortlist) == _SHORTLIST:
                self._overlap_needed[number] = shortlist[-1].overlap


def _keywords(needle: Needle) -> Hashes:
    """None where only a verbatim copy counts."""
    words = needle.words
    chosen = needle.own & (np.cumsum(needle.own) <= _OPENING_WORDS) & (words.ends - words.starts >= _KEYWORD_LETTERS)
    return distinct(shingles(words.hashes[chosen & (not needle.verbatim_only)], 1))


def _own_text(needle: Needle) -> str:
    """Without a template at either end, which would make any other prompt of its kind look alike."""
    own = np.flatnonzero(needle.own)
    return needle.words.text[needle.words.starts[own[0]] : needle.words.ends[own[-1]] + 1]
