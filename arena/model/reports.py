"""Reports, and how they reach people. A stored `Report` must go on decoding, so a new field needs a default."""

from datetime import datetime
from typing import Literal, get_args

import msgspec

from arena.model.standings import Result, Standings

ReportFormat = Literal["html", "markdown", "json"]
Day = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
DAYS: tuple[Day, ...] = get_args(Day)
WebhookKind = Literal["slack", "json"]


class Movement(msgspec.Struct, frozen=True):
    """In points since the report before, with the two scales aligned."""

    variant: str
    change: float
    raw_change: float
    beyond_noise: bool  # The rating has left the interval that it had then.


class Turnout(msgspec.Struct, frozen=True):
    voter: str
    votes: int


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


class Subscription(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    subscribed: bool


class Webhook(msgspec.Struct, frozen=True):
    id: int
    kind: WebhookKind
    host: str  # The rest of its address is often a secret.


class NewWebhook(Webhook, frozen=True):
    secret: str | None  # For checking signatures. Shown once.


class Delivery(msgspec.Struct, frozen=True):
    id: int
    report_id: int
    recipient: str
    state: Literal["pending", "sent", "failed"]
    attempts: int
    error: str | None
