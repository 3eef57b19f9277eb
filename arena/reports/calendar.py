"""When a weekly report falls due."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from arena.reports.structs import DAYS, Schedule


def next_after(schedule: Schedule, moment: datetime) -> datetime:
    """By the local clock: an hour that it skips falls due right after, and one that it repeats the first time."""
    zone = ZoneInfo(schedule.zone)
    today = moment.astimezone(zone).date()
    day = today + timedelta(days=(DAYS.index(schedule.day) - today.weekday()) % 7)
    slots = (datetime.combine(day + timedelta(weeks=n), time(schedule.hour), zone).astimezone(UTC) for n in range(3))
    return next(slot for slot in slots if slot > moment)


def week_of(schedule: Schedule, moment: datetime) -> str:
    return moment.astimezone(ZoneInfo(schedule.zone)).strftime("%G-W%V")
