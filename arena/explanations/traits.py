"""What can be measured on outputs, and in which of it two variants differ. No vote is read here."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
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
    """The rows of the candidate's and the baseline's outputs that answer the same prompt."""

    own: Ints
    theirs: Ints


@dataclass(frozen=True)
class Trait:
    kind: Kind
    name: str
    values: Floats  # For each output. NaN is unknown.
    sides: Sides
    measure: StyleMeasure | None = None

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
        sizes = np.abs(self.values[self.sides.own] - self.values[self.sides.theirs])
        return float(np.median(sizes[sizes > 0])) if (sizes > 0).any() else 1.0


def traits_of(corpus: Corpus, sides: Sides, needed: Ints, checks: Mapping[str, Floats]) -> list[Trait]:
    """Every measure of style, and each other trait that differs. Those are measured on the `needed` rows only."""
    outputs, medium = outputs_of(corpus), corpus.dataset.medium
    needed = needed[np.argsort(outputs.prompt[needed], kind="stable")]  # A prompt is then parsed once.
    values = np.full((len(outputs), len(medium.properties)), np.nan)
    phrases: dict[int, set[str]] = {}
    for row, answered in zip(needed.tolist(), corpus.answered(needed), strict=True):
        description = None if corpus.descriptions is None else corpus.descriptions[row]
        values[row], phrases[row] = medium.traits(answered, description)
    others = [
        *(Trait("property", words, column, sides) for words, column in zip(medium.properties, values.T, strict=True)),
        *(Trait("check", name, results, sides) for name, results in checks.items()),
        *_habits(corpus, sides, phrases),
    ]
    style = [Trait("style", each.name, outputs.style[:, place], sides, each) for place, each in enumerate(medium.style)]
    return style + [each for each in others if each.differs]


def _habits(corpus: Corpus, sides: Sides, phrases: dict[int, set[str]]) -> Iterator[Trait]:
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
        yield Trait("phrase", quotation, values, sides)
        if len(taken) == _MAX_PHRASES:
            return


def _is_same_habit(phrase: str, has: Bools, words: set[str], other_has: Bools) -> bool:
    """It is in the same outputs as the other, or is a form of it that some of them have."""
    among = has.sum() if words.intersection(phrase.split()) else max(has.sum(), other_has.sum())
    return bool((has & other_has).sum() >= _SAME_OUTPUTS * among)
