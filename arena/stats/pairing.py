"""Which two variants to show next: those whose vote would most shrink the variance of the ratings."""

from typing import NamedTuple

import numpy as np

from arena.model.arrays import Bools, Floats

RANDOM_SHARE = 0.15

_SHARPNESS = 8  # A pair half as informative as the best is dealt 1/256 as often.
_PRIOR_PRECISION = 0.5


class Draw(NamedTuple):
    first: int
    second: int
    probability: float
    informative: bool  # False for the random share.


class Lottery:
    """Draws pairs of variants. A pair that turns out to have nothing left to show can be struck out."""

    def __init__(self, wins: Floats, active: Bools, question: tuple[int, int] | None = None) -> None:
        self._random = RANDOM_SHARE * uniform_chances(active)
        self._chances = self._random + (1 - RANDOM_SHARE) * informative_chances(wins, active, question)

    def draw(self, generator: np.random.Generator) -> Draw | None:
        total = self._chances.sum()
        if total == 0:
            return None
        cell = generator.choice(self._chances.size, p=self._chances.ravel() / total)
        first, second = divmod(int(cell), len(self._chances))
        chance = self._chances[first, second]
        informative = generator.random() * chance > self._random[first, second]
        return Draw(first, second, float(chance / total), bool(informative))

    def strike_out(self, draw: Draw) -> None:
        self._chances[draw.first, draw.second] = 0


def informative_chances(wins: Floats, active: Bools, question: tuple[int, int] | None = None) -> Floats:
    """The chance of each pair, as an upper triangle that sums to one.

    `wins[i, j]` counts i's wins over j, a tie as half. Inactive variants are never dealt, but their votes
    still link the others. With a `question`, only the variance of that one difference counts.

    A vote on i and j adds w·xxᵀ to the information matrix, where x = eᵢ − eⱼ and w = p(1 − p). By
    Sherman-Morrison, that takes w·(Cx)(Cx)ᵀ / (1 + w·xᵀCx) off the covariance C. A newcomer, or a group
    that no vote links to the rest, has the largest variance, and so is served first.
    """
    meetings = wins + wins.T
    rough_strength = np.log((wins.sum(axis=1) + 2) / (wins.sum(axis=0) + 2))
    chance = 1 / (1 + np.exp(rough_strength - rough_strength[:, None]))
    weight = chance * (1 - chance)
    links = meetings * weight
    covariance = np.linalg.inv(np.diag(links.sum(axis=1) + _PRIOR_PRECISION) - links)

    if question is None:
        targets = covariance[active] - covariance[active].mean(axis=0)
    else:
        targets = covariance[[question[0]]] - covariance[[question[1]]]
    gain = weight * _of_differences(targets.T @ targets) / (1 + weight * _of_differences(covariance))
    gain = np.maximum(gain, 0) * uniform_chances(active)
    chances: Floats = (gain / gain.max()) ** _SHARPNESS
    return chances / float(chances.sum())


def uniform_chances(active: Bools) -> Floats:
    pairs = np.triu(np.outer(active, active), k=1).astype(np.float64)
    return pairs / float(pairs.sum())


def _of_differences(matrix: Floats) -> Floats:
    """xᵀ · matrix · x for every x = eᵢ − eⱼ."""
    diagonal = matrix.diagonal()
    return diagonal[:, None] + diagonal - 2 * matrix
