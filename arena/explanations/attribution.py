"""Which differences and which slices of the prompts the votes show to matter, and how much of the gap each makes.

The model is Bradley-Terry with a strength for each variant, so a trait is worth something only if outputs that have it
beat others of the *same* variant. Terms join it one at a time, while the best one left passes a test that allows for
all that could have been chosen.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from arena.arenas.dataset import Dataset
from arena.base.arrays import Floats, Ints
from arena.explanations.slices import PromptSet, z_among
from arena.explanations.traits import MIN_Z, Trait
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS, Design, fit_with_style
from arena.ratings.comparisons import Comparisons

_ERROR_RATE = 0.04  # For the traits, and as much again for the slices.
_DEVIATION = 2.5  # Of the prior on an effect, in log-odds.
_VOTES_OF_DOUBT = 20
_MAX_TERMS = 10


@dataclass(frozen=True, eq=False)
class Term:
    cause: Trait | PromptSet
    columns: Floats  # A row of the design for the effect, and then for any that only has to be allowed for.
    lead: Floats  # The candidate's in it, on each prompt.
    z: float  # What its effect must reach.

    @property
    def preference(self) -> float:
        """Of terms that explain the votes about equally well, the most particular one says best what to fix."""
        if isinstance(self.cause, PromptSet):
            return 1
        return 1.05 if self.cause.graded else 1.15 if self.cause.kind == "property" else 1.2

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
    rows: tuple[Ints, Ints]  # The outputs of each vote.
    terms: list[Term]

    def adding(self, term: Term) -> Self:
        return replace(self, terms=[*self.terms, term])

    def without(self, term: Term) -> Self:
        return replace(self, terms=[each for each in self.terms if each is not term])

    def effect(self, term: Term) -> tuple[float, float]:
        """In log-odds, and its standard error."""
        place = self._design.variants + sum(len(each.columns) for each in self.terms[: self.terms.index(term)])
        influence = self._covariance[place]
        variance = (
            self._variance(self._design.log_odds(influence)) + influence @ self._design.prior_precision @ influence
        )
        return float(self._parameters[place]), float(np.sqrt(variance))

    def z_of_adding(self, term: Term) -> float:
        """Rao's score test, which needs no new fit, and holds where one side wins every vote."""
        column, *others = (self._beyond_model(each) for each in term.columns)
        for other in others:
            weighted = self._information * other
            column = column - other * (weighted @ column) / (weighted @ other + term.deviation**-2)
        return abs(float(self._residual @ column)) / float(np.sqrt(self._variance(column) + term.deviation**-2))

    @cached_property
    def _design(self) -> Design:
        plain = self.comparisons.design
        deviations = np.array([term.deviation for term in self.terms for _ in term.columns])
        rows = np.vstack([plain.style, *(term.columns for term in self.terms)])
        return replace(plain, style=rows, effect_deviations=deviations)

    @cached_property
    def _parameters(self) -> Floats:
        return fit_with_style(self._design, self.comparisons.score, np.zeros(self._design.variants))

    @cached_property
    def _residual(self) -> Floats:
        return self._design.weighed(self.comparisons.score - self._design.win_chance(self._parameters))

    @cached_property
    def _information(self) -> Floats:
        chance = self._design.win_chance(self._parameters)
        return self._design.weighed(chance * (1 - chance))

    @cached_property
    def _covariance(self) -> Floats:
        return np.linalg.inv(self._design.gram(self._information) + self._design.prior_precision).astype(np.float64)

    def _beyond_model(self, column: Floats) -> Floats:
        return column - self._design.log_odds(self._covariance @ self._design.project(self._information * column))

    def _by_output(self, values: Floats, sign_of_b: int = -1) -> Floats:
        return np.bincount(np.append(*self.rows), np.append(values, sign_of_b * values)).astype(np.float64)

    def _variance(self, column: Floats) -> float:
        """Of `residual @ column`: from each vote's own luck, and from the merit that votes on one output share."""
        of_votes, of_outputs = self._noise
        shared = self._by_output(self._information * column)
        return float(of_votes * self._information @ column**2 + of_outputs * shared @ shared)

    @cached_property
    def _noise(self) -> tuple[float, float]:
        """By moments, from all the votes. The spread within a slice of ten prompts would be too rough a guide."""
        residual, information = self._residual, self._information
        together = np.square(self._by_output(residual)).sum() - 2 * residual @ residual
        could_be = np.square(self._by_output(information, 1)).sum() - 2 * information @ information
        of_outputs = max(float(together), 0) / max(float(could_be), 1)
        alone = (residual @ residual - 2 * of_outputs * information @ information) / information.sum()
        # A few votes that the model fits well, such as a few ties, are no sign that voters never disagree.
        few = self._design.parameters + _VOTES_OF_DOUBT
        return float(len(residual) * max(alone, 0) + few) / (
            max(len(residual) - self._design.parameters, 0) + few
        ), of_outputs


def terms_of(
    dataset: Dataset,
    rows: tuple[Ints, Ints],
    two: tuple[str, str],
    traits: list[Trait],
    slices: list[PromptSet],
    prompts: Ints,
) -> list[Term]:
    """`rows` are the outputs of each vote, and `prompts` those that the traits' leads are on."""
    # The more the two differ in a trait, the larger its part of the error rate.
    weights = np.array([each.z**2 - MIN_Z**2 + 1 if each.differs else 0 for each in traits])
    terms = [
        Term(each, each.between(*rows)[None], each.lead, z_among(weights.sum() / weight if weight else 1, _ERROR_RATE))
        for each, weight in zip(traits, weights, strict=True)
    ]
    votes = dataset.votes
    own, theirs = (1.0 * (votes.a == each) - (votes.b == each) for each in map(dataset.variants.index, two))
    for each in slices if own.any() and theirs.any() else ():
        # The second row takes what the two have in common there, such as a subject on which a third variant is weak.
        columns = np.isin(votes.prompt, each.prompts) * np.array([own - theirs, own + theirs]) / 2
        terms.append(
            Term(each, columns, np.isin(prompts, each.prompts).astype(np.float64), z_among(len(slices), _ERROR_RATE))
        )
    return [term for term in terms if term.columns[0].any()]


def selected(empty: Model, terms: list[Term], slice_gaps: dict[str, float]) -> Model:
    """A slice counts only on the side of zero where its own gap lies."""
    model, left = empty, list(terms)

    def gap(term: Term) -> float:
        return slice_gaps.get(term.cause.name, 0) if isinstance(term.cause, PromptSet) else 0

    for _ in range(_MAX_TERMS):
        passed = {term: z for term in left if (z := model.z_of_adding(term)) > term.z}
        # Of two categories, "worse on one" is the same term as "better on the other". The wider gap names it.
        merits = {term: z * term.preference + abs(gap(term)) / 1000 for term, z in passed.items()}
        for term in sorted(merits, key=merits.__getitem__, reverse=True):
            wider = model.adding(term)
            if isinstance(term.cause, Trait) or wider.effect(term)[0] * gap(term) > 0:
                break
        else:
            break
        left.remove(term)
        model = wider
    return model


def shares_of(chosen: Model, terms: list[Term], gap: float) -> list[Share]:
    """Of the chosen terms that differ between the two and stand beside the others. The weightiest first.

    Their sizes allow for all of style, as the leaderboard does.
    """
    if not chosen.terms:
        return []
    other_style = [term for term in terms if term.cause.kind == "style" and term not in chosen.terms]
    model = replace(chosen, terms=chosen.terms + other_style)
    # Effects that vary from prompt to prompt move the mean win rate by less than their mean would.
    varying = sum(model.effect(term)[0] * (term.lead - term.lead.mean()) for term in model.terms)
    chance = expit(gap / POINTS_PER_LOG_ODDS + np.asarray(varying))
    scale = POINTS_PER_LOG_ODDS * np.mean(chance * (1 - chance)) / (chance.mean() * (1 - chance.mean()))
    shares = []
    for term in (term for term in chosen.terms if isinstance(term.cause, PromptSet) or term.cause.differs):
        if (z := (model if term.cause.kind == "style" else chosen).without(term).z_of_adding(term)) > term.z:
            effect, error = model.effect(term)
            # In a rout the test is surer of the sign than the standard error is.
            sizes = abs(effect) + term.z * np.array([-min(error, abs(effect) / z), 0, error])
            low, points, high = sorted((scale * term.lead.mean() * np.sign(effect) * sizes).tolist())
            shares.append(Share(term.cause, POINTS_PER_LOG_ODDS * effect, points, low, high))
    return sorted(shares, key=lambda each: -abs(each.points))
