"""Windows that slide over a stream of text, the texts that are looked for in them, and an index of those.

A few words, or words that many prompts share, occur anywhere, and so are not looked for.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arena.audit.scan.structs import MAX_EXCERPT_LENGTH, MAX_NAME_LENGTH, Hit, Match, Part, Secret
from arena.base.arrays import Bools, Ints
from arena.media.text.shingles import (
    Hashes,
    Words,
    among,
    covered,
    distinct,
    joined,
    one_line,
    recurring,
    shingles,
    words_of,
)

FIELD_BREAK = "\x1f"  # Parts the fields of a record without starting a new line.
_STOPS = [ord(mark) for mark in ".!?:"]  # These end a sentence only before white space.
SEED_WORDS = 4  # Most such runs survive when one word in ten changes, and few occur by chance.
_TEMPLATE_USES = 4
_MANY_SEEDS = 80
_MIN_WORDS = 8
_MIN_LETTERS = 32  # A character of a script without spaces counts as three.
_SLOTS_EACH = 32
_MAX_BITS = 26
_BREAKS = [ord(mark) for mark in f"\n。！？{FIELD_BREAK}"]


class Window(NamedTuple):
    words: Words
    file: str
    first_line: int

    def line_at(self, offset: int) -> int:
        return self.first_line + self.words.text.count("\n", 0, offset)


def windows(file: str, blocks: Iterable[str], overlap: int) -> Iterator[Window]:
    """Any stretch of up to `overlap` characters lies whole in one of them."""
    text, line, is_read = "", 1, True
    for block in blocks:
        text, is_read = text + block, is_read and not block
        if len(text) >= 4 * overlap:  # So that no more than a quarter is read twice.
            yield Window(words_of(text), file, line)
            line += text.count("\n", 0, len(text) - overlap)
            text, is_read = text[len(text) - overlap :], True
    if not is_read:
        yield Window(words_of(text), file, line)


def sentence_bounds(words: Words) -> Ints:
    """The first word of each sentence, and then the number of words."""
    codes = words.codes
    stops = np.isin(codes[:-1], _STOPS) & (codes[1:] <= ord(" ")) | np.isin(codes[:-1], _BREAKS)
    return np.unique(np.concatenate([[0], np.searchsorted(words.starts, np.flatnonzero(stops)), [len(words.starts)]]))


def field_numbers(words: Words) -> Ints:
    """For each word, how many field breaks come before it."""
    return np.searchsorted(np.flatnonzero(words.codes == ord(FIELD_BREAK)), words.starts)


@dataclass(frozen=True)
class Needle:
    prompt_id: str
    part: Part
    words: Words
    own: Bools  # By word: whether it counts toward a match.
    seeds: Hashes  # Its runs of words that are not template.
    stride: int  # In words from one seed to the next. A long text is found as surely by fewer.
    verbatim_only: bool  # Without its template it says too little, so the whole must match.

    def hit(self, match: Match, share: float, window: Window, first: int, last: int) -> Hit:
        """Its excerpt stays within the words that matched, as the rest of a corpus is nobody else's business."""
        start, end = int(window.words.starts[first]), int(window.words.ends[last])
        return Hit(
            prompt_id=self.prompt_id,
            part=self.part,
            match=match,
            share=round(min(share, 1.0), 3),
            file=window.file[-MAX_NAME_LENGTH:],
            line=window.line_at(start),
            excerpt=one_line(max(window.words.text[start:end].split(FIELD_BREAK), key=len), MAX_EXCERPT_LENGTH),
        )


def needles_of(secrets: Sequence[Secret]) -> list[Needle]:
    prompts = [(secret.prompt_id, words_of(secret.prompt)) for secret in secrets]
    references = [(secret.prompt_id, words_of(secret.reference)) for secret in secrets if secret.reference]
    # Copies of one prompt are no template. One reference for many prompts is a stock answer.
    different = {words.hashes.tobytes(): words for _, words in prompts}
    return [
        *_needles("prompt", prompts, _template(list(different.values()))),
        *_needles("reference", references, _template([words for _, words in references])),
    ]


def _template(texts: list[Words]) -> Hashes:
    return recurring([distinct(shingles(words.hashes, SEED_WORDS)) for words in texts], _TEMPLATE_USES)


def _needles(part: Part, texts: list[tuple[str, Words]], template: Hashes) -> list[Needle]:
    needles = []
    for prompt_id, words in texts:
        runs = shingles(words.hashes, SEED_WORDS)
        is_template = among(runs, template)
        own = ~covered(is_template, SEED_WORDS, len(words.hashes))
        seeds = runs[np.logical_and.reduce([own[offset : offset + len(runs)] for offset in range(SEED_WORDS)])]
        if verbatim_only := not (len(seeds) and _says_enough(words, own)):
            own[:], seeds = True, runs[~is_template]
        if len(seeds) and _says_enough(words, own):
            stride = SEED_WORDS if len(seeds) >= _MANY_SEEDS else 1
            needles.append(Needle(prompt_id, part, words, own, distinct(seeds[::stride]), stride, verbatim_only))
    return needles


def _says_enough(words: Words, which: Bools) -> bool:
    starts, ends = words.starts[which][:_MIN_LETTERS], words.ends[which][:_MIN_LETTERS]
    spans = zip(starts.tolist(), ends.tolist(), strict=True)
    letters = (3 if end - start == 1 and words.text[start] >= "\u3040" else end - start for start, end in spans)
    return len(starts) >= _MIN_WORDS and sum(letters) >= _MIN_LETTERS


class Index:
    def __init__(self, sets: Sequence[Hashes]) -> None:
        hashes = joined(sets)
        order = np.argsort(hashes, kind="stable")
        self.sizes = np.array([len(each) for each in sets], np.int64)
        self.holders = np.repeat(np.arange(len(sets)), self.sizes)[order]  # By entry.
        self._hashes, self._first, self._counts = np.unique(hashes[order], return_index=True, return_counts=True)
        # One look at this table rules out nearly every hash, far faster than a binary search.
        bits = min((_SLOTS_EACH * (len(hashes) + 1)).bit_length(), _MAX_BITS)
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
