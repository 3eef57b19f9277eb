"""A text's character 3- and 4-grams, hashed into a short vector (Weinberger et al., 2009)."""

import numpy as np

from arena.model.arrays import Floats

SKETCH_SIZE = 1024

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def sketch(text: str) -> Floats:
    """The cosine of two sketches estimates the share of n-grams that their texts have in common."""
    codes = np.frombuffer(f" {text} ".encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    threes = ((codes[:-2] * _MIXER + codes[1:-1]) * _MIXER + codes[2:]) * _MIXER
    fours = (threes[:-1] + codes[3:]) * _MIXER
    grams = np.sort(np.concatenate([threes, fours]))
    grams = np.concatenate([grams[:1], grams[1:][grams[1:] != grams[:-1]]])
    mixed = ((grams ^ (grams >> np.uint64(29))) * _MIXER >> np.uint64(40)).astype(np.int64)
    counts = np.bincount(mixed % (2 * SKETCH_SIZE), minlength=2 * SKETCH_SIZE)
    return (counts[:SKETCH_SIZE] - counts[SKETCH_SIZE:]).astype(np.float64)
