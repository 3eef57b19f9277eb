"""How much voters differ: the variances of the hierarchical model, by the method of moments.

Taste is what makes a voter depart from the team's model in the same way on different prompts. So the products of one
voter's residuals on two prompts are regressed on what each variance would add to them (Haseman and Elston, 1972).
Products within a prompt are left out: there, one unusual output would pass for taste.

All variants share one variance, and each term has its own. These are the *components*.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from arena.base.arrays import Bools, Floats, Ints
from arena.ratings.bradley_terry import PRIOR_PRECISION
from arena.taste.ballots import Ballots

EVIDENCE_NEEDED = 2.5  # Standard errors. Below this a variance is taken as zero.
MIN_DISPERSION = 0.5  # Ties make votes steadier than coins, but a run of them must not look like certainty.
TEAM_CLUSTERS = 10  # A voter's own dispersion outweighs the team's beyond this many prompts.

_MAX_STANDARD_ERROR = 1.0
_FLATTENING = 0.346  # Log-odds that vary by v act as if divided by √(1 + 0.346 v) (Zeger, Liang and Albert, 1988).
_MAX_STRETCH = 3.0


@dataclass(frozen=True)
class VarianceComponents:
    """The arrays have an entry for each parameter, in squared log-odds."""

    variances: Floats
    standard_errors: Floats  # Of the variances.
    dispersion: float  # How much more a cluster varies than independent votes would.


class _Moments(NamedTuple):
    """Sums over all pairs of votes within a group, by component."""

    observed: Floats
    expected: Floats  # Components by components: what one unit of each variance adds to `observed`.
    noise: Floats  # Half the variance of `observed`, where voters agree and votes are independent.
    information: Floats  # What `observed` would then be.


def variance_components(ballots: Ballots) -> VarianceComponents:
    design = ballots.design
    component = np.maximum(np.arange(design.parameters) - design.variants + 1, 0)
    if not len(ballots):
        return VarianceComponents(np.zeros(len(component)), np.full(len(component), _MAX_STANDARD_ERROR), 1.0)

    whole, within = (_moments(ballots, group, component) for group in (ballots.by_voter, ballots.by_cluster))
    observed, expected = whole.observed - within.observed, whole.expected - within.expected
    dispersion = np.maximum(within.observed / np.maximum(within.information, 1e-300), MIN_DISPERSION)
    error = dispersion * np.sqrt(2 * np.maximum(whole.noise - within.noise, 0))

    measured = expected.diagonal() > 1e-9 * whole.expected.diagonal() + 1e-12
    standard_errors = np.divide(
        error, expected.diagonal(), out=np.full(len(error), _MAX_STANDARD_ERROR), where=measured
    )
    variances = _variances(observed, expected, measured & (observed > EVIDENCE_NEEDED * error))
    stretch = _stretch(ballots, variances[component])
    return VarianceComponents(
        variances=np.minimum(stretch * variances, 1 / PRIOR_PRECISION)[component],
        standard_errors=np.minimum(stretch * standard_errors, _MAX_STANDARD_ERROR)[component],
        dispersion=float(dispersion[0]),
    )


def _moments(ballots: Ballots, group: Ints, component: Ints) -> _Moments:
    """Each group gets its own copy of the parameters that it touches, so one sparse product serves them all."""
    matrix, size = ballots.matrix, len(component)
    copies, first, copy = np.unique(group[matrix.row] * size + matrix.col, return_index=True, return_inverse=True)
    shape = (len(ballots), len(copies))
    copied = sparse.csr_array((matrix.data, (matrix.row, copy)), shape)
    weighted = sparse.csr_array((matrix.data * ballots.information[matrix.row], (matrix.row, copy)), shape)
    curvature = copied.T @ weighted

    member = np.eye(component[-1] + 1)[component[copies % size]]
    weight = ballots.weight[matrix.row[first]]
    overlap = curvature.power(2) @ member
    return _Moments(
        observed=(weight * (copied.T @ ballots.residual) ** 2) @ member,
        expected=(weight * member.T) @ overlap,
        noise=weight**2 @ (member * overlap),
        information=(weight * curvature.diagonal()) @ member,
    )


def _variances(observed: Floats, expected: Floats, evident: Bools) -> Floats:
    """Solved together, since a liking for long answers also looks like a liking for the variants that write them."""
    variances = np.zeros(len(observed))
    if evident.any():
        scale = np.sqrt(expected.diagonal()[evident])
        overlap = expected[np.ix_(evident, evident)] / np.outer(scale, scale)
        root = np.linalg.cholesky(overlap + 1e-4 * np.eye(len(scale)))  # Two components can be one and the same.
        variances[evident] = nnls(root.T, np.linalg.solve(root, observed[evident] / scale))[0] / scale
    return variances


def _stretch(ballots: Ballots, variances: Floats) -> float:
    """The moments take the logistic curve for a straight line, and so see wide differences as narrower."""
    apparent = float(np.mean(ballots.matrix.power(2) @ variances))
    return 1 / max(1 - _FLATTENING * apparent, 1 / _MAX_STRETCH)
