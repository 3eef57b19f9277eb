"""Group short texts by their words, and name each group by those that set it apart."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from arena.base.arrays import Floats, Ints, unit_rows
from arena.media.text.overlap import WORD

_MAX_CHARACTERS = 2000
_MAX_WORDS = 3000
_MAX_SHARE = 0.5  # A word that more of the texts have is part of their template, or of the language.
_DIRECTIONS = 20
_STARTS, _ROUNDS = 8, 15
_WORDS_IN_A_NAME = 3


class Topic(NamedTuple):
    words: list[str]
    members: Ints


def topics_of(texts: Sequence[str], count: int) -> list[Topic]:
    """At most `count`, the largest first, by k-means on the main directions of TF-IDF. Some texts may be in none."""
    bags = [set(filter(_is_telling, WORD.findall(text[:_MAX_CHARACTERS].lower()))) for text in texts]
    uses = Counter(word for bag in bags for word in bag)
    usable = (word for word, times in uses.items() if 1 < times <= _MAX_SHARE * len(texts))
    words = sorted(usable, key=lambda word: (-uses[word], word))[:_MAX_WORDS]
    if min(count, len(words)) < 2:
        return []
    column = {word: place for place, word in enumerate(words)}
    cells = [(row, column[word]) for row, bag in enumerate(bags) for word in bag if word in column]
    has = sparse.csr_array((np.ones(len(cells)), tuple(np.transpose(cells))), (len(texts), len(words)))
    rarity = np.log(len(texts) / has.sum(axis=0))
    worded = np.flatnonzero(has.sum(axis=1))
    label = _k_means(_reduced(sparse.csr_array(has[worded] * rarity)), min(count, len(worded)))

    def topic(members: Ints) -> Topic:
        inside = has[members].sum(axis=0)
        excess = (inside / len(members) - (has.sum(axis=0) - inside) / max(len(texts) - len(members), 1)) * rarity
        return Topic([words[each] for each in np.argsort(-excess, kind="stable")[:_WORDS_IN_A_NAME]], members)

    return sorted((topic(worded[label == each]) for each in np.unique(label)), key=lambda each: -len(each.members))


def _is_telling(word: str) -> bool:
    return not word.isdigit() and (len(word) > 3 or not word.isascii())


def _reduced(weights: sparse.csr_array) -> Floats:
    """Latent semantic analysis, by subspace iteration. Texts on one subject then meet without sharing a word."""
    weights = sparse.csr_array(weights / np.sqrt((weights**2).sum(axis=1))[:, None])
    directions = np.random.default_rng(0).standard_normal((weights.shape[1], _DIRECTIONS))
    for _ in range(5):
        directions = np.asarray(np.linalg.qr(weights.T @ (weights @ directions))[0], np.float64)
    return unit_rows((weights @ directions).astype(np.float32)).astype(np.float64)


def _k_means(points: Floats, count: int) -> Ints:
    """By cosine, and the best of a few seeded starts."""
    generator, results = np.random.default_rng(0), []
    for _ in range(_STARTS):
        centres = points[generator.choice(len(points), count, replace=False)]
        for _ in range(_ROUNDS):
            likeness = points @ centres.T
            sums = np.eye(count)[likeness.argmax(axis=1)].T @ points
            centres = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)
        results.append((likeness.max(axis=1).sum(), likeness.argmax(axis=1)))
    labels: Ints = max(results, key=lambda each: each[0])[1]
    return labels
