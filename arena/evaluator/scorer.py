"""Learn from votes to score outputs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from arena.arenas.snapshot import NONE, Outputs, Votes
from arena.base.arrays import Bools, Floats, Ints
from arena.base.kernels import rows_by_label, squared_distances
from arena.evaluator import preference_gp
from arena.evaluator.kernels import SAY_OF_VIEWS, Basis, Group
from arena.evaluator.measures import Measures, sameness
from arena.evaluator.peers import Contrasts, Panel, by_prompt, contrasts
from arena.evaluator.preference_gp import Blocks, Prior
from arena.ratings.bradley_terry import Design, fit_raw
from arena.ratings.comparisons import output_rows

# The local kernels' variances, before the votes say otherwise.
_OWN_START = 0.2
_LIKENESS_START = 1.0
_LARGEST_BLOCK = 300  # A prompt's solve is cubic in its voted outputs.


@dataclass(frozen=True)
class Lessons:
    """People's votes, as the rows of the two outputs, A's share of the win and the voter."""

    a: Ints
    b: Ints
    share: Floats
    voter: Ints

    @classmethod
    def of(cls, votes: Votes, outputs: Outputs | None) -> Self:
        """Automatic ties, and votes whose outputs are unknown, teach nothing."""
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
    panel: Panel
    basis: Basis
    weights: Floats
    pulls: Floats  # For each of the panel's outputs; zero for one without votes.
    local_variances: Floats
    reach: Floats  # For each view, the usual squared distance between two outputs on a prompt.

    @property
    def belief(self) -> Floats:
        """For each judge, the log-odds that a variant gains from one standard deviation of its opinion."""
        judges = len(self.basis.opinion_spread)
        belief: Floats = self.weights[len(self.weights) - 2 * judges :].reshape(judges, 2).sum(axis=1)
        return belief

    def scores(self, measures: Measures, variant: Ints, found: Contrasts | None = None) -> Floats:
        return self.scores_from(measures, self.basis.groups(found or contrasts(measures, self.panel), variant))

    def scores_from(self, measures: Measures, groups: list[Group]) -> Floats:
        scores: Floats = np.hstack([group.features for group in groups]) @ self.weights
        voted = np.flatnonzero(self.pulls)
        anchors, pulls = self.panel.measures.where(voted), self.pulls[voted]
        for rows, peers in by_prompt(measures, anchors):
            kernels = _local_kernels(measures.where(rows), anchors.where(peers), self.reach)
            scores[rows] += np.matvec(np.tensordot(self.local_variances, kernels, 1), pulls[peers])
        return scores


def learn(measures: Measures, variant: Ints, lessons: Lessons) -> tuple[Scorer, Floats]:
    """A scorer, and its scores for `measures`. Variants that are in no lesson have no part in what is learnt."""
    members = np.flatnonzero(np.isin(variant, variant[np.concatenate([lessons.a, lessons.b])]))
    members = members[np.argsort(measures.digest[members], kind="stable")]  # The order of the files must not matter.
    panel = Panel(measures.where(members), variant[members], _strengths(variant, lessons)[variant[members]])
    found = contrasts(measures, panel)
    on_panel = found.where(members)
    basis = Basis.of(on_panel, variant[members], measures.faintest)
    groups = basis.groups(found, variant)
    usual = np.array([np.vecdot(view, view).mean() for view in on_panel.views], np.float64)
    reach = 2 * np.maximum(usual, measures.faintest**2) + 1e-6
    start = Prior(
        group=np.repeat(np.arange(len(groups)), [group.features.shape[1] for group in groups]),
        variances=np.array([group.variance for group in groups]),
        local_variances=np.append(_OWN_START, _LIKENESS_START * np.array(SAY_OF_VIEWS[measures.medium][: len(reach)])),
    )

    lessons = _within_block_size(measures, lessons)
    voted, (a, b) = np.unique(np.stack([lessons.a, lessons.b]), return_inverse=True)
    features = np.hstack([group.features[voted] for group in groups])
    posterior = preference_gp.fit(features, _blocks(measures.where(voted), reach), a, b, lessons.share, start)
    pulls = np.zeros(len(measures))
    pulls[voted] = posterior.pulls
    scorer = Scorer(panel, basis, posterior.weights, pulls[members], posterior.prior.local_variances, reach)
    return scorer, scorer.scores_from(measures, groups)


def _strengths(variant: Ints, lessons: Lessons) -> Floats:
    """Tempered by two ties with an average variant, since a few votes give wild strengths."""
    voted, (a, b) = np.unique(variant[np.stack([lessons.a, lessons.b])], return_inverse=True)
    each, average = np.arange(len(voted)), np.full(len(voted), len(voted))
    design = Design.plain(len(voted) + 1, np.concatenate([a, each, each]), np.concatenate([b, average, average]))
    strengths = np.zeros(variant.max() + 1)
    strengths[voted] = fit_raw(design, np.append(lessons.share, np.full(2 * len(voted), 0.5)))[:-1]
    return strengths


def _within_block_size(measures: Measures, lessons: Lessons) -> Lessons:
    """On a crowded prompt, keeps the earliest votes that fit into one block."""
    sides = np.column_stack([lessons.a, lessons.b]).ravel()
    voted = sides[np.sort(np.unique(sides, return_index=True)[1])]
    fits = np.ones(len(measures), dtype=bool)
    for rows in rows_by_label(measures.prompt[voted]).values():
        fits[voted[rows[_LARGEST_BLOCK:]]] = False
    return lessons.where(fits[lessons.a] & fits[lessons.b])


def _blocks(measures: Measures, reach: Floats) -> list[Blocks]:
    batches = ((rows, measures.where(rows)) for rows, _ in by_prompt(measures, measures))
    return [Blocks(rows, _local_kernels(batch, batch, reach)) for rows, batch in batches]


def _local_kernels(measures: Measures, peers: Measures, reach: Floats) -> Floats:
    """Within each prompt of a batch: whether two outputs are the same, and how alike they are in each view."""
    own_views = measures.views()
    views = zip(own_views, own_views if peers is measures else peers.views(), reach, strict=True)
    alike = [np.exp(-squared_distances(own, theirs) / usual) for own, theirs, usual in views]
    return np.stack([sameness(measures, peers), *alike])
