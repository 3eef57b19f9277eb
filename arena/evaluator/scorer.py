"""Learn from votes to score outputs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from arena.arenas.dataset import NONE, Outputs, Votes
from arena.base.arrays import Bools, Floats, Ints, rows_by_label, squared_distances
from arena.evaluator import preference_gp
from arena.evaluator.kernels import Basis, prior_of
from arena.evaluator.measures import Measures, sameness
from arena.evaluator.peers import Contrasts, PeerSet, by_prompt, contrasts
from arena.evaluator.preference_gp import Blocks, Posterior, Prior
from arena.ratings.bradley_terry import Design, fit_raw
from arena.ratings.comparisons import output_rows

# The local kernels' variances, before the votes say otherwise.
_OWN_START = 0.2
_LIKENESS_START = 1.0
_DRAWS = 64
_LARGEST_BLOCK = 300  # A prompt's solve is cubic in its voted outputs.


@dataclass(frozen=True)
class TrainingVotes:
    """People's votes, as the rows of the two outputs, A's share of the win and the voter."""

    a: Ints
    b: Ints
    share: Floats
    voter: Ints

    @classmethod
    def of(cls, votes: Votes, outputs: Outputs | None) -> Self:
        """Automatic ties, and votes whose outputs are unknown, are of no use."""
        if not votes or not outputs:
            return cls(np.arange(0), np.arange(0), np.zeros(0), np.arange(0))
        a, b = output_rows(votes, outputs)
        return cls(a, b, votes.score, votes.voter).where((a != NONE) & (b != NONE) & (a != b) & ~votes.automatic)

    def __len__(self) -> int:
        return len(self.a)

    def where(self, keep: Bools | Ints) -> Self:
        return type(self)(self.a[keep], self.b[keep], self.share[keep], self.voter[keep])


@dataclass(frozen=True)
class Scorer:
    peer_set: PeerSet
    basis: Basis
    weights: Floats
    dual_weights: Floats  # For each of the peers; zero for one without votes.
    local_variances: Floats
    weight_errors: Floats  # Draws from the weights' posterior, less its mean: a column for each.
    bandwidths: Floats  # For each view, the usual squared distance between two outputs on a prompt.

    @property
    def judge_weights(self) -> Floats:
        """For each judge, the log-odds that a variant gains from one standard deviation of its opinion."""
        judges = len(self.basis.opinion_spread)
        judge_weights: Floats = self.weights[len(self.weights) - 2 * judges :].reshape(judges, 2).sum(axis=1)
        return judge_weights

    def columns(self, found: Contrasts, variant: Ints) -> Floats:
        return np.hstack([group.columns for group in self.basis.groups(found, variant)])

    def scores(self, measures: Measures, variant: Ints) -> Floats:
        return self.scores_from(measures, self.columns(contrasts(measures, self.peer_set), variant))

    def scores_from(self, measures: Measures, columns: Floats) -> Floats:
        scores: Floats = columns @ self.weights
        voted = np.flatnonzero(self.dual_weights)
        anchors, dual_weights = self.peer_set.measures.where(voted), self.dual_weights[voted]
        for rows, peers in by_prompt(measures, anchors):
            kernels = _local_kernels(measures.where(rows), anchors.where(peers), self.bandwidths)
            scores[rows] += np.matvec(np.tensordot(self.local_variances, kernels, 1), dual_weights[peers])
        return scores


@dataclass(frozen=True)
class Learnt:
    """A scorer, with what it made of the outputs that it was given."""

    scorer: Scorer
    found: Contrasts
    columns: Floats
    scores: Floats
    held_out: Floats  # The scores of the voted outputs, each without the votes on its prompt.
    start: Prior

    def scores_by(self, measures: Measures, votes: TrainingVotes) -> Floats:
        """For other prompts than those of these votes, had they been the only ones."""
        return self.columns @ _fitted(measures, self.columns, votes, self.scorer.bandwidths, self.start)[1].weights


def learn(measures: Measures, variant: Ints, training_votes: TrainingVotes) -> Learnt:
    """Variants that are in no vote have no part in what is learnt."""
    members = np.flatnonzero(np.isin(variant, variant[np.concatenate([training_votes.a, training_votes.b])]))
    members = members[np.argsort(measures.digest[members], kind="stable")]  # The order of the files must not matter.
    peer_set = PeerSet(measures.where(members), variant[members], _strengths(variant, training_votes)[variant[members]])
    found = contrasts(measures, peer_set)
    among_peers = found.where(members)
    basis = Basis.of(among_peers, variant[members], measures.medium.min_scale)
    groups = basis.groups(found, variant)
    usual = np.array([np.vecdot(view, view).mean() for view in among_peers.views], np.float64)
    bandwidths = 2 * np.maximum(usual, measures.medium.min_scale**2) + 1e-6
    start = prior_of(
        groups, np.append(_OWN_START, _LIKENESS_START * np.array(measures.medium.view_weights[: len(bandwidths)]))
    )

    columns = np.hstack([group.columns for group in groups])
    voted, posterior = _fitted(measures, columns, training_votes, bandwidths, start)
    dual_weights, held_out = np.zeros((2, len(measures)))
    dual_weights[voted], held_out[voted] = posterior.dual_weights, posterior.held_out
    root = np.linalg.cholesky(posterior.covariance)
    scorer = Scorer(
        peer_set=peer_set,
        basis=basis,
        weights=posterior.weights,
        weight_errors=root @ np.random.default_rng(0).standard_normal((len(root), _DRAWS)),
        dual_weights=dual_weights[members],
        local_variances=posterior.prior.local_variances,
        bandwidths=bandwidths,
    )
    return Learnt(scorer, found, columns, scorer.scores_from(measures, columns), held_out, start)


def _fitted(
    measures: Measures, columns: Floats, votes: TrainingVotes, bandwidths: Floats, start: Prior
) -> tuple[Ints, Posterior]:
    """The rows of the voted outputs, and the posterior over them."""
    votes = within_block_size(measures, votes)
    voted, (a, b) = np.unique(np.stack([votes.a, votes.b]), return_inverse=True)
    return voted, preference_gp.fit(
        columns[voted], _blocks(measures.where(voted), bandwidths), a, b, votes.share, start
    )


def _strengths(variant: Ints, training_votes: TrainingVotes) -> Floats:
    """Tempered by two ties with an average variant, since a few votes give wild strengths."""
    voted, (a, b) = np.unique(variant[np.stack([training_votes.a, training_votes.b])], return_inverse=True)
    each, average = np.arange(len(voted)), np.full(len(voted), len(voted))
    design = Design.plain(len(voted) + 1, np.concatenate([a, each, each]), np.concatenate([b, average, average]))
    strengths = np.zeros(variant.max() + 1)
    strengths[voted] = fit_raw(design, np.append(training_votes.share, np.full(2 * len(voted), 0.5)))[:-1]
    return strengths


def within_block_size(measures: Measures, training_votes: TrainingVotes) -> TrainingVotes:
    """On a crowded prompt, keeps the earliest votes that fit into one block."""
    sides = np.column_stack([training_votes.a, training_votes.b]).ravel()
    voted = sides[np.sort(np.unique(sides, return_index=True)[1])]
    fits = np.ones(len(measures), dtype=bool)
    for rows in rows_by_label(measures.prompt[voted]).values():
        fits[voted[rows[_LARGEST_BLOCK:]]] = False
    return training_votes.where(fits[training_votes.a] & fits[training_votes.b])


def _blocks(measures: Measures, bandwidths: Floats) -> list[Blocks]:
    batches = ((rows, measures.where(rows)) for rows, _ in by_prompt(measures, measures))
    return [Blocks(rows, _local_kernels(batch, batch, bandwidths)) for rows, batch in batches]


def _local_kernels(measures: Measures, peers: Measures, bandwidths: Floats) -> Floats:
    """Within each prompt of a batch: whether two outputs are the same, and how alike they are in each view."""
    own_views = measures.views()
    views = zip(own_views, own_views if peers is measures else peers.views(), bandwidths, strict=True)
    alike = [np.exp(-squared_distances(own, theirs) / usual) for own, theirs, usual in views]
    return np.stack([sameness(measures, peers), *alike])
