"""The one shape of standings, for pages, the API, the terminal and Python, and the other views of them."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Literal

import msgspec

from arena.base.display import Display, ShownResult

Source = Literal["human", "predicted", "judge", "combined"]


class Standing(msgspec.Struct, frozen=True, kw_only=True):
    variant: str
    rank: int
    rank_best: int
    rank_worst: int
    rating: float
    low: float
    high: float
    raw_rating: float
    votes: int
    source: Source = "human"
    # Set for a prediction. An untrusted one takes no rank: its own say where it would fall among the voted variants.
    trusted: bool | None = None

    @property
    def margin(self) -> float:
        """Half the width of the interval."""
        return (self.high - self.low) / 2


class StyleEffect(msgspec.Struct, frozen=True):
    """Log-odds for one unit of the term (a − b) / (a + b + 1)."""

    effect: float
    low: float
    high: float


class LeftOut(msgspec.Struct, frozen=True, kw_only=True):
    """People's votes that do not count, because a variant may have been trained on their prompts."""

    votes: int = 0
    open_prompts: int = 0
    leaked_prompts: int = 0


class Provenance(msgspec.Struct, frozen=True, kw_only=True):
    made_on: date  # In UTC. With no time of day, so that the same votes give the same answer twice.
    version: str
    votes_digest: str
    snapshot: str | None
    purged_at: datetime | None  # When a purge last took something from that snapshot.


class Standings(ShownResult, frozen=True, kw_only=True):
    criterion: str
    style_control: bool
    votes: int
    automatic_ties: int
    derived_votes: int = 0  # Those among `votes` that follow from ratings of single outputs.
    prompts: int
    voters: int
    left_out: LeftOut = LeftOut()
    baseline: str | None = None
    by: str | None = None  # A factor, where the rows are its levels.
    standings: list[Standing]
    style: dict[str, StyleEffect]
    unrated: list[str]
    warnings: list[str]
    # Set only where there are newer votes than these: when these were read.
    stale_since: datetime | None = None
    provenance: Provenance | None = None  # Old reports have none.

    def display(self) -> Display:
        from arena.ratings.plain_words import display

        return display(self)

    def _records(self) -> tuple[Sequence[msgspec.Struct], type[msgspec.Struct]]:
        return self.standings, Standing


class Departure(msgspec.Struct, frozen=True):
    """A variant that is clearly better or worse than the sum of its levels."""

    variant: str
    points: float


class Combination(msgspec.Struct, frozen=True):
    """A prediction for levels that no voted variant combines."""

    levels: dict[str, str]
    rating: float
    low: float
    high: float


class Factors(msgspec.Struct, frozen=True):
    standings: dict[str, Standings]  # By factor.
    departures: list[Departure]
    untried: list[Combination]
    raw_leaders: dict[str, str] = {}  # By factor, a level whose lead is clear only without style control.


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


class FilterChoices(msgspec.Struct, frozen=True, kw_only=True):
    """What a page's form of filters offers."""

    criterion: str  # The one that is shown.
    criteria: list[str]
    has_trade_offs: bool
    variant_ids: dict[str, int]
    categories: list[str]
    has_exposed_prompts: bool
    voters: list[str]
    snapshots: list[str]
