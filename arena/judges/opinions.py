"""A judge's opinion is one number for each output: higher is better, and NaN is unknown."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from arena.arenas.snapshot import NONE, Outputs, Votes
from arena.base.arrays import Bools, Floats, Ints
from arena.ratings.comparisons import output_rows

_PRIOR_PRECISION = 0.5  # Judges are so consistent that, left free, most outputs would run off to infinity.


def opinion_of(votes: Votes, outputs: Outputs) -> Floats:
    """From a judge's verdicts on pairs, by a Bradley-Terry model over outputs.

    An output's merit is its variant's strength plus a part of its own. So a win counts for more against a strong
    opponent, even one that was judged only once on this prompt.
    """
    opinion = np.full(len(outputs), np.nan)
    if not votes or not outputs:
        return opinion
    a, b = output_rows(votes, outputs)
    known = (a != NONE) & (b != NONE) & (a != b)
    a, b, share = a[known], b[known], votes.score[known]
    if not known.any():
        return opinion
    each_output = sparse.eye_array(len(outputs), format="csr")
    each_variant = sparse.eye_array(int(outputs.variant.max()) + 1, format="csr")[outputs.variant]
    merit = sparse.csr_array(sparse.hstack([each_output, each_variant]))
    design = merit[a] - merit[b]

    def loss(parts: Floats) -> tuple[float, Floats]:
        lead = design @ parts
        value = np.logaddexp(0, lead).sum() - share @ lead + _PRIOR_PRECISION * parts @ parts / 2
        return float(value), design.T @ (expit(lead) - share) + _PRIOR_PRECISION * parts

    fitted = minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B").x
    judged = np.union1d(a, b)
    opinion[judged] = fitted[judged] + fitted[len(outputs) + outputs.variant[judged]]
    return opinion


def centred(opinion: Floats, prompt: Ints, voted: Bools) -> Floats:
    """From the mean of the voted variants on the same prompt, or of all where the judge saw none of theirs."""
    known, prompt = np.isfinite(opinion), np.unique(prompt, return_inverse=True)[1]
    peers = known & (voted | ~np.isin(prompt, prompt[known & voted]))
    sums, counts = np.bincount(prompt, np.where(peers, opinion, 0)), np.bincount(prompt, peers)
    return np.where(known, opinion - (sums / np.maximum(counts, 1))[prompt], np.nan)
