"""Times as people write them. One with no zone is UTC."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from dateutil import parser

from arena.base.wording import quoted
from arena.errors import InvalidInput
from arena.imports.validation import cells

_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})\b")
_NUMBER = re.compile(r"\d+([.,]\d+)?(e\+?\d+)?", re.IGNORECASE)
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")  # dateutil would read GMT+2 as two hours behind.
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_ADVICE = "Write it as 2026-10-31 14:30"


def times(every_cell: Callable[[], Iterable[Any]]) -> Callable[[Any], datetime | None]:
    """A reader of times. Whether 01/02 is in January is settled by the table's other dates."""

    @cache
    def orders_seen() -> set[bool]:
        dates = (_YEAR_LAST.search(cell) for cell in every_cell() if isinstance(cell, str))
        return {order for date in dates if date and (order := _day_first(date)) is not None}

    def day_first(written: str) -> bool:
        if not (date := _YEAR_LAST.search(written)):
            return False
        if date[2] == "-" and len(date[4]) == 2:
            raise InvalidInput(f"{quoted(written)} does not show which number is the year. {_ADVICE}")
        order = _day_first(date)
        if order is None and len(orders_seen()) == 1:
            [order] = orders_seen()
        if order is None and int(date[1]) != int(date[3]):
            raise InvalidInput(f"{quoted(written)} could have the day or the month first. {_ADVICE}")
        return bool(order)

    def time(cell: Any) -> datetime | None:
        if (written := cells.value(cell)) is None:
            return None
        try:
            moment = _machine_time(written) or _human_time(written, day_first(written))
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except InvalidInput:
            raise
        except (ValueError, ArithmeticError, OSError):
            raise InvalidInput(f"{quoted(written)} is not a date. {_ADVICE}") from None
        if not 1970 <= moment.year < 2200:
            raise InvalidInput(f"{quoted(written)} is in the year {moment.year}. {_ADVICE}")
        return moment

    return time


def _day_first(date: re.Match[str]) -> bool | None:
    if int(date[3]) > 12:
        return False
    return True if int(date[1]) > 12 else None


def _machine_time(written: str) -> datetime | None:
    if len(written) == 8 or not _NUMBER.fullmatch(written):  # Eight digits are 20261031.
        with suppress(ValueError):
            return datetime.fromisoformat(written)
    if not _NUMBER.fullmatch(written) or re.fullmatch(r"20\d{12}", written):
        return None
    number = float(written.replace(",", "."))
    if 30_000 < number < 100_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if not 1e8 < number < 1e20:
        raise ValueError(written)
    while number > 1e11:  # Milliseconds, microseconds or nanoseconds since 1970.
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _human_time(written: str, day_first: bool) -> datetime:
    def offset(zone: str | None, seconds: int | None) -> int:
        if zone and seconds is None:
            raise InvalidInput(f"{quoted(written)} names its time zone. Give an offset, such as +02:00")
        return seconds or 0

    # dateutil fills in what is missing. Two different defaults show whether it had to.
    first, second = (
        parser.parse(_NAMED_OFFSET.sub("", written[:100]), default=default, dayfirst=day_first, tzinfos=offset)
        for default in (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))
    )
    if first != second:
        raise ValueError(written)
    return first
