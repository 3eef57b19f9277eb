"""Learn from votes to score outputs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from arena.analysis.comparisons import output_rows
from arena.analysis.evaluator.features import Basis
from arena.analysis.evaluator.panel import Contrasts, Panel, by_prompt, contrasts
from arena.analysis.evaluator.texts import Texts
from arena.model.arrays import Bools, Floats, Ints
from arena.model.snapshot import NONE, Outputs, Votes
from arena.stats import preference_gp
from arena.stats.bradley_terry import Design, fit_raw
from arena.stats.kernels import rows_by_label, squared_distances
from arena.stats.preference_gp import Blocks, Prior

START = {"own": 0.2, "like": 0.5, "reach": 1.0}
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

    def scores(self, texts: Texts, variant: Ints, found: Contrasts | None = None) -> Floats:
        groups = self.basis.groups(found or contrasts(texts, self.panel), variant)
        scores: Floats = np.hstack([group.features for group in groups]) @ self.weights
        voted = np.flatnonzero(self.pulls)
        anchors, pulls = self.panel.texts.where(voted), self.pulls[voted]
        for rows, peers in by_prompt(texts, anchors):
            kernels = _local_kernels(texts, rows, anchors, peers, self.reach)
            scores[rows] += self.local_variances @ (kernels @ pulls[peers])
        # An output's own merit is mostly unknown, which draws the chance of a win toward a half (MacKay, 1992).
        return scores / float(np.sqrt(1 + np.pi / 8 * self.local_variances.sum()))


def learn(texts: Texts, variant: Ints, lessons: Lessons) -> Scorer:
    """Only the outputs of variants that appear in `lessons` are looked at."""
    members = np.flatnonzero(np.isin(variant, variant[np.concatenate([lessons.a, lessons.b])]))
    members = members[np.argsort(texts.digest[members], kind="stable")]  # The order of the files must not matter.
    place = np.empty(len(texts), np.int64)
    place[members] = np.arange(len(members))
    texts, variant = texts.where(members), np.unique(variant[members], return_inverse=True)[1]
    lessons = replace(lessons, a=place[lessons.a], b=place[lessons.b])

    panel = Panel(texts, _strengths(variant, lessons)[variant])
    found = contrasts(texts, panel)
    basis = Basis.of(found, variant)
    groups = basis.groups(found, variant)
    reach = np.array([2 * np.einsum("ij,ij->", view, view) / len(view) + 1e-6 for view in found.views], np.float64)
    start = Prior(
        group=np.repeat(np.arange(len(groups)), [group.features.shape[1] for group in groups]),
        variances=np.array([group.variance for group in groups]),
        local_variances=np.array([START["own"], *[START["like"]] * len(reach)]),
    )

    lessons = _within_block_size(texts, lessons)
    voted, sides = np.unique(np.stack([lessons.a, lessons.b]), return_inverse=True)
    features = np.hstack([group.features[voted] for group in groups])
    posterior = preference_gp.fit(
        features, _blocks(texts.where(voted), reach), sides[0], sides[1], lessons.share, start
    )
    pulls = np.zeros(len(texts))
    pulls[voted] = posterior.pulls
    return Scorer(panel, basis, posterior.weights, pulls, posterior.prior.local_variances, reach)


def _strengths(variant: Ints, lessons: Lessons) -> Floats:
    """Tempered by a tie with each opponent, since a few votes give wild strengths."""
    a, b, count = variant[lessons.a], variant[lessons.b], int(variant.max()) + 1
    ring = np.arange(count)
    everyone = np.full(count, count)
    design = Design.plain(count + 1, np.concatenate([a, ring, ring]), np.concatenate([b, everyone, everyone]))
    return fit_raw(design, np.concatenate([lessons.share, np.full(2 * count, 0.5)]))[:count]


def _within_block_size(texts: Texts, lessons: Lessons) -> Lessons:
    """On a crowded prompt, keeps the earliest votes that fit into one block."""
    sides = np.column_stack([lessons.a, lessons.b]).ravel()
    voted = sides[np.sort(np.unique(sides, return_index=True)[1])]
    fits = np.ones(len(texts), dtype=bool)
    for rows in rows_by_label(texts.prompt[voted]).values():
        fits[voted[rows[_LARGEST_BLOCK:]]] = False
    return lessons.where(fits[lessons.a] & fits[lessons.b])


def _blocks(texts: Texts, reach: Floats) -> list[Blocks]:
    by_size: dict[int, list[Ints]] = {}
    for rows in rows_by_label(texts.prompt).values():
        by_size.setdefault(len(rows), []).append(rows)
    return [
        Blocks(np.stack(prompts), np.stack([_local_kernels(texts, rows, texts, rows, reach) for rows in prompts], 1))
        for prompts in by_size.values()
    ]


def _local_kernels(texts: Texts, rows: Ints, anchors: Texts, peers: Ints, reach: Floats) -> Floats:
    """Between outputs on one prompt: whether they are the same, and how alike they are in each view."""
    views = zip(texts.views(rows), anchors.views(peers), reach * START["reach"], strict=True)
    alike = [np.exp(-squared_distances(own, theirs) / usual) for own, theirs, usual in views]
    return np.stack([texts.digest[rows, None] == anchors.digest[peers], *alike])
