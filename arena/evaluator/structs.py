"""What the evaluator learns from, what it says about itself and new variants, and what is stored of that."""

import math
from datetime import datetime
from typing import Self

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from arena.arenas.dataset import Dataset, Outputs
from arena.base.arrays import Bools, Floats, Ints
from arena.base.display import Display, Result
from arena.errors import InvalidInput
from arena.media.features import Task
from arena.media.medium import Answered, Medium
from arena.ratings.structs import Standings
from arena.records import Steps


class Altered(msgspec.Struct, frozen=True):
    """Copies of the outputs at `rows`, all changed in one way. The other fields are as in a corpus."""

    change: str
    harmful: bool
    rows: Ints
    answers: list[str]
    style: Floats
    descriptions: NDArray[np.float32] | None = None
    embeddings: NDArray[np.float32] | None = None


class Corpus(msgspec.Struct, frozen=True, kw_only=True):
    """A dataset with its contents. `answers` and all arrays have an entry for each of its outputs."""

    dataset: Dataset
    answers: list[str]  # Without reasoning. For a file, its hex digest.
    prompt_texts: dict[int, str]
    prompt_ids: dict[int, str]
    references: dict[int, str] = {}  # By prompt.
    attachments: dict[int, str] = {}  # Hex digests, where the medium `reads_attachment`.
    categories: dict[int, str] = {}
    contexts: list[tuple[str, ...]] = []  # Empty if no output has any.
    steps: list[Steps] = []  # The same.
    cut_off: Bools | None = None  # As a file or an endpoint said.
    series: dict[str, str] = {}  # By variant name.
    embeddings: NDArray[np.float32] | None = None
    descriptions: NDArray[np.float32] | None = None  # Of files: rows from `Medium.describe`.
    opinions: dict[str, Floats] = {}  # By judge. Higher is better, and NaN is unknown.
    altered: list[Altered] = []  # From `with_probes`.

    def task(self, row: int) -> Task:
        prompt = int(outputs_of(self).prompt[row])
        contexts, steps = self.contexts[row] if self.contexts else (), self.steps[row] if self.steps else ()
        return Task(self.prompt_texts.get(prompt, ""), self.references.get(prompt, ""), contexts, steps=steps)

    def attachment(self, row: int) -> str | None:
        return self.attachments.get(int(outputs_of(self).prompt[row]))

    def answered(self, rows: Ints) -> list[Answered]:
        style, cut_off = outputs_of(self).style, self.cut_off
        return [
            Answered(self.answers[row], self.task(row), style[row], cut_off is not None and bool(cut_off[row]))
            for row in rows.tolist()
        ]

    def where(self, rows: Ints) -> Self:
        """With only these outputs, and all the votes."""
        arrays = {name: getattr(self, name) for name in ("cut_off", "embeddings", "descriptions")}
        return replace(
            self,
            dataset=replace(self.dataset, outputs=outputs_of(self).where(rows)),
            answers=[self.answers[row] for row in rows],
            contexts=[self.contexts[row] for row in rows] if self.contexts else [],
            steps=[self.steps[row] for row in rows] if self.steps else [],
            opinions={judge: opinion[rows] for judge, opinion in self.opinions.items()},
            altered=[],
            **{name: array[rows] for name, array in arrays.items() if array is not None},
        )

    def read_as(self, medium: Medium) -> Self:
        return replace(self, dataset=replace(self.dataset, outputs=replace(outputs_of(self), medium=medium)))

    def voted(self) -> Self:
        """With the outputs of the variants that have votes, and their altered copies."""
        is_voted = np.isin(outputs_of(self).variant, self.dataset.votes.variants)
        place = np.cumsum(is_voted) - 1
        altered = [replace(copies, rows=place[copies.rows]) for copies in self.altered]
        return replace(self.where(np.flatnonzero(is_voted)), altered=altered)

    def families(self) -> Ints:
        """A number for each variant, which only the checkpoints of one series share."""
        labels: dict[tuple[bool, str], int] = {}
        keys = [(name in self.series, self.series.get(name, name)) for name in self.dataset.variants]
        return np.array([labels.setdefault(key, len(labels)) for key in keys], np.int64)


class HiddenVariant(msgspec.Struct, frozen=True):
    variant: str
    predicted: float
    human: float


class RatingErrors(msgspec.Struct, frozen=True, kw_only=True):
    """How the predicted ratings of hidden variants compare with people's, in points."""

    mean_error: float
    average_error: float  # The same for "newcomer is average".
    rank_correlation: float | None
    margin: float  # Half the width of a predicted interval.
    beats_chance: bool
    variants: list[HiddenVariant]


class CalibrationBin(msgspec.Struct, frozen=True):
    """Of `votes` where the favourite was given about the chance `predicted`, it won the share `observed`."""

    predicted: float
    observed: float
    votes: int


class LearningPoint(msgspec.Struct, frozen=True):
    votes: int
    accuracy: float


class Reward(msgspec.Struct, frozen=True):
    """`points` is how far an output with clearly more of this feature is ahead, by the votes."""

    words: str
    points: float


class Probe(msgspec.Struct, frozen=True, kw_only=True):
    """How far a change moved the scores of a sample. A harmful one should lower them, and no other move them."""

    change: str
    harmful: bool
    points: float
    passed: bool
    outputs: int


class Card(Result, frozen=True, kw_only=True):
    """How far an evaluator can be trusted. Shares run from 0 to 1; None marks what could not be measured."""

    trusted: bool
    reason: str
    votes: int  # Those it learnt from.
    variants: int
    embeddings: bool
    held_out_accuracy: float | None  # On each prompt's decided votes, having learnt from those on the others.
    simple_rule: str  # The best of those that read nothing, such as "Shorter wins".
    simple_rule_accuracy: float | None  # On the same votes.
    error_scale: float  # Of predicted intervals. See `calibration.py`.
    hidden_votes: int  # The decided votes behind the next three, each on a variant that was hidden.
    accuracy: float | None
    longer_wins_accuracy: float | None  # Of the medium's `simple_rule`.
    average_accuracy: float | None  # Of "newcomer is average".
    human_agreement: float | None
    calibration_error: float | None
    calibration: list[CalibrationBin]
    raw: RatingErrors | None
    style_controlled: RatingErrors | None
    learning_curve: list[LearningPoint]
    rewards: list[Reward]
    medium: str
    judges: list[str]  # Those that it could learn from.
    probes: list[Probe]

    def errors(self, *, style: bool) -> RatingErrors | None:
        return self.style_controlled if style else self.raw


class StandaloneCard(Result, frozen=True, kw_only=True):
    """Of an evaluator that is saved as a file. Saved ones must go on decoding, so a new field needs a default."""

    criterion: str
    medium: str
    version: str  # Of Arena.
    votes: int
    trusted: bool
    reason: str
    accuracy: float | None  # On each prompt's decided votes, having learnt from those on the others.
    simple_rule: str
    simple_rule_accuracy: float | None


class Score(msgspec.Struct, frozen=True):
    """The difference of two scores on one prompt is the log-odds of a win."""

    prompt_id: str
    variant: str
    sample: int
    score: float


class Scored(msgspec.Struct, frozen=True, kw_only=True):
    """What an evaluator makes of a corpus. An output that it has not scored has NaN."""

    raw: Floats
    controlled: Floats  # With style taken out.
    draws: dict[str, list[float]]  # How each variant's mean score moves in draws from the posterior.

    def where(self, rows: Ints) -> Self:
        return replace(self, raw=self.raw[rows], controlled=self.controlled[rows])


class PairForecast(msgspec.Struct, frozen=True):
    """For the outputs of two variants, by an evaluator that had seen no vote on one of them."""

    scored: Scored
    card: Card
    unvoted: list[str]  # Those of the two that it had seen no vote on.
    warnings: list[str]


class Predictions(Standings, frozen=True, kw_only=True):
    scores: list[Score]
    card: Card

    def display(self) -> Display:
        display = Standings.display(self)
        return display._replace(notes=[self.card.reason, *display.notes])


class Ratings(msgspec.Struct, frozen=True, array_like=True):
    style_controlled: float
    raw: float

    def pick(self, style: bool) -> float:
        return self.style_controlled if style else self.raw


class Prediction(msgspec.Struct, frozen=True, kw_only=True):
    """A rating that was predicted before any vote on its variant."""

    variant: str
    ratings: Ratings
    margins: Ratings
    anchors: dict[str, Ratings]  # Those of the voted variants, on the same scale.
    warnings: list[str] = []


class Recorded(Prediction, frozen=True, kw_only=True):
    forecast_id: int
    version: int
    trusted: bool
    made_at: datetime
    inputs: int  # How many outputs and judges' opinions it rests on.
    in_use: bool  # False once a purge has taken votes that its evaluator learnt from.
    superseded: bool  # Its variant is retired, or an earlier checkpoint of its series.


class OnRecord(msgspec.Struct, frozen=True):
    """All that is stored of a criterion's predictions."""

    predictions: list[Recorded]  # Newest first.
    warnings: list[str]  # Of the latest forecast.
    card: Card | None  # Of the evaluator in use.


class Outcome(msgspec.Struct, frozen=True, kw_only=True):
    """A prediction beside what people then voted, both on today's scale."""

    variant: str
    version: int
    trusted: bool
    made_at: datetime
    predicted_then: float  # As it was made. New variants and baselines have shifted the scale since.
    predicted: float
    predicted_low: float
    predicted_high: float
    rating: float
    low: float
    high: float
    votes: int
    held: bool  # The two are no further apart than their intervals allow.

    @property
    def is_too_early(self) -> bool:
        return self.high - self.low > self.predicted_high - self.predicted_low

    @property
    def standard_error(self) -> float:
        """The miss, in the deviations that were expected of it."""
        return (
            4
            * (self.predicted - self.rating)
            / math.hypot(self.predicted_high - self.predicted_low, self.high - self.low)
        )


class Version(msgspec.Struct, frozen=True):
    version: int
    created_at: datetime
    votes: int
    embeddings: str | None
    trusted: bool
    accuracy: float | None


class TrainingStatus(msgspec.Struct, frozen=True, kw_only=True):
    criterion: str
    pending: bool  # Training or predicting is due, or under way.
    progress: float | None  # From 0 to 1 while it is under way.
    obstacle: str | None
    version: int | None
    card: Card | None


class EvaluatorStatus(TrainingStatus, frozen=True, kw_only=True):
    tries: int  # Variants that were ever predicted in this arena.
    track_record: list[Outcome]
    versions: list[Version]


class OutputScore(msgspec.Struct, frozen=True):
    id: int
    prompt_id: str
    variant: str
    sample: int
    score: float
    prompt_mean: float  # Scores mean something only against others on the same prompt.


def outputs_of(corpus: Corpus) -> Outputs:
    if corpus.dataset.outputs is None:
        raise InvalidInput("The evaluator needs outputs.")
    return corpus.dataset.outputs
