"""The personal evaluator: how far one voter would move the team's prediction for a variant without votes.

What a voter thinks of a voted variant says nothing about a new one. Two things do carry over: their style
preferences, and how far they follow the team evaluator's scores.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from arena.arenas.dataset import NONE, Dataset, Outputs
from arena.base.arrays import Floats, Ints
from arena.ratings.comparisons import comparisons_of, output_rows
from arena.ratings.held_out import counts
from arena.ratings.intervals import Z_95
from arena.ratings.leaderboard import fit_of
from arena.taste.hierarchy import Deviation, hierarchy_of

_MAX_OPPONENTS = 20


@dataclass(frozen=True)
class OutputFeatures:
    """What can be said of any two outputs: how they differ in each style term, and then in substance."""

    outputs: Outputs
    columns: list[int]  # The style terms that were fitted.
    scores: Floats
    effects: Floats  # The team's. Its evaluator rewards style too, and substance is the rest of the score.

    def between(self, first: Ints, second: Ints) -> Floats:
        measures = self.outputs.style
        style = self.outputs.medium.style_differences(measures[first], measures[second])[:, self.columns]
        substance = np.nan_to_num(self.scores[first] - self.scores[second] - style @ self.effects)
        return np.column_stack([style, substance])


@dataclass(frozen=True)
class PersonalEvaluator:
    features: OutputFeatures
    field: Ints  # The rows of the voted variants' outputs, by prompt.
    deviation: Deviation  # In the features.
    unexplained: float  # The variance of a voter's liking for a variant, beyond its features.

    @classmethod
    def of(cls, dataset: Dataset, outputs: Outputs, scores: Floats | None, voter: int) -> Self:
        votes, comparisons = dataset.votes, comparisons_of(dataset, style=True)
        columns = [outputs.medium.style_terms.index(term) for term in comparisons.terms]
        known = np.full(len(outputs), np.nan) if scores is None else scores
        features = OutputFeatures(outputs, columns, known, fit_of(comparisons).effects)

        first, second = output_rows(votes, outputs)
        differences = features.between(first, second).T * ((first != NONE) & (second != NONE))
        deviations = np.append(comparisons.design.effect_deviations, 1.0)
        design = replace(comparisons.design, style=differences, effect_deviations=deviations)
        comparisons = replace(comparisons, design=design, terms=[*comparisons.terms, "substance"])
        hierarchy = hierarchy_of(votes, comparisons, fit_of(comparisons).parameters)

        whole, of_features = hierarchy.deviation(voter), slice(design.variants, None)
        field = np.flatnonzero(np.isin(outputs.variant, votes.variants) & counts(dataset, outputs.prompt))
        return cls(
            features=features,
            field=field[np.argsort(outputs.prompt[field], kind="stable")],
            deviation=Deviation(whole.mean[of_features], whole.covariance[of_features, of_features]),
            unexplained=hierarchy.unseen_variance,
        )

    def shift(self, variant: int, *, style: bool) -> tuple[float, float]:
        """In log-odds against the voted variants, with half the width of its 95% interval."""
        own, theirs = self._meetings(np.flatnonzero(self.features.outputs.variant == variant))
        lead = self.features.between(own, theirs).sum(axis=0) / max(len(own), 1)
        if style:
            lead[:-1] = 0
        shift, margin = self.deviation.along(lead[None])
        return shift.item(), float(np.hypot(margin.item(), Z_95 * np.sqrt(self.unexplained)))

    def _meetings(self, rows: Ints) -> tuple[Ints, Ints]:
        """Each of these outputs meets those of the field on its prompt, or an even sample of them."""
        prompts, wanted = self.features.outputs.prompt[self.field], self.features.outputs.prompt[rows]
        start = np.searchsorted(prompts, wanted)
        present = np.searchsorted(prompts, wanted, side="right") - start
        met = np.minimum(present, _MAX_OPPONENTS)
        own, turn = np.nonzero(np.arange(_MAX_OPPONENTS) < met[:, None])
        return rows[own], self.field[start[own] + (turn * present[own] // met[own] + own) % present[own]]
