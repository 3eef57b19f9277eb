"""The hierarchical Bradley-Terry model: each voter's parameters are drawn around the team's.

    voter = team + own + firmness · team + leaning · disagreement axis

`own` has an entry for each variant and term. Firmness is how much further the voter follows the team's order, and the
leaning is their place on the line along which the other voters differ most. That last part lets a few votes say much
about someone who votes like a camp. All are normal around zero, with variances that are learnt from the votes.

A voter's posterior is Laplace's approximation. The likelihood is divided by a dispersion (Wedderburn, 1974), so that
many votes on the same few outputs count for what they are worth.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_expit

from arena.arenas.dataset import Votes
from arena.base.arrays import Floats, Ints
from arena.ratings.comparisons import Comparisons
from arena.ratings.intervals import Z_95
from arena.taste.ballots import Ballots
from arena.taste.disagreement import direction_of
from arena.taste.variances import MIN_DISPERSION, TEAM_CLUSTERS, VarianceComponents, variance_components

_MAX_STEPS = 50
_LAST_STEP = 1e-3
_FOLDS = 5


@dataclass(frozen=True)
class Deviation:
    mean: Floats
    covariance: Floats

    def along(self, contrasts: Floats) -> tuple[Floats, Floats]:
        """For each row of weights on the parameters: the estimate, and half the width of its 95% interval."""
        variance = np.vecdot(contrasts @ self.covariance, contrasts)
        return contrasts @ self.mean, Z_95 * np.sqrt(np.maximum(variance, 0))


def deviation_of(own: Ballots, components: VarianceComponents) -> Deviation:
    # A variance that was not found may still be there. It moves no estimate, but the intervals allow for it.
    possible = components.variances + components.standard_errors
    if not len(own):
        return Deviation(np.zeros(len(possible)), np.diag(possible))

    first_guess = _mode(own, components.variances, components.dispersion)
    dispersion = _dispersion(_moved(own, first_guess), components.dispersion)
    mean = _mode(own, components.variances, dispersion)
    scale = np.sqrt(possible)
    covariance = np.linalg.inv(_curvature(_moved(own, mean), scale, dispersion)) * np.outer(scale, scale)
    return Deviation(mean, covariance)


def _mode(own: Ballots, variances: Floats, dispersion: float) -> Floats:
    """Newton's method, in units of the prior's deviations, where a variance of zero needs no special case."""
    scale, at = np.sqrt(variances), np.zeros(len(variances))

    def log_posterior(point: Floats) -> float:
        log_odds = _moved(own, scale * point).expected
        likelihood = own.score @ log_expit(log_odds) + (1 - own.score) @ log_expit(-log_odds)
        return float(likelihood / dispersion - point @ point / 2)

    for _ in range(_MAX_STEPS if scale.any() else 0):
        moved = _moved(own, scale * at)
        gradient = scale * own.design.project(moved.residual) / dispersion - at
        step, height = np.linalg.solve(_curvature(moved, scale, dispersion), gradient), log_posterior(at)
        while np.abs(step).max() >= _LAST_STEP and log_posterior(at + step) < height:
            step /= 2
        at = at + step
        if np.abs(step).max() < _LAST_STEP:
            break
    return scale * at


def _moved(own: Ballots, deviation: Floats) -> Ballots:
    return replace(own, expected=own.expected + own.design.log_odds(deviation))


def _curvature(own: Ballots, scale: Floats, dispersion: float) -> Floats:
    return own.design.gram(own.information / dispersion) * np.outer(scale, scale) + np.eye(len(scale))


def _dispersion(own: Ballots, of_team: float) -> float:
    by_cluster = own.summed(own.by_cluster, own.residual)[:, : own.design.variants]
    dispersion = by_cluster.power(2).sum() / (2 * own.information.sum() + 1e-12)
    return max(float(np.average([dispersion, of_team], weights=[by_cluster.shape[0], TEAM_CLUSTERS])), MIN_DISPERSION)


@dataclass(frozen=True)
class Hierarchy:
    team: Floats
    ballots: Ballots
    voters: Ints  # Their labels, in order.
    disagreement_axes: Floats  # One for each fold of the voters, learnt from the other folds.
    components: VarianceComponents

    def deviation(self, voter: int) -> Deviation:
        """From the team's parameters."""
        own = self.ballots.where(self.ballots.voter == voter)
        line = self.disagreement_axes[np.searchsorted(self.voters, voter) % _FOLDS]
        found = deviation_of(_with_shared_terms(own, own.design.log_odds(line)), self.components)
        folding = np.column_stack([np.eye(len(self.team)), self.team, line])
        return Deviation(folding @ found.mean, folding @ found.covariance @ folding.T)

    @property
    def unseen_variance(self) -> float:
        """Of a voter's deviation in the strength of a variant that nobody has voted on."""
        possible, variants = self.components.variances + self.components.standard_errors, self.ballots.design.variants
        along_line = self.disagreement_axes[:, :variants].var(axis=1).mean()
        return float(possible[0] + possible[-2] * self.team[:variants].var() + possible[-1] * along_line)


def _with_shared_terms(ballots: Ballots, along_line: Floats) -> Ballots:
    terms = np.vstack([ballots.design.style, ballots.expected, along_line])
    return replace(ballots, design=replace(ballots.design, style=terms))


def hierarchy_of(votes: Votes, comparisons: Comparisons, team: Floats) -> Hierarchy:
    """Automatic ties and votes with no voter count for the team, and say nothing about anyone's taste."""
    design = comparisons.design
    ballots = Ballots(design, comparisons.score, design.log_odds(team), votes.voter, comparisons.cluster)
    ballots = ballots.where(votes.named)
    fold = ballots.by_voter % _FOLDS
    lines = np.array([direction_of(ballots.where(fold != each), ballots.design) for each in range(_FOLDS)])
    leads = np.choose(fold, [ballots.design.log_odds(line) for line in lines])
    return Hierarchy(
        team, ballots, np.unique(ballots.voter), lines, variance_components(_with_shared_terms(ballots, leads))
    )
