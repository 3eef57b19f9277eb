"""For the audit: which texts are nearly the same, and the phrases and formats that a voter could notice."""

import re
from functools import cached_property

import numpy as np

from arena.base.arrays import Bools, Ints, rows_by_label
from arena.media.inspection import VOTERS_KNOW, Inspection, Markers, majority, numbers_of
from arena.media.text.shingles import (
    MIN_PHRASES,
    PHRASE_WORDS,
    Hashes,
    among,
    distinct,
    incidence,
    joined,
    least_overlap,
    one_line,
    phrases_in_order,
    phrases_of,
    recurring,
    words_of,
)
from arena.media.text.style import TERMS

_MAX_CHARACTERS = 4000
_STOCK_SHARE = 0.25  # A phrase that a variant uses on so many prompts is wrapping, not answer.
_STYLES = {"headers": "its headers", "lists": "its lists", "bold": "its bold text", "emoji": "its emoji"}
_FORMATS = {
    "its code blocks": re.compile("```"),
    "its tables": re.compile(r"\|[ :]*---"),
    "its typeset formulas": re.compile(r"\\[(\[]|\\boxed"),
    "its curly quotes": re.compile("[‘’“”]"),
    "its long dashes": re.compile("—"),
    "its spaces before punctuation": re.compile(r" [,.](?: |\Z)"),
    "its stray tokens or tags": re.compile(r"</s>|<\|\w+\|>|\[/INST\]|<(?:unk|pad|eos|end_of_turn)>"),
    "its lack of capital letters": re.compile(r"\A\s*[a-z][^A-Z]{40,}+\Z"),
    "its lack of small letters": re.compile(r"\A\s*[A-Z][^a-z]{40,}+\Z"),
}
_FORMAT_NAMES = [*_STYLES.values(), *_FORMATS]


class TextInspection(Inspection):
    @cached_property
    def texts(self) -> list[str]:
        half = _MAX_CHARACTERS // 2
        return [text if len(text) <= _MAX_CHARACTERS else f"{text[:half]}\n{text[-half:]}" for text in self.answers]

    def alike(self, rows: Ints, likeness: float) -> Bools:
        """Overlap is a share of the longer text, so that a common opening is not enough."""
        shared = _shared([self._phrases[row] for row in rows])
        alike: Bools = shared >= least_overlap(likeness) * np.maximum.outer(shared.diagonal(), shared.diagonal())
        return alike

    def could_differ(self, row: int) -> bool:
        return len(self._phrases[row]) >= MIN_PHRASES

    def copies(self, rows: Ints, likeness: float) -> tuple[Bools, Bools]:
        """Overlap is a share of the shorter text, so that a preamble hides nothing."""
        families = rows_by_label(self.family[rows]).values()
        said = [distinct(joined([self._phrases[row] for row in rows[members]])) for members in families]
        obvious = recurring(said, majority(len(said)))
        own = []
        for row in rows.tolist():
            phrases = self._phrases[row]
            own.append(phrases[~among(phrases, obvious) & ~among(phrases, self._stock_phrases[row])])
        shared = _shared(own)
        smaller = np.minimum.outer(shared.diagonal(), shared.diagonal())
        telling = smaller >= MIN_PHRASES
        return telling, telling & (shared >= least_overlap(likeness) * smaller)

    def markers(self) -> list[Markers]:
        styles = self.style[:, [TERMS.index(term) for term in _STYLES]] > 0
        formats = [[pattern.search(text) is not None for pattern in _FORMATS.values()] for text in self.texts]
        strip = f"{VOTERS_KNOW} Strip the phrase from its outputs, or give every variant the same instructions."
        align = f"{VOTERS_KNOW} Ask every variant for the same format, and read the standings with style control."
        return [
            Markers("phrase", self._phrases, lambda _: "a stock phrase", strip, _from_phrase),
            Markers("format", numbers_of(np.hstack([styles, formats])), _FORMAT_NAMES.__getitem__, align),
        ]

    @cached_property
    def _phrases(self) -> list[Hashes]:
        return [phrases_of(text) for text in self.texts]

    @cached_property
    def _stock_phrases(self) -> dict[int, Hashes]:
        """For each first sample, those of its variant."""
        stock: dict[int, Hashes] = {}
        for rows in self.answered.values():
            found = recurring([self._phrases[row] for row in rows], max(_STOCK_SHARE * len(rows), 3))
            stock |= dict.fromkeys(rows.tolist(), found)
        return stock


def _shared(phrases: list[Hashes]) -> Ints:
    table = incidence(phrases)
    return np.asarray((table @ table.T).toarray())


def _from_phrase(phrase: int, text: str) -> str:
    words = words_of(text)
    last_word = int(np.argmax(phrases_in_order(words.hashes) == np.uint64(phrase)))
    before = words.ends[: max(last_word - PHRASE_WORDS + 1, 0)]
    return one_line(words.text[before[-1] :].lstrip(".,;:!?") if len(before) else text)
