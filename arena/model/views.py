"""Other ways to look at the standings."""

from datetime import datetime

import msgspec

from arena.model.standings import Source, Standing


class Meeting(msgspec.Struct, frozen=True):
    """How `variant` did against `opponent`, as shares of the wins, a tie counting half."""

    variant: str
    opponent: str
    votes: int
    observed: float | None  # None if they never met.
    expected: float | None  # From the raw ratings. None if no chain of votes links them.


class Matrix(msgspec.Struct, frozen=True):
    criterion: str
    variants: list[str]
    meetings: list[Meeting]
    warnings: list[str]


class Moment(msgspec.Struct, frozen=True):
    at: datetime
    votes: int
    standings: list[Standing]


class History(msgspec.Struct, frozen=True):
    criterion: str
    style_control: bool
    moments: list[Moment]
    warnings: list[str]


class Series(msgspec.Struct, frozen=True):
    name: str
    keep_active: int | None  # Older active members retire by themselves beyond this many.
    checkpoints: list[Standing]  # Oldest first.
    unrated: list[str]
    warnings: list[str]


class SeriesRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    keep_active: int | None


class Expense(msgspec.Struct, frozen=True):
    """A rating, beside the mean cost or latency of the variant's outputs."""

    variant: str
    amount: float
    rating: float
    low: float
    high: float
    source: Source
    frontier: bool  # Nothing else is both cheaper and rated higher.


class Expenses(msgspec.Struct, frozen=True):
    cost: list[Expense]
    latency_ms: list[Expense]
    warnings: list[str]


class PromptResult(msgspec.Struct, frozen=True):
    id: int
    prompt_id: str
    excerpt: str
    votes: int
    observed: float
    expected: float


class Comment(msgspec.Struct, frozen=True):
    at: datetime
    voter: str | None
    criterion: str
    opponent: str
    result: str  # won, lost, tie or both_bad, for the variant.
    comment: str


class Profile(msgspec.Struct, frozen=True):
    variant: str
    standing: Standing | None
    meetings: list[Meeting]
    best_prompts: list[PromptResult]
    worst_prompts: list[PromptResult]
    comments: list[Comment]
    warnings: list[str]
