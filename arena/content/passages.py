"""Where the sentences and fields of a stream of text begin, and windows that slide over it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from arena.content.shingles import Words, words_of
from arena.model.arrays import Ints

FIELD_BREAK = "\x1f"  # Parts the fields of a record without starting a new line.

_SENTENCE_END = re.compile(rf"[.!?:]['’”)]? |[\n。！？{FIELD_BREAK}]")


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
    ends = np.array([end.end() for end in _SENTENCE_END.finditer(words.text)], np.int64)
    return np.unique(np.concatenate([[0], np.searchsorted(words.starts, ends), [len(words.starts)]]))
