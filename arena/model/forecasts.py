"""What is kept of an evaluator's work, and what people are told about it."""

from datetime import datetime

import msgspec

from arena.model.evaluator import Card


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
