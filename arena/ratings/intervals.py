"""Confidence intervals: how far a fit could move on other prompts like these. And rank ranges that hold together."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtr, stdtr, stdtrit

from arena.base.arrays import Bools, Floats, Ints
from arena.ratings.bradley_terry import PRIOR_PRECISION, Design

ERROR_RATE = 0.05
Z_95 = 1.959963984540054
_FULL_FLOOR_PROMPTS = 15  # Beyond this many prompts, the floor falls in proportion.
_MIXTURE_VARIANCE = 0.25  # The sequential boundary is tightest for leads of about 90 points.
_FEW_VARIANTS = 8  # Among so few, that boundary allows for all their comparisons too.
_MIN_PROMPTS = 1.5  # Below this there is in effect one prompt, and no spread between prompts to see.


@dataclass(frozen=True)
class Spread:
    """The uncertainty of some contrasts. All four arrays have one shape."""

    clustered: Floats
    floor: Floats
    prior: Floats
    prompts: Floats  # The effective number, which is smaller where a few prompts hold most of the votes.

    @property
    def variance(self) -> Floats:
        return np.maximum(self._corrected, self.floor)

    @property
    def rests_on_one_prompt(self) -> Bools:
        return self.prompts < _MIN_PROMPTS

    def without_votes(self) -> "Spread":
        """What the prior alone says."""
        return Spread(np.zeros_like(self.prior), self.prior, self.prior, self.prompts)

    def margin(self, z: Floats | float = Z_95) -> Floats:
        """Half the width of the interval with the coverage of `z` normal deviations."""
        student = -stdtrit(self._degrees_of_freedom, ndtr(-np.asarray(z))) * np.sqrt(self._corrected)
        widest: Floats = np.maximum(student, z * np.sqrt(self.floor))
        # Student's t on two or three prompts can claim less than was known before any vote.
        return np.minimum(widest, z * np.sqrt(self.prior))

    def sequential_margin(self, of_priors: Floats | float = 0.0) -> Floats:
        """One that holds however often it is looked at. See `sequential.py`.

        The variance `of_priors` comes from a prior. It stays put between looks, and needs no allowance for them.
        """
        luck = replace(
            self, clustered=np.maximum(self.clustered - of_priors, 0), floor=np.maximum(self.floor - of_priors, 1e-12)
        )
        k = np.maximum(_MIXTURE_VARIANCE / luck.variance, 1)  # Capped, so that a rout over a dozen votes can be called.
        boundary = np.sqrt((1 + 1 / k) * np.log((1 + k) / ERROR_RATE**2))
        return np.sqrt(luck.margin(boundary) ** 2 + Z_95**2 * of_priors)

    def p_value(self, estimate: Floats) -> Floats:
        """Two-sided, against a true contrast of zero."""
        size = -np.abs(estimate)
        student = stdtr(self._degrees_of_freedom, size / np.sqrt(self._corrected + 1e-18))
        p_value: Floats = 2 * np.maximum(student, ndtr(size / np.sqrt(self.floor + 1e-18)))
        return p_value

    @property
    def _degrees_of_freedom(self) -> Floats:
        return np.maximum(self.prompts - 1, 1)

    @property
    def _corrected(self) -> Floats:
        return np.where(self.rests_on_one_prompt, 0, self.clustered * (1 + 1 / self._degrees_of_freedom))


@dataclass(frozen=True)
class Uncertainty:
    """Covariances of a fit's parameters, and the effective number of prompts behind each."""

    variants: int
    clustered: Floats
    floor: Floats
    of_priors: (
        Floats  # The part of those two that the priors on style and on interactions leave, and no luck of the votes.
    )
    model: Floats
    prompts: Floats

    def from_mean(self) -> Spread:
        """Of each strength, less the mean strength."""

        def variances(covariance: Floats) -> Floats:
            centred: Floats = covariance.diagonal() - 2 * covariance.mean(axis=1) + covariance.mean()
            return centred

        return self._of_strengths(variances, self.prompts[: self.variants])

    def between(self, first: Ints, second: Ints) -> Spread:
        """Of strength[first] − strength[second]."""

        def variances(covariance: Floats) -> Floats:
            return covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]

        return self._of_strengths(variances, np.minimum(self.prompts[first], self.prompts[second]))

    def of_priors_between(self, first: Ints, second: Ints) -> Floats:
        return np.maximum(
            self.of_priors[first, first] + self.of_priors[second, second] - 2 * self.of_priors[first, second], 0
        )

    def of_each(self) -> Spread:
        return self._of_strengths(np.diagonal, self.prompts[: self.variants])

    def of_sums(self, weights: Floats, unseen: Floats, prompts: Floats) -> "Uncertainty":
        """Of `weights @ strengths`, plus parts with the covariance `unseen`, of which no vote tells."""
        clustered, floor, of_priors, model = (
            weights @ each[: self.variants, : self.variants] @ weights.T + unseen
            for each in (self.clustered, self.floor, self.of_priors, self.model)
        )
        return Uncertainty(len(weights), clustered, floor, of_priors, model, prompts)

    def of_effects(self) -> Spread:
        effects = slice(self.variants, None)
        prompts = self.prompts[effects]
        floor = np.maximum(self.floor.diagonal()[effects], _fade(prompts) * self.model.diagonal()[effects])
        prior = np.full_like(floor, 1 / PRIOR_PRECISION)
        return Spread(np.maximum(self.clustered.diagonal()[effects], 0), floor, prior, prompts)

    def _of_strengths(self, variances: Callable[[Floats], Floats], prompts: Floats) -> Spread:
        size = self.variants
        clustered, floor, prior = (
            np.maximum(variances(covariance[:size, :size]), 0)
            for covariance in (self.clustered, self.floor, np.eye(size) / PRIOR_PRECISION)
        )
        return Spread(clustered, floor, prior, prompts)


def estimate(design: Design, score: Floats, prompt: Ints, parameters: Floats) -> Uncertainty:
    """`prompt` numbers the prompts from zero with no gaps."""
    chance = design.win_chance(parameters)
    residual, information = design.weighed(score - chance), design.weighed(chance * (1 - chance))
    prior = design.prior_precision
    curvature = design.gram(information)
    model = np.linalg.inv(curvature + prior).astype(np.float64, copy=False)

    if prompt.max() + 1 == len(prompt):
        scatter, squared_shares = _by_vote(design, residual, information)
    else:
        scatter, squared_shares = _by_prompt(design, prompt, residual, information)
    prompts = curvature.diagonal() ** 2 / np.maximum(squared_shares, 1e-300)  # Kish (1965).

    fade = _fade(prompts[: design.variants])
    if fade.min() < 1 or design.weight is not None:  # A weight enters a variance twice.
        variance = design.weighed(information) * design.design_effect
        curvature = design.gram(variance * np.maximum(fade[design.a], fade[design.b]))
    # The usual prior on the strengths is too weak to add any error.
    informed = slice(design.variants if design.strength_precision is None else 0, None)
    of_priors = model[:, informed] @ prior[informed, informed] @ model[informed]
    return Uncertainty(
        variants=design.variants,
        of_priors=of_priors,
        clustered=model @ scatter @ model + of_priors,
        floor=model @ (curvature + prior) @ model,
        model=model,
        prompts=prompts,
    )


def _fade(prompts: Floats) -> Floats:
    return _FULL_FLOOR_PROMPTS / np.maximum(prompts, _FULL_FLOOR_PROMPTS)


def _by_prompt(design: Design, prompt: Ints, residual: Floats, information: Floats) -> tuple[Floats, Floats]:
    """The scatter matrix of the prompts' scores, and each parameter's sum of squared information by prompt."""
    count, size = int(prompt.max()) + 1, design.variants
    cell_a, cell_b = prompt * size + design.a, prompt * size + design.b

    def summed(for_a: Floats, for_b: Floats, for_terms: Iterable[Floats]) -> tuple[Any, Floats]:
        """Prompts by variants, and prompts by terms."""
        terms = np.array([np.bincount(prompt, term, count) for term in for_terms], np.float64).reshape(-1, count).T
        if _mostly_empty(count * size, len(prompt)):
            side_a = sparse.csr_array((for_a, (prompt, design.a)), (count, size))
            return side_a + sparse.csr_array((for_b, (prompt, design.b)), (count, size)), terms
        sums = np.bincount(cell_a, for_a, count * size)
        sums += np.bincount(cell_b, for_b, count * size)
        return sums.reshape(count, size), terms

    variants, terms = summed(residual, -residual, (term * residual for term in design.style))
    among_variants, across = variants.T @ variants + np.zeros((size, size)), variants.T @ terms  # Dense either way.
    scatter = np.block([[among_variants, across], [across.T, terms.T @ terms]])
    shares = summed(information, information, (term**2 * information for term in design.style))
    return scatter, np.concatenate([(share * share).sum(axis=0) for share in shares])


def _by_vote(design: Design, residual: Floats, information: Floats) -> tuple[Floats, Floats]:
    """The same where each vote has a prompt to itself, so that there is nothing to sum first."""
    squared = information**2
    meetings = design.table(squared)
    shares = [meetings.sum(axis=0) + meetings.sum(axis=1), np.square(design.style**2) @ squared]
    return design.gram(residual**2), np.concatenate(shares)


def _mostly_empty(cells: int, votes: int) -> bool:
    return cells > 8 * votes + 10_000


def islands(design: Design) -> Ints:
    """A label for each variant. Two share it when a chain of votes links them."""
    met = design.table(np.ones(len(design.a))) > 0
    return connected_components(met, directed=False)[1].astype(np.int64)


def rank_ranges(
    strengths: Floats, uncertainty: Uncertainty, island: Ints, leader_beats: Callable[[int], bool] | None = None
) -> tuple[Ints, Ints]:
    """The best and worst rank of each variant, given who is surely above and below it.

    Sure is what a verdict would call, and what also stands among so many comparisons. `leader_beats` is the verdict's
    exact test for the first variant against another.
    """
    size, leader = len(strengths), int(strengths.argmax())
    first, second = np.nonzero(np.triu(island[:, None] == island, k=1))
    lead, spread = strengths[first] - strengths[second], uncertainty.between(first, second)
    stands = holm(spread.p_value(lead))
    sure = stands & (np.abs(lead) > spread.sequential_margin(uncertainty.of_priors_between(first, second)))
    if leader_beats:
        for pair in np.flatnonzero(((first == leader) | (second == leader)) & (stands | (size <= _FEW_VARIANTS))):
            sure[pair] = leader_beats(int(first[pair] + second[pair] - leader))
    above, below = np.where(lead > 0, first, second)[sure], np.where(lead > 0, second, first)[sure]
    return 1 + np.bincount(below, minlength=size), size - np.bincount(above, minlength=size)


def holm(p_values: Floats) -> Bools:
    """Which tests reject, allowing for how many were made (Holm, 1979)."""
    order = np.argsort(p_values)
    rejected = np.empty(len(order), dtype=bool)
    rejected[order] = np.logical_and.accumulate(p_values[order] * np.arange(len(order), 0, -1) < ERROR_RATE)
    return rejected
