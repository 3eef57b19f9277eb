"""What a text is made of, hashed into a short vector (Weinberger et al., 2009).

The cosine of two sketches estimates the share of parts that their texts have in common.
"""

import re
import zlib

import numpy as np

from arena.base.arrays import Ints
from arena.media.text.shingles import distinct

GRAM_SKETCH_SIZE = 1024
WORD_SKETCH_SIZE = 512

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_LONG_WORD = re.compile(r"([^\W\d_]{4,7})[^\W\d_]*")  # Cut short, so that most forms of a word are one.
_NUMBER_WEIGHT = 3  # A different number is often a different answer.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def gram_sketch(text: str) -> Ints:
    """Of the distinct runs of three and four characters."""
    codes = np.frombuffer(f" {text} ".encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    threes = ((codes[:-2] * _MIXER + codes[1:-1]) * _MIXER + codes[2:]) * _MIXER
    fours = (threes[:-1] + codes[3:]) * _MIXER
    grams = distinct(np.concatenate([threes, fours]))
    return _signed_counts(
        ((grams ^ (grams >> np.uint64(29))) * _MIXER >> np.uint64(40)).astype(np.int64), GRAM_SKETCH_SIZE
    )


def word_sketch(text: str) -> Ints:
    """Of the distinct numbers and longer words."""
    words = [*set(_LONG_WORD.findall(text.lower())), *[*set(_NUMBER.findall(text))] * _NUMBER_WEIGHT]
    return _signed_counts(np.array([zlib.crc32(word.encode()) for word in words], np.int64), WORD_SKETCH_SIZE)


def _signed_counts(hashes: Ints, size: int) -> Ints:
    """Half the hashes count down, so that collisions cancel on average."""
    counts = np.bincount(hashes % (2 * size), minlength=2 * size)
    return counts[:size] - counts[size:]
