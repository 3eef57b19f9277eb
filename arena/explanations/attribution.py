"""Which differences and which slices of the prompts the votes show to matter, and how much of the gap each makes.

The model is Bradley-Terry with a strength for each variant, so a trait is worth something only if outputs that have it
beat others of the *same* variant. Terms join it one at a time, while the best one left passes a test that allows for
all that could have been chosen.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from arena.arenas.snapshot import Snapshot
from arena.base.arrays import Floats, Ints
from arena.explanations.slices import PromptSet, z_among
from arena.explanations.traits import Trait
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS, Design, fit_with_style
from arena.ratings.comparisons import Comparisons
from arena.ratings.intervals import Spread, estimate

_ERROR_RATE = 0.05  # For the traits, and as much again for the slices. Bonferroni's bound makes it less in practice.
_DEVIATION = 1.5  # Of the prior on an effect, in log-odds.
_MAX_TERMS, _TRIED_AT_EACH_STEP = 8, 3
# A trait that fills one category explains the votes about as well as the category does, and says what to fix.
_PREFERENCE_FOR_TRAITS = 1.3


@dataclass(frozen=True, eq=False)
class Term:
    cause: Trait | PromptSet
    columns: Floats  # A row of the design for the effect, and then for any that only has to be allowed for.
    lead: Floats  # The candidate's in it, on each prompt.
    z: float  # What its effect must reach.

    @property
    def deviation(self) -> float:
        return (
            self.cause.measure.effect_deviation if isinstance(self.cause, Trait) and self.cause.measure else _DEVIATION
        )


class Share(NamedTuple):
    """Of the gap, in points."""

    cause: Trait | PromptSet
    effect: float
    points: float
    low: float
    high: float


@dataclass(frozen=True)
class Model:
    comparisons: Comparisons
    terms: list[Term]

    def adding(self, term: Term) -> Self:
        return replace(self, terms=[*self.terms, term])

    @cached_property
    def design(self) -> Design:
        plain = self.comparisons.design
        deviations = np.array([term.deviation for term in self.terms for _ in term.columns])
        rows = np.vstack([plain.style, *(term.columns for term in self.terms)])
        return replace(plain, style=rows, effect_deviations=deviations)

    @cached_property
    def parameters(self) -> Floats:
        return fit_with_style(self.design, self.comparisons.score, np.zeros(self.design.variants))

    @cached_property
    def _spread(self) -> Spread:
        return estimate(self.design, self.comparisons.score, self.comparisons.cluster, self.parameters).of_effects()

    def effect(self, term: Term) -> tuple[float, float]:
        """In log-odds, and its margin."""
        place = sum(len(each.columns) for each in self.terms[: self.terms.index(term)])
        return float(self.parameters[self.design.variants + place]), float(self._spread.margin(term.z)[place])

    def supports(self, term: Term) -> bool:
        effect, margin = self.effect(term)
        return abs(effect) > margin

    def promise(self, terms: Sequence[Term]) -> list[float]:
        """Rao's score statistic for adding each term, which needs no new fit."""
        design, chance = self.design, self.design.win_chance(self.parameters)
        residual, information = design.weighed(self.comparisons.score - chance), design.weighed(chance * (1 - chance))
        covariance = np.linalg.inv(design.gram(information) + design.prior_precision)

        def statistic(term: Term) -> float:
            column = term.columns[0]
            overlap = design.project(information * column)
            variance = information @ column**2 - overlap @ covariance @ overlap + term.deviation**-2
            return float((residual @ column) ** 2 / variance)

        return [statistic(term) * (_PREFERENCE_FOR_TRAITS if isinstance(term.cause, Trait) else 1) for term in terms]


def terms_of(
    snapshot: Snapshot,
    rows: tuple[Ints, Ints],
    two: tuple[str, str],
    traits: list[Trait],
    slices: list[PromptSet],
    prompts: Ints,
) -> list[Term]:
    """`rows` are the outputs of each vote, and `prompts` those that the traits' leads are on."""
    z = z_among(max(sum(each.differs for each in traits), 1), _ERROR_RATE)
    terms = [Term(each, each.between(*rows)[None], each.lead, z) for each in traits]
    votes = snapshot.votes
    own, theirs = (1.0 * (votes.a == each) - (votes.b == each) for each in map(snapshot.variants.index, two))
    for each in slices if own.any() and theirs.any() else ():
        # The second row takes what the two have in common there, such as a subject on which a third variant is weak.
        columns = np.isin(votes.prompt, each.prompts) * np.array([own - theirs, own + theirs]) / 2
        terms.append(Term(each, columns, 1.0 * np.isin(prompts, each.prompts), z_among(len(slices), _ERROR_RATE)))
    return [term for term in terms if term.columns[0].any()]


def selected(comparisons: Comparisons, terms: list[Term], slice_gaps: dict[str, float]) -> Model:
    """Style is always allowed for. A slice counts only on the side of zero where its own gap lies."""
    model = Model(comparisons, [term for term in terms if isinstance(term.cause, Trait) and term.cause.measure])
    # Of two categories, "worse on one" and "better on the other" are the same term. The wider gap names it.
    left = sorted(
        (term for term in terms if term not in model.terms), key=lambda term: -abs(slice_gaps.get(term.cause.name, 0))
    )

    def stands(term: Term, wider: Model) -> bool:
        is_slice = isinstance(term.cause, PromptSet)
        return wider.supports(term) and not (
            is_slice and wider.effect(term)[0] * slice_gaps.get(term.cause.name, 0) <= 0
        )

    for _ in range(_MAX_TERMS):
        order = np.argsort(-np.round(model.promise(left), 1), kind="stable")[:_TRIED_AT_EACH_STEP]
        trials = ((left[each], model.adding(left[each])) for each in order)
        if not (found := next((trial for trial in trials if stands(*trial)), None)):
            break
        left.remove(found[0])
        model = found[1]
    return model


def shares_of(model: Model, gap: float, terms: Sequence[Term] | None = None) -> list[Share]:
    """Of those terms that differ and are supported, unless `terms` are given. The weightiest first."""
    if terms is None:
        terms = [term for term in model.terms if getattr(term.cause, "differs", True) and model.supports(term)]
    if not terms:
        return []
    # Effects that vary from prompt to prompt move the mean win rate by less than their mean would.
    varying = sum(model.effect(term)[0] * (term.lead - term.lead.mean()) for term in model.terms)
    chance = expit(gap / POINTS_PER_LOG_ODDS + varying)
    scale = POINTS_PER_LOG_ODDS * np.mean(chance * (1 - chance)) / (chance.mean() * (1 - chance.mean()))

    def share(term: Term) -> Share:
        effect, margin = model.effect(term)
        low, points, high = sorted(float(scale * term.lead.mean() * (effect + each)) for each in (-margin, 0, margin))
        return Share(term.cause, POINTS_PER_LOG_ODDS * effect, points, low, high)

    return sorted(map(share, terms), key=lambda each: -abs(each.points))
