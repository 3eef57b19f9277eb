"""The state of an arena at a glance. Nothing here holds a prompt or an output."""

from datetime import date

import msgspec

from arena.base.display import Result
from arena.ratings.structs import Standings
from arena.reports.structs import Movement
from arena.verdicts.structs import Verdict


class Step(msgspec.Struct, frozen=True):
    text: str
    action: str  # The words on its button.
    link: str
    done: bool = False


class Week(msgspec.Struct, frozen=True):
    """Today and the six days before, in UTC, by the dates of the votes."""

    since: date
    votes: int
    voters: int
    newly_rated: list[str]
    movements: list[Movement]  # Largest first.


class Overview(Result, frozen=True, kw_only=True):
    headline: str
    standings: Standings
    ruling: Verdict | None  # On the leader, where the arena has a decision rule.
    week: Week
    waiting: list[str]  # Newest first.
    verdicts: list[Verdict]  # On the newest of those, against the baseline or else the leader.
    findings: int | None  # For owners: the audit's warnings and critical findings that nobody has dismissed.
    first_steps: list[Step]  # For owners, until people's votes have separated any two variants.
    next_step: Step | None
