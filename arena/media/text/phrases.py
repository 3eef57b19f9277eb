"""What "nearly the same" means for two texts: most of their phrases, runs of three words, are the same."""

import numpy as np

from arena.media.text.shingles import Hashes, distinct, shingles, words_of

PHRASE_WORDS = 3
FEWEST_PHRASES = 8  # Fewer coincide by chance.

_MARGIN = np.zeros(PHRASE_WORDS - 1, np.uint64)


def phrases_of(text: str) -> Hashes:
    return distinct(phrases_in_order(words_of(text).hashes))


def phrases_in_order(words: Hashes) -> Hashes:
    """With blank words at both ends, every word is in three phrases, and an opening word is a phrase by itself."""
    return shingles(np.concatenate([_MARGIN, words, _MARGIN]), PHRASE_WORDS)


def least_overlap(likeness: float) -> float:
    """A phrase survives if all its words do. One more factor leaves room for changes that fall badly."""
    return likeness ** (PHRASE_WORDS + 1)
