"""What can be measured on outputs, and in which of it two variants differ. No vote is read here."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from arena.base.arrays import Bools, Floats, Ints
from arena.evaluator.structs import Corpus, outputs_of
from arena.explanations.structs import Kind
from arena.media.features import relative_difference
from arena.media.medium import StyleMeasure

MIN_Z = 2.5  # Of the mean difference over the prompts. Below it, the two may well not differ at all.
_MIN_MEAN_DIFFERENCE = 0.02
_MAX_PHRASES, _PHRASES_TRIED = 10, 400
_MIN_USES, _MIN_RATIO = 5, 2.5  # A phrase that both use often is just language.
_SAME_OUTPUTS = 0.7  # Two phrases that share this much of their outputs are one habit.


@dataclass(frozen=True)
class Sides:
    """The rows of outputs that answer the same prompt, two by two."""

    own: Ints
    theirs: Ints


@dataclass(frozen=True)
class Trait:
    kind: Kind
    name: str
    values: Floats  # For each output. NaN is unknown.
    sides: Sides
    voted: Sides  # The two outputs of each vote.
    measure: StyleMeasure | None = None
    number: int | None = None  # In place of the name, of a phrase that may not be quoted.

    @cached_property
    def graded(self) -> bool:
        return self.measure is not None or not np.isin(self.values[np.isfinite(self.values)], (0, 1)).all()

    def between(self, a: Ints, b: Ints) -> Floats:
        """From −1 to 1: how much more of it the outputs `a` have than the outputs `b`."""
        if self.measure:
            return relative_difference(self.values[a], self.values[b])
        difference = np.nan_to_num(self.values[a] - self.values[b])
        return np.tanh(difference / self._usual_difference) if self.graded else difference

    def worth(self, effect: float) -> float:
        """Of having it, or of the style measure's example, or else of a usual difference."""
        return effect * (self.measure.example_difference if self.measure else math.tanh(1) if self.graded else 1)

    @cached_property
    def lead(self) -> Floats:
        """The candidate's, on each prompt."""
        return self.between(self.sides.own, self.sides.theirs)

    @cached_property
    def z(self) -> float:
        """As in a sign test, or McNemar's."""
        return abs(float(self.lead.sum())) / max(float(np.linalg.norm(self.lead)), 1e-9)

    @property
    def differs(self) -> bool:
        return self.z >= MIN_Z and abs(self.lead.mean()) >= _MIN_MEAN_DIFFERENCE

    @property
    def shares(self) -> tuple[float, float]:
        if self.graded:
            return float(np.mean(self.lead > 0)), float(np.mean(self.lead < 0))
        return float(np.nanmean(self.values[self.sides.own])), float(np.nanmean(self.values[self.sides.theirs]))

    @cached_property
    def _usual_difference(self) -> float:
        """As voters met it, so that a far larger one between these two is not worth ever more."""
        among = self.voted if len(self.voted.own) else self.sides
        sizes = np.abs(self.values[among.own] - self.values[among.theirs])
        return float(np.median(sizes[sizes > 0])) if (sizes > 0).any() else 1.0


def traits_of(corpus: Corpus, sides: Sides, voted: Sides, checks: Mapping[str, Floats], *, quotes: bool) -> list[Trait]:
    """Every measure of style, and each other trait that differs."""
    outputs, medium = outputs_of(corpus), corpus.dataset.medium
    needed = np.unique(np.concatenate([sides.own, sides.theirs, voted.own, voted.theirs]))
    needed = needed[np.argsort(outputs.prompt[needed], kind="stable")]  # A prompt is then parsed once.
    values = np.full((len(outputs), len(medium.properties)), np.nan)
    phrases: dict[int, set[str]] = {}
    for row, answered in zip(needed.tolist(), corpus.answered(needed), strict=True):
        description = None if corpus.descriptions is None else corpus.descriptions[row]
        values[row], phrases[row] = medium.traits(answered, description)
    habits = (each for each in _habits(corpus, sides, voted, phrases) if each.differs)
    others = [
        *(
            Trait("property", words, column, sides, voted)
            for words, column in zip(medium.properties, values.T, strict=True)
        ),
        *(Trait("check", name, results, sides, voted) for name, results in checks.items()),
        *(each if quotes else replace(each, name="", number=number) for number, each in enumerate(habits, start=1)),
    ]
    style = [
        Trait("style", each.name, outputs.style[:, place], sides, voted, each)
        for place, each in enumerate(medium.style)
    ]
    return style + [each for each in others if each.differs]


def _habits(corpus: Corpus, sides: Sides, voted: Sides, phrases: dict[int, set[str]]) -> Iterator[Trait]:
    """The phrases that one of the two uses far more than the other."""
    own, theirs = Counter[str](), Counter[str]()
    for first, second in zip(sides.own.tolist(), sides.theirs.tolist(), strict=True):
        own.update(phrases[first])
        theirs.update(phrases[second])
    lopsided = {
        phrase: (times - rarer[phrase]) / (times + rarer[phrase]) ** 0.5
        for oftener, rarer in ((own, theirs), (theirs, own))
        for phrase, times in oftener.items()
        if times >= _MIN_USES and times >= _MIN_RATIO * rarer[phrase]
    }
    rows, taken = np.array(list(phrases), np.int64), list[tuple[set[str], Bools]]()
    for phrase in sorted(lopsided, key=lambda each: (-lopsided[each], -len(each), each))[:_PHRASES_TRIED]:
        has = np.array([phrase in each for each in phrases.values()])
        if any(_is_same_habit(phrase, has, *other) for other in taken):
            continue
        values = np.full(len(corpus.answers), np.nan)
        values[rows] = has
        quotation = corpus.dataset.medium.quotation(phrase, [corpus.answers[row] for row in np.sort(rows[has])])
        taken.append(({*phrase.split(), *quotation.lower().split()}, has))
        yield Trait("phrase", quotation, values, sides, voted)
        if len(taken) == _MAX_PHRASES:
            return


def _is_same_habit(phrase: str, has: Bools, words: set[str], other_has: Bools) -> bool:
    """It is in the same outputs as the other, or is a form of it that some of them have."""
    among = has.sum() if words.intersection(phrase.split()) else max(has.sum(), other_has.sum())
    return bool((has & other_has).sum() >= _SAME_OUTPUTS * among)
