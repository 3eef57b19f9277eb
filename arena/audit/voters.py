"""Each named voter's votes, beside what the rest of the team would lead one to expect."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from arena.arenas.dataset import NONE, Votes
from arena.audit.regressions import Measured, slopes
from arena.base.arrays import Floats, Ints
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS, PRIOR_PRECISION
from arena.ratings.comparisons import Comparisons
from arena.ratings.leaderboard import Fit

_OUTPUT_PRECISION = 2.0  # Of the prior on how far an output lies from its variant, in log-odds.
_SLOPE_SD = 0.3  # How far voters differ in how closely they follow the team.


class Leanings(NamedTuple):
    """An entry for each voter and variant that met. `excess` is the share of wins beyond `expected`."""

    voter: Ints
    variant: Ints
    votes: Ints
    expected: Floats
    excess: Measured

    @property
    def observed(self) -> Floats:
        return self.expected + self.excess.value

    @property
    def points(self) -> Floats:
        """The excess on the ratings' scale. Half a win and half a loss are added, to keep a clean sweep finite."""
        observed, expected = ((share * self.votes + 0.5) / (self.votes + 1) for share in (self.observed, self.expected))
        points: Floats = POINTS_PER_LOG_ODDS * (logit(observed) - logit(expected))
        return points


@dataclass(frozen=True)
class VoterResiduals:
    """Voters are numbered from zero, and variants as in the fit."""

    names: list[str]
    numbers: list[int]  # Each voter's number in the dataset.
    voter: Ints
    a: Ints
    b: Ints
    prompt: Ints
    score: Floats
    expected: Floats  # Side A's chance, going by everyone else's votes.

    @classmethod
    def of(cls, votes: Votes, comparisons: Comparisons, fit: Fit, names: Mapping[int, str]) -> Self:
        named = votes.named
        numbers, voter = np.unique(votes.voter[named], return_inverse=True)
        design = comparisons.design
        return cls(
            names=[names.get(number, f"voter {number}") for number in numbers.tolist()],
            numbers=numbers.tolist(),
            voter=voter,
            a=design.a[named],
            b=design.b[named],
            prompt=comparisons.cluster[named],
            score=comparisons.score[named],
            expected=_expected_by_others(votes, comparisons, fit)[named],
        )

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def leanings(self) -> Leanings:
        """How much more often each voter lets each variant win than the rest of the team would.

        A decisive voter gives the best variants more wins than the team does, and a careless one gives the worst
        more, with no favour in it. So what is expected of a voter is stretched by how closely they follow the team
        where that variant is absent.
        """
        lead, margin = self.expected - 0.5, self.score - 0.5
        dispersion = ((margin - lead) ** 2).sum() / max((0.25 - lead**2).sum(), 1)
        noise = max(dispersion, 0.1) * (0.25 - lead**2)
        variants = int(max(self.a.max(initial=0), self.b.max(initial=0))) + 1
        both_sides = np.tile(self.voter, 2) * variants + np.append(self.a, self.b)
        cells, cell, votes = np.unique(both_sides, return_inverse=True, return_counts=True)
        voter, variant = np.divmod(cells, variants)

        def elsewhere(values: Floats) -> Floats:
            return np.bincount(self.voter, values)[voter].astype(np.float64) - np.bincount(cell, np.tile(values, 2))

        usual_noise = noise.sum() / max(len(noise), 1)
        prior_precision = usual_noise / _SLOPE_SD**2
        precision = elsewhere(lead**2) + prior_precision
        voter_slope = (elsewhere(lead * margin) + prior_precision) / precision
        own_lead, own_margin = np.append(lead, -lead), np.append(margin, -margin)
        mean_lead = np.bincount(cell, own_lead) / votes
        # What the whole team gives a variant beyond the stretched lead is the stretch's error, and nobody's leaning.
        unexplained = np.bincount(cell, own_margin) - votes * voter_slope * mean_lead
        shared = np.bincount(variant, unexplained)[variant] / np.bincount(variant, votes)[variant]
        expected = np.clip(0.5 + voter_slope * mean_lead + shared, 0, 1)
        beyond = 0.5 + own_margin - expected[cell] - (own_lead - mean_lead[cell])
        excess = slopes(cell, len(cells), np.tile(self.prompt, 2), np.ones(len(cell)), beyond, np.tile(noise, 2))
        variance = excess.variance + mean_lead**2 * usual_noise / precision
        return Leanings(voter, variant, votes, expected, excess._replace(variance=variance))


def _expected_by_others(votes: Votes, comparisons: Comparisons, fit: Fit) -> Floats:
    """The fit, moved by one Newton step to forget the voter, and by another to learn from others about the outputs."""
    design, score = comparisons.design, comparisons.score
    log_odds = design.log_odds(fit.parameters)
    chance = expit(log_odds)
    residual, information = design.weighed(score - chance), design.weighed(chance * (1 - chance))
    variant, voter = np.append(design.a, design.b), np.tile(votes.voter - NONE, 2)
    sample = np.unique(np.append(votes.sample_a, votes.sample_b), return_inverse=True)[1]
    output = _labels(_labels(np.tile(comparisons.cluster, 2), variant), sample)

    for subject, precision in ((variant, PRIOR_PRECISION), (output, _OUTPUT_PRECISION)):
        own = _labels(subject, voter)
        gradient, curvature = (
            np.bincount(subject, values)[subject] - np.bincount(own, values)[own]
            for values in (np.append(residual, -residual), np.tile(information, 2))
        )
        step_a, step_b = np.split(gradient / (curvature + precision), 2)
        # Where two variants meet only each other, both steps stand for the same votes.
        log_odds += (step_a - step_b) * (1 - 1 / design.variants)
    expected: Floats = expit(log_odds)
    return expected


def _labels(first: Ints, second: Ints) -> Ints:
    """A number from zero for each distinct pair."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
