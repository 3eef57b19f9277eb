"""How far an answer overlaps with its reference, and with its sources: the prompt and any retrieved passages."""

import re
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np

from arena.media.features import Task
from arena.media.text.plain import plain
from arena.media.text.shingles import Hashes, among, distinct, shingles

# Scripts without spaces have a word for each character.
WORD = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|\w")
_MAX_SOURCE_CHARACTERS = 100_000
_STEM = 6  # Letters. Most forms of a word are then one.


class Overlap:
    """Precision and recall are of runs of two to five characters, as in chrF (Popović, 2015)."""

    def __init__(self, lower: str, sentences: list[list[str]], task: Task) -> None:
        self._words = list(chain(*sentences))
        self._sentences = [stems for sentence in sentences if (stems := content_stems(sentence))]
        self._source_stems, self._source_pairs = _sources(task.prompt, task.contexts)
        self._reference_words, reference_grams = _reference(task.reference)
        self.precision = self.recall = 0.0
        if task.reference:
            grams = _grams(lower)
            shared = int(among(grams, reference_grams).sum())
            self.precision, self.recall = shared / max(len(grams), 1), shared / max(len(reference_grams), 1)

    def f_score(self) -> float:
        return 2 * self.precision * self.recall / max(self.precision + self.recall, 1e-9)

    def word_recall(self) -> float:
        wanted = set(self._reference_words)
        return len(wanted.intersection(self._words)) / max(len(wanted), 1)

    def contains_reference(self) -> bool:
        return bool(self._reference_words) and f" {' '.join(self._reference_words)} " in f" {' '.join(self._words)} "

    def unsupported(self) -> int:
        return len(set(chain(*self._sentences)) - self._source_stems)

    def supported_words(self) -> float:
        return self._support(set(chain(*self._sentences)))

    def supported_pairs(self) -> float:
        pairs = set(pairwise(self._words))
        return len(pairs & self._source_pairs) / (len(pairs) + 1)

    def weakest_sentence(self) -> float:
        return min(map(self._support, self._sentences), default=self._support(set()))

    def _support(self, stems: set[str]) -> float:
        return (len(stems & self._source_stems) + 1) / (len(stems) + 2)


def content_stems(words: list[str]) -> set[str]:
    return {word[:_STEM] for word in words if len(word) > 3 or not word.isascii() or word.isdigit()}


def _grams(lower: str) -> Hashes:
    codes = np.frombuffer(lower.replace(" ", "").encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    return distinct(np.concatenate([shingles(codes, size) for size in range(2, 6)]))


@lru_cache(maxsize=4)
def _reference(reference: str) -> tuple[list[str], Hashes]:
    lower = plain(reference).lower()
    return WORD.findall(lower), _grams(lower)


@lru_cache(maxsize=4)
def _sources(prompt: str, contexts: tuple[str, ...]) -> tuple[set[str], set[tuple[str, str]]]:
    words = WORD.findall(" ".join((*contexts, prompt))[-_MAX_SOURCE_CHARACTERS:].lower())
    return content_stems(words), set(pairwise(words))
