"""The pair sampler: it favours the two variants whose vote would most shrink the variance of the ratings."""

from copy import copy
from typing import NamedTuple, Self

import numpy as np

from arena.base.arrays import Bools, Floats

RANDOM_SHARE = 0.15

_SHARPNESS = 8  # A pair half as informative as the best is dealt 1/256 as often.
_PRIOR_PRECISION = 0.5


class Draw(NamedTuple):
    first: int
    second: int
    probability: float
    informative: bool  # False for the random share.


class PairSampler:
    """Draws pairs of active variants.

    `wins[i, j]` counts i's wins over j, a tie as half. Inactive variants are never dealt, but their votes
    still link the others. With a `question`, only the variance of that one difference counts.
    """

    def __init__(self, wins: Floats, active: Bools, question: tuple[int, int] | None = None) -> None:
        self._first, self._second = np.nonzero(np.triu(np.outer(active, active), k=1))
        self._uniform = RANDOM_SHARE / max(len(self._first), 1)
        self._weights = np.full(len(self._first), self._uniform)
        if len(self._first):
            gain = _gains(wins, active, question)[self._first, self._second]
            favour = (np.maximum(gain, 1e-30) / max(gain.max(), 1e-30)) ** _SHARPNESS
            self._weights += (1 - RANDOM_SHARE) * favour / favour.sum()

    def draw(self, generator: np.random.Generator) -> Draw | None:
        cumulative = self._weights.cumsum()
        if not (total := float(cumulative[-1:].sum())):
            return None
        pair = cumulative.searchsorted(generator.random() * total, side="right")
        weight = float(self._weights[pair])
        informative = generator.random() * weight > self._uniform
        return Draw(int(self._first[pair]), int(self._second[pair]), weight / total, informative)

    def without(self, draw: Draw) -> Self:
        rest = copy(self)
        rest._weights = np.where((self._first == draw.first) & (self._second == draw.second), 0, self._weights)
        return rest


def _gains(wins: Floats, active: Bools, question: tuple[int, int] | None) -> Floats:
    """How much variance one more vote on each pair would remove.

    A vote on i and j adds w·xxᵀ to the information matrix, where x = eᵢ − eⱼ and w = p(1 − p). By
    Sherman-Morrison, that takes w·(Cx)(Cx)ᵀ / (1 + w·xᵀCx) off the covariance C. A newcomer, or a group
    that no vote links to the rest, has the largest variance, and so is served first.
    """
    rough_strength = np.log((wins.sum(axis=1) + 2) / (wins.sum(axis=0) + 2))
    chance = 1 / (1 + np.exp(rough_strength - rough_strength[:, None]))
    weight = chance * (1 - chance)
    links = (wins + wins.T) * weight
    covariance = np.linalg.inv(np.diag(links.sum(axis=1) + _PRIOR_PRECISION) - links)

    if question is None:
        targets = covariance[active] - covariance[active].mean(axis=0)
    else:
        targets = covariance[[question[0]]] - covariance[[question[1]]]
    gains: Floats = weight * _of_differences(targets.T @ targets) / (1 + weight * _of_differences(covariance))
    return gains


def _of_differences(matrix: Floats) -> Floats:
    """xᵀ · matrix · x for every x = eᵢ − eⱼ."""
    diagonal = matrix.diagonal()
    return diagonal[:, None] + diagonal - 2 * matrix
