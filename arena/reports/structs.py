"""Reports, and how they reach people. A stored `Report` must go on decoding, so a new field needs a default."""

from datetime import datetime
from typing import Literal, NamedTuple, get_args

import msgspec

from arena.base.arrays import Bools, Floats, Ints
from arena.ratings.structs import Result, Standings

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
    time: Floats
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
    summary: list[str]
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
