"""From what a judge said to votes, which can be fitted like people's, and to its opinion of each output."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from arena.arenas.dataset import NONE, Dataset, Outputs, Votes
from arena.base.arrays import Bools, Floats, Ints
from arena.judges.pairings import cycle_pairs
from arena.judges.structs import ABSTAINED, Judgments
from arena.ratings.comparisons import output_rows
from arena.ratings.held_out import with_votes
from arena.ratings.leaderboard import board_of
from arena.ratings.structs import Standings
from arena.records import A_WINS, B_WINS, TIE

_PRIOR_PRECISION = 0.5  # Judges are so consistent that, left free, most outputs would run off to infinity.


def judgments_of(judged: Judgments, outputs: Outputs | None) -> Votes:
    """One for each pair that the judge was asked about, or could have been. Some are `ABSTAINED`."""
    if judged.pairwise is not None:
        return _settled(judged.pairwise) if judged.both_orders else judged.pairwise
    return _by_results(judged.results, outputs) if outputs and judged.results is not None else Votes.none()


def votes_of(judged: Judgments, outputs: Outputs | None) -> Votes:
    judgments = judgments_of(judged, outputs)
    return judgments.where(judgments.winner != ABSTAINED)


def opinions_of(judged: Mapping[str, Judgments], outputs: Outputs | None) -> dict[str, Floats]:
    """For the evaluator: a number for each output, from each judge that has ruled on any."""
    if not outputs:
        return {}
    opinions = {
        name: opinion_of(votes_of(each, outputs), outputs) if each.results is None else each.results
        for name, each in judged.items()
    }
    return {name: opinion for name, opinion in opinions.items() if np.isfinite(opinion).any()}


def judges_board(dataset: Dataset, judged: Judgments, *, style: bool, baseline: str | None) -> Standings:
    own = with_votes(replace(dataset, voter_cap=None), votes_of(judged, dataset.outputs))
    board = board_of(own, style=style, baseline=baseline).standings
    return replace(board, standings=[replace(row, source="judge") for row in board.standings])


def shares_on(votes: Votes, judged: Judgments, outputs: Outputs | None) -> Floats:
    """For each of people's votes, the share of the win that the judge gives side A. NaN where it has no judgment."""
    if judged.results is not None and outputs:
        results = np.append(judged.results, np.nan)  # For `NONE`.
        a, b = output_rows(votes, outputs)
        shares: Floats = 0.5 + np.sign(results[a] - results[b]) / 2
        return shares
    judgments = votes_of(judged, outputs)
    pair, sign = pairs_in(Votes.joined([votes, judgments]))
    asked, ruled = np.split(pair, [len(votes)])
    count = np.bincount(ruled, minlength=len(pair))
    lead = np.bincount(ruled, sign[len(votes) :] * (judgments.score - 0.5), len(pair)) / np.maximum(count, 1)
    return np.where(count[asked] > 0, 0.5 + sign[: len(votes)] * lead[asked], np.nan)


def pairs_in(votes: Votes) -> tuple[Ints, Ints]:
    """A number for each vote's two outputs, and 1 or −1 for their order. A vote with no prompt stands alone."""
    prompt = np.where(votes.prompt == NONE, -1 - np.arange(len(votes)), votes.prompt)
    sides = np.array([[votes.a, votes.sample_a], [votes.b, votes.sample_b]])
    in_order = votes.a < votes.b
    keys = np.vstack([prompt, *np.where(in_order, sides, sides[::-1])])
    order = np.lexsort(keys)
    pair = np.zeros(len(votes), np.int64)
    pair[order[1:]] = np.diff(keys[:, order]).any(axis=0).cumsum()
    return pair, np.where(in_order, 1, -1)


def _settled(calls: Votes) -> Votes:
    """A pair's two orders as one judgment. If each names the side that it showed first, or second, they cancel."""
    pair, sign = pairs_in(calls)
    lead = sign * (calls.score - 0.5)
    first = np.unique(pair, return_index=True)[1]
    whole = np.bincount(pair, calls.winner != ABSTAINED) == 2
    net, decided = sign[first] * np.bincount(pair, lead), np.bincount(pair, lead != 0) > 0
    winner = np.select([~whole, net > 0, net < 0, decided], [ABSTAINED, A_WINS, B_WINS, ABSTAINED], calls.winner[first])
    return replace(calls.where(first), winner=winner).where(np.bincount(pair) == 2)


def _by_results(results: Floats, outputs: Outputs) -> Votes:
    known = np.flatnonzero(np.isfinite(results))
    a, b = (known[rows] for rows in cycle_pairs(outputs.prompt[known], outputs.variant[known], known))
    return Votes(
        a=outputs.variant[a],
        b=outputs.variant[b],
        winner=np.select([results[a] > results[b], results[a] < results[b]], [A_WINS, B_WINS], TIE),
        prompt=outputs.prompt[a],
        sample_a=outputs.sample[a],
        sample_b=outputs.sample[b],
        voter=np.full(len(a), NONE),
        automatic=np.zeros(len(a), bool),
        derived=np.zeros(len(a), bool),
        time=np.full(len(a), np.nan),
    )


def opinion_of(votes: Votes, outputs: Outputs) -> Floats:
    """From a judge's judgments on pairs, by a Bradley-Terry model over outputs.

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
