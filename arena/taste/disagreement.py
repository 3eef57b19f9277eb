"""The direction in which voters differ most, and where each of them stands on it.

The direction is the first principal component of the voters' residuals, from products across prompts only. One that is
learnt from a voter's own noise would push that voter outward and make up a gap, so each vote is measured along the
direction that the other prompts give.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, solve

from arena.base.arrays import Floats
from arena.ratings.bradley_terry import PRIOR_PRECISION, Design
from arena.taste.ballots import Ballots
from arena.taste.variances import MIN_DISPERSION, TEAM_CLUSTERS

_FOLDS = 8


@dataclass(frozen=True)
class DisagreementAxis:
    lead: Floats  # For each vote, what one unit of position adds to its log-odds. The mean square is 1.
    positions: Floats  # For each voter, in the order of their labels.
    noise: Floats  # The variance of each position.


def disagreement_axis_of(ballots: Ballots) -> DisagreementAxis:
    """The votes must cover several prompts."""
    overall = _lead(ballots, ballots)
    fold = np.unique(ballots.prompt, return_inverse=True)[1] % _FOLDS
    lead = np.zeros(len(ballots))
    for each in np.unique(fold):
        found = _lead(ballots.where(fold != each), ballots)
        lead[fold == each] = (found if found @ overall >= 0 else -found)[fold == each]

    information = np.full(ballots.by_voter.max() + 1, 1e-6)
    information += np.bincount(ballots.by_voter, ballots.information * lead**2)
    positions = np.bincount(ballots.by_voter, ballots.residual * lead) / information
    return DisagreementAxis(overall, positions, _dispersions(ballots, lead, positions, information) / information)


def direction_of(training: Ballots, everyone: Design) -> Floats:
    """Parameters, scaled so that they add a mean square of 1 to the log-odds of everyone's votes."""
    if not len(training):
        return np.zeros(everyone.parameters)
    design, voters = training.design, training.by_voter.max() + 1
    curvature = design.gram(training.information) + voters * PRIOR_PRECISION * np.eye(design.parameters)
    # What the training votes have in common mirrors the noise in the votes that were left out, so it is taken off.
    common = solve(curvature, design.project(training.residual), assume_a="pos")
    pull = (training.residual - training.information * design.log_odds(common)) * np.sqrt(training.weight)
    whole, within = (training.summed(group, pull) for group in (training.by_voter, training.by_cluster))
    products, last = (whole.T @ whole - within.T @ within).toarray(), design.parameters - 1
    direction: Floats = eigh(products, curvature, subset_by_index=(last, last))[1][:, 0]
    size = float(np.sqrt(np.mean(everyone.log_odds(direction) ** 2)))
    return direction / size if size > 1e-9 else np.zeros_like(direction)


def _lead(training: Ballots, everyone: Ballots) -> Floats:
    return everyone.design.log_odds(direction_of(training, everyone.design))


def _dispersions(ballots: Ballots, lead: Floats, positions: Floats, information: Floats) -> Floats:
    """How much each voter's clusters scatter about that voter's position, against independent votes."""
    left_over = lead * (ballots.residual - ballots.information * lead * positions[ballots.by_voter])
    voter = ballots.by_voter[np.unique(ballots.by_cluster, return_index=True)[1]]
    scatter = np.bincount(voter, np.bincount(ballots.by_cluster, left_over) ** 2)
    clusters, own = np.bincount(voter), scatter / information
    freedom = clusters - 1
    of_team = (clusters @ own + 1) / (freedom.sum() + 1)
    blended: Floats = (clusters * own + TEAM_CLUSTERS * of_team) / (freedom + TEAM_CLUSTERS)
    return np.maximum(blended, MIN_DISPERSION / 2)
