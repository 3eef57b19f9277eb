"""What the evaluator learns from, what it says about itself and new variants, and what is stored of that."""

from datetime import datetime

import msgspec
import numpy as np
from numpy.typing import NDArray

from arena.arenas.snapshot import Snapshot
from arena.base.arrays import Floats, Ints
from arena.ratings.structs import Result, Standings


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
    """A snapshot with its contents. `answers` and all arrays have an entry for each of its outputs."""

    snapshot: Snapshot
    answers: list[str]  # Without reasoning. For a file, its hex digest.
    prompt_texts: dict[int, str]
    prompt_ids: dict[int, str]
    series: dict[str, str] = {}  # By variant name.
    embeddings: NDArray[np.float32] | None = None
    descriptions: NDArray[np.float32] | None = None  # Of files: rows from `Medium.describe`.
    opinions: dict[str, Floats] = {}  # By judge. Higher is better, and NaN is unknown.
    altered: list[Altered] = []  # From `with_probes`.

    def families(self) -> Ints:
        """A number for each variant, which only the checkpoints of one series share."""
        labels: dict[tuple[bool, str], int] = {}
        keys = [(name in self.series, self.series.get(name, name)) for name in self.snapshot.variants]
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
    """`points` is how far an output with one standard deviation more of this feature is ahead."""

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
    hidden_votes: int  # The decided votes behind the accuracies.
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

    def is_trusted_for(self, *, style: bool) -> bool:
        errors = self.errors(style=style)
        return self.trusted and errors is not None and errors.beats_chance


class Score(msgspec.Struct, frozen=True):
    """The difference of two scores on one prompt is the log-odds of a win."""

    prompt_id: str
    variant: str
    sample: int
    score: float


class Predictions(Standings, frozen=True, kw_only=True):
    scores: list[Score]
    card: Card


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


class Recorded(Prediction, frozen=True, kw_only=True):
    forecast_id: int
    version: int
    trusted: bool
    made_at: datetime


class Outcome(msgspec.Struct, frozen=True, kw_only=True):
    """A prediction beside what people then voted, both on today's scale."""

    variant: str
    version: int
    trusted: bool
    made_at: datetime
    predicted: float
    predicted_low: float
    predicted_high: float
    rating: float
    low: float
    high: float
    votes: int
    held: bool  # The predicted interval holds people's rating.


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
