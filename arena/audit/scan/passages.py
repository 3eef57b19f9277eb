"""Where the sentences and fields of a stream of text begin, and windows that slide over it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from arena.base.arrays import Ints
from arena.media.text.shingles import Words, words_of

FIELD_BREAK = "\x1f"  # Parts the fields of a record without starting a new line.

_STOPS = [ord(mark) for mark in ".!?:"]  # These end a sentence only before white space.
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
