"""Texts as hashes of their words, and of runs of words (Broder, 1997), whatever their case, accents and spacing."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from arena.base.arrays import Bools, Ints

Hashes = NDArray[np.uint64]
_BASE = 0x9E3779B5
_MIXER = 0x9E3779B97F4A7C15
_LAST_CODE = 0x323B0  # No script past the ideographs has letters.
_ALONE = 1 << 20  # Added to a character that is a word by itself.
# Thai and Lao, Myanmar, Khmer, kana and ideographs are written without spaces.
_UNSPACED = ((0xE00, 0xF00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x3040, 0x3100), (0x3400, 0xA000))
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff]+")  # And what cannot be shown or stored.
PHRASE_WORDS = 3
MIN_PHRASES = 8  # Fewer coincide by chance.


class Words(NamedTuple):
    text: str
    codes: NDArray[np.uint32]  # By character.
    hashes: Hashes
    starts: Ints
    ends: Ints


def words_of(text: str) -> Words:
    """No step loops over characters or words in Python, as whole training corpora pass through here."""
    text = unicodedata.normalize("NFC", text)
    codes = np.frombuffer(f" {text} ".encode("utf-32-le", "surrogatepass"), np.uint32)
    letters = _letters().take(codes, mode="clip")
    inside, alone = letters > 0, letters >= _ALONE
    apart = (inside[1:] != inside[:-1]) | alone[1:] | alone[:-1]
    starts, ends = np.flatnonzero(apart & inside[1:]), np.flatnonzero(apart & inside[:-1])
    # A word's polynomial is a difference of running sums, divided by the power at which it starts.
    powers, inverses = _powers(len(codes).bit_length())
    letters *= powers[: len(codes)]
    sums = np.cumsum(letters, out=letters)
    hashes = ((sums.take(ends) - sums.take(starts)) * inverses.take(starts)).astype(np.uint64)
    return Words(text, codes[1:-1], hashes ^ (hashes >> np.uint64(15)), starts, ends)


def shingles(words: Hashes, length: int) -> Hashes:
    """A hash of each run of `length` words, in order."""
    count = max(len(words) - length + 1, 0)
    runs = np.zeros(count, np.uint64)
    for offset in range(length):
        runs += words[offset : offset + count]
        runs *= np.uint64(_MIXER)
    return runs


def covered(starts: Bools, length: int, words: int) -> Bools:
    """Which words lie in one of the marked runs."""
    inside = np.zeros(words, dtype=bool)
    for offset in range(length):
        inside[offset : offset + len(starts)] |= starts
    return inside


def distinct(hashes: Hashes) -> Hashes:
    """As `np.unique`, in a fraction of its time."""
    ordered = np.sort(hashes)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def among(hashes: Hashes, ordered: Hashes) -> Bools:
    """As `np.isin`, for a second argument that is already sorted."""
    if not len(ordered):
        return np.zeros(len(hashes), dtype=bool)
    found: Bools = ordered.take(np.searchsorted(ordered, hashes), mode="clip") == hashes
    return found


def joined(sets: Sequence[Hashes]) -> Hashes:
    return np.concatenate([np.empty(0, np.uint64), *sets])


def recurring(sets: Sequence[Hashes], least: float) -> Hashes:
    """The hashes that at least so many of these sets hold, sorted."""
    hashes, counts = np.unique(joined(sets), return_counts=True)
    return hashes[counts >= least]


def incidence(sets: Sequence[Hashes]) -> "csr_array[np.int32]":
    """A row for each set and a column for each hash, so that `table @ table.T` counts what any two have in common."""
    hashes, columns = np.unique(joined(sets), return_inverse=True)
    bounds = np.cumsum([0, *map(len, sets)])
    return csr_array((np.ones(len(columns), np.int32), columns, bounds), shape=(len(sets), len(hashes)))


def one_line(text: str, most: int = 160) -> str:
    line = _BLANKS.sub(" ", text[: 4 * most]).strip()
    return line if len(line) <= most else line[: most - 1] + "…"


@cache
def _letters() -> NDArray[np.uint32]:
    """For each character the letter or digit that it stands for, or 0."""
    letters = np.zeros(_LAST_CODE + 1, np.uint32)
    letters[:0x10000] = [_plain_letter(chr(code)) for code in range(0x10000)]
    letters[0x20000:_LAST_CODE] = np.arange(0x20000, _LAST_CODE) + _ALONE
    for first, end in _UNSPACED:
        letters[(letters >= first) & (letters < end)] += _ALONE
    return letters


def _plain_letter(character: str) -> int:
    if unicodedata.category(character)[0] not in "LMN" or "\ufe00" <= character <= "\ufe0f":  # These follow emoji.
        return 0
    is_hangul = "\uac00" <= character <= "\ud7a3"  # Its syllables decompose too, though not into accents.
    return ord(character if is_hangul else unicodedata.normalize("NFKD", character).casefold()[0])


@cache
def _powers(bits: int) -> list[NDArray[np.uint32]]:
    """Of the base and of its inverse, modulo 2³²."""
    return [np.full(1 << bits, base, np.uint32).cumprod(dtype=np.uint32) for base in (_BASE, pow(_BASE, -1, 1 << 32))]


_MARGIN = np.zeros(PHRASE_WORDS - 1, np.uint64)


def phrases_of(text: str) -> Hashes:
    return distinct(phrases_in_order(words_of(text).hashes))


def phrases_in_order(words: Hashes) -> Hashes:
    """With blank words at both ends, every word is in three phrases, and an opening word is a phrase by itself."""
    return shingles(np.concatenate([_MARGIN, words, _MARGIN]), PHRASE_WORDS)


def least_overlap(likeness: float) -> float:
    """A phrase survives if all its words do. One more factor leaves room for changes that fall badly."""
    return likeness ** (PHRASE_WORDS + 1)
