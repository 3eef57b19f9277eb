"""Reports, and how they reach people. A stored `Report` must go on decoding, so a new field needs a default."""

from datetime import datetime
from typing import Literal, NamedTuple, get_args

import msgspec

from arena.base.arrays import Bools, Ints
from arena.base.display import Result
from arena.ratings.plain_words import voted
from arena.ratings.structs import Standings
from arena.verdicts.structs import Call, Evidence

ReportFormat = Literal["html", "markdown", "json"]
Day = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
DAYS: tuple[Day, ...] = get_args(Day)
WebhookKind = Literal["slack", "teams", "google_chat", "discord", "json"]


class Movement(msgspec.Struct, frozen=True):
    """In points since the report before, with the two scales aligned."""

    variant: str
    change: float
    raw_change: float
    beyond_noise: bool  # The rating has left the interval that it had then.
    # In a report, the parts of `change`.
    by_votes: float | None = None  # New votes on the prompts that were there before.
    by_prompts: float | None = None  # Votes on new and revised prompts.
    by_exclusions: float | None = None  # All that changed how the earlier votes count.


class Lineup(NamedTuple):
    """The variants by status, newest first."""

    baseline: str | None
    waiting: list[str]
    active: list[str]
    retired: list[str]

    def best_first(self, board: Standings) -> list[str]:
        return [row.variant for row in voted(board) if row.variant not in self.retired]

    def baseline_for(self, candidate: str, board: Standings) -> str | None:
        """The arena's baseline, or else the best other variant by votes, or else the oldest active one."""
        choices = [self.baseline, *self.best_first(board), *reversed(self.active)]
        return next((each for each in choices if each and each != candidate), None)


class Decision(msgspec.Struct, frozen=True):
    action: Literal["ship", "vote", "hold"]
    candidate: str | None = None
    baseline: str | None = None


class WinRate(msgspec.Struct, frozen=True):
    """A verdict's difference and interval, as shares of the wins."""

    criterion: str
    verdict: Call
    source: Evidence
    rate: float
    low: float
    high: float


class Contender(msgspec.Struct, frozen=True):
    variant: str
    baseline: str
    verdict: Call  # By the arena's rule,
    source: Evidence
    criterion: str  # of which this came out worst.
    win_rates: list[WinRate]


class PromptSet(msgspec.Struct, frozen=True):
    """Those in use are not retired, excluded or from a battle. The changes are since the report before."""

    in_use: int
    last_id: int  # Any higher is new to the next report,
    last_revised_at: datetime | None  # and so is any later revision.
    added: int
    revised: int
    dropped: int  # Less those that came back.


class Turnout(msgspec.Struct, frozen=True):
    voter: str
    votes: int


class VoteChanges(msgspec.Struct, frozen=True, kw_only=True):
    """How many votes have left the standings since the report before, or have come back, by cause."""

    excluded: int = 0
    no_longer_excluded: int = 0
    deleted: int = 0  # By a rollback or a purge.
    undone: int = 0  # Or corrected by an import.
    left_out: int = 0  # Their prompts have been opened or found leaked.
    no_longer_left_out: int = 0
    new_but_left_out: int = 0


class StoredVotes(NamedTuple):
    """All of a criterion's votes, whether they count or not."""

    id: Ints
    voter: Ints
    prompt: Ints
    automatic: Bools
    undone: Bools
    excluded: Bools


class ReportedVotes(NamedTuple):
    """The ids of people's votes, as a report found them."""

    counted: Ints
    excluded: Ints
    left_out: Ints


class Section(msgspec.Struct, frozen=True):
    title: str
    sentences: list[str]


class Report(Result, frozen=True, kw_only=True):
    """It holds no prompt and no output."""

    arena: str
    simulated: bool
    week: str | None
    since: datetime
    until: datetime
    zone: str
    snapshot: str | None = None  # None for one that is not stored.
    summary: list[str]
    decision: Decision | None = None
    baseline: str | None = None
    rule: dict[str, float] = msgspec.field(default_factory=dict)
    contenders: list[Contender] = msgspec.field(default_factory=list)
    not_compared: int = 0
    leaders: dict[str, str | None] = msgspec.field(default_factory=dict)  # By criterion.
    retired: list[str] = msgspec.field(default_factory=list)
    prompts: PromptSet | None = None
    standings: Standings
    movements: list[Movement]
    evaluator_trusted: bool
    new_votes: int
    vote_changes: VoteChanges = VoteChanges()
    voter_cap: float | None = None  # 1 where there was no cap. Reports of schema 8 do not say.
    turnout: list[Turnout]
    sections: list[Section]


class ReportEntry(msgspec.Struct, frozen=True):
    id: int
    week: str | None
    until: datetime
    summary: str
    snapshot: str | None
    sent: bool


class Schedule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    enabled: bool = True
    day: Day = "monday"
    hour: int = 9
    zone: str = "UTC"


class Sending(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    paused: bool


class Subscription(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    subscribed: bool


class Reminders(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    enabled: bool


class Webhook(msgspec.Struct, frozen=True):
    id: int
    kind: WebhookKind
    host: str  # The rest of its address is often a secret.


class NewWebhook(Webhook, frozen=True):
    secret: str | None  # For checking signatures. Shown once.


class Delivery(msgspec.Struct, frozen=True):
    id: int
    report_id: int | None  # None for a request for votes.
    recipient: str
    state: Literal["pending", "sent", "failed"]
    attempts: int
    error: str | None
