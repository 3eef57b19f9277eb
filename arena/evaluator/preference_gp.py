"""A Bradley-Terry model over outputs, with a Gaussian-process prior (Chu and Ghahramani, 2005).

    score = features · weights + local
    log-odds(A wins) = score[A] − score[B]

`weights` carry what holds across prompts. `local` has a kernel within each prompt and none between
prompts. Votes stay within a prompt too, so a Newton step is a small solve for each prompt and one over the
features: the cost is linear in the outputs and in the votes.

The kernel's weights are the prior variances of each group of features and of each local kernel. They are fitted
between Newton steps by MacKay's (1992) update of the Laplace evidence, and pulled toward their starting values.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from arena.base.arrays import Floats, Ints

_STEPS = 6
_SETTLING_STEPS = 2  # The last steps leave the variances alone, so that the scores converge.
_PULL = 4.0  # A starting variance counts as this many well-measured parameters.
_LONGEST_STEP = 3.0  # In log-odds. A full Newton step can overshoot where votes are one-sided.


@dataclass(frozen=True)
class Blocks:
    """Prompts with the same number of outputs, stacked so that they are solved at once."""

    rows: Ints  # Prompts by outputs.
    kernels: Floats  # Kernels by prompts by outputs by outputs.


@dataclass(frozen=True)
class Prior:
    group: Ints  # Of each feature.
    variances: Floats  # Of one weight in each group.
    local_variances: Floats
    means: Floats | float = 0.0  # Of each weight.


@dataclass(frozen=True)
class Posterior:
    weights: Floats
    dual_weights: Floats  # An output's local part is its local kernel with each output, times these.
    prior: Prior  # As fitted.
    covariance: Floats  # Of the weights.
    held_out: Floats  # Each output's score, had there been no votes on its prompt.


def fit(features: Floats, blocks: Sequence[Blocks], a: Ints, b: Ints, share: Floats, start: Prior) -> Posterior:
    """`a` and `b` are the rows that met in each vote, and `share` is A's share of the win."""
    meetings = _Meetings(blocks, a, b)
    scores, prior = np.zeros(len(features)), start
    for remaining in reversed(range(_STEPS)):
        chance = expit(scores[a] - scores[b])
        gradient = np.zeros(len(scores))
        np.add.at(gradient, a, share - chance)
        np.add.at(gradient, b, chance - share)
        step = _Step(features, blocks, meetings.curvatures(chance * (1 - chance)), scores, gradient, prior)
        change = step.scores - scores
        scores = scores + change * min(1, _LONGEST_STEP / max(np.abs(change[a] - change[b]).mean(), 1e-9))
        if remaining >= _SETTLING_STEPS:
            prior = step.better_prior(start)
    return Posterior(step.weights, step.dual_weights, prior, step.covariance, step.held_out_scores(features))


class _Meetings:
    """Where each vote falls in the blocks' tables of who met whom."""

    def __init__(self, blocks: Sequence[Blocks], a: Ints, b: Ints) -> None:
        self._shapes = [block.kernels.shape[1:] for block in blocks]
        self._ends = np.cumsum([block.kernels[0].size for block in blocks])
        line, column = np.empty((2, sum(block.rows.size for block in blocks)), np.int64)
        for block, end in zip(blocks, self._ends, strict=True):
            size = block.rows.shape[1]
            line[block.rows.ravel()] = np.arange(end - block.rows.size * size, end, size)
            column[block.rows] = np.arange(size)
        self._cells = np.concatenate(
            [line[a] + column[a], line[b] + column[b], line[a] + column[b], line[b] + column[a]]
        )

    def curvatures(self, information: Floats) -> list[Floats]:
        values = np.concatenate([information, information, -information, -information])
        sums = np.bincount(self._cells, values, self._ends[-1]).astype(np.float64, copy=False)
        return [part.reshape(shape) for part, shape in zip(np.split(sums, self._ends[:-1]), self._shapes, strict=True)]


class _Step:
    """The exact posterior when the likelihood is replaced by its quadratic expansion around `scores`."""

    def __init__(
        self,
        features: Floats,
        blocks: Sequence[Blocks],
        curvatures: list[Floats],
        scores: Floats,
        gradient: Floats,
        prior: Prior,
    ) -> None:
        self._blocks, self._prior = blocks, prior
        kernels = [np.tensordot(prior.local_variances, block.kernels, 1) for block in blocks]

        # Integrate the local parts out. What the votes still say has the precision (K + H⁻¹)⁻¹.
        self._precisions: list[Floats] = []
        self._weighted, self._evidence = np.empty_like(features), np.empty_like(scores)
        for block, curvature, kernel in zip(blocks, curvatures, kernels, strict=True):
            rows = block.rows
            damping = np.linalg.inv(np.eye(rows.shape[1]) + curvature @ kernel)
            self._precisions.append(damping @ curvature)
            self._weighted[rows] = self._precisions[-1] @ features[rows]
            self._evidence[rows] = np.matvec(damping, np.matvec(curvature, scores[rows]) + gradient[rows])

        precision = 1 / prior.variances[prior.group]
        self.covariance: Floats = np.asarray(np.linalg.inv(features.T @ self._weighted + np.diag(precision)), float)
        self.weights: Floats = self.covariance @ (features.T @ self._evidence + precision * prior.means)
        self.dual_weights: Floats = self._evidence - self._weighted @ self.weights
        self.scores: Floats = features @ self.weights
        for block, kernel in zip(blocks, kernels, strict=True):
            self.scores[block.rows] += np.matvec(kernel, self.dual_weights[block.rows])

    def held_out_scores(self, features: Floats) -> Floats:
        """Leave-one-prompt-out cross-validation with no refit, by taking each block back out of the posterior."""
        scores, spread = features @ self.weights, features @ self.covariance
        for block, precision in zip(self._blocks, self._precisions, strict=True):
            rows = block.rows
            covariance = spread[rows] @ features[rows].mT
            without = scores[rows] - np.matvec(covariance, self._evidence[rows])
            scores[rows] = np.linalg.solve(np.eye(rows.shape[1]) - covariance @ precision, without[:, :, None])[:, :, 0]
        return scores

    def better_prior(self, start: Prior) -> Prior:
        """Each variance becomes the squared size of its part, over the number of parameters measured in it."""
        prior, groups = self._prior, len(start.variances)
        size = np.bincount(prior.group, (self.weights - prior.means) ** 2, groups)
        measured = np.bincount(prior.group, 1 - self.covariance.diagonal() / prior.variances[prior.group], groups)

        local = prior.local_variances
        local_size, local_measured = np.zeros((2, len(local)))
        explained = self._weighted @ self.covariance
        for block, precision in zip(self._blocks, self._precisions, strict=True):
            dual_weights = self.dual_weights[block.rows]
            left = precision - explained[block.rows] @ self._weighted[block.rows].mT
            local_size += local**2 * np.tensordot(block.kernels, dual_weights[:, :, None] * dual_weights[:, None, :], 3)
            local_measured += local * np.tensordot(block.kernels, left, 3)

        return Prior(
            prior.group,
            (size + _PULL * start.variances) / (measured + _PULL),
            (local_size + _PULL * start.local_variances) / (local_measured + _PULL),
            prior.means,
        )
