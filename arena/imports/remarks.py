"""Errors and warnings about rows, gathered so that one message can name them all."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from arena.base.wording import counted, listed
from arena.errors import InvalidInput, LimitExceeded

UNNUMBERED = 0  # The row of a file in a folder. Its cause names it instead.

_MAX_CAUSES = 20
_MAX_WARNINGS = 100
_MAX_ROWS = 5


@dataclass
class _Rows:
    first: list[int] = field(default_factory=list)
    total: int = 0

    def __str__(self) -> str:
        numbers = [str(row) for row in self.first]
        if self.total > len(numbers):
            numbers.append(f"{self.total - len(numbers):,} more")
        return f", {'row' if self.total == 1 else 'rows'} {listed(numbers)}" if numbers else ""


class Remarks:
    def __init__(self) -> None:
        self._errors: dict[tuple[str, str], _Rows] = {}
        self._warnings: dict[tuple[str, str], _Rows] = {}
        self._unlisted: set[int] = set()
        self._kind: type[InvalidInput] = InvalidInput

    @property
    def warnings(self) -> list[str]:
        more = [f"{counted(len(self._unlisted), 'more warning')}, not listed."] if self._unlisted else []
        return _lines(self._warnings) + more

    @property
    def has_errors(self) -> bool:
        return bool(self._errors)

    def warn(self, label: str, rows: Iterable[int], cause: str) -> None:
        if (label, cause) in self._warnings or len(self._warnings) < _MAX_WARNINGS:
            _add(self._warnings, label, rows, cause)
        else:
            self._unlisted.add(hash((label, cause)))

    def refuse(self, label: str, rows: Iterable[int], cause: str | InvalidInput) -> None:
        if isinstance(cause, LimitExceeded):
            self._kind = LimitExceeded
        _add(self._errors, label, rows, str(cause))
        if len(self._errors) >= _MAX_CAUSES:
            raise self._kind("\n".join([*_lines(self._errors), "Checking stopped here."]))

    def raise_errors(self) -> None:
        if self._errors:
            raise self._kind("\n".join(_lines(self._errors)))


class IgnoredRemarks(Remarks):
    """For reading again what has been remarked on already."""

    def warn(self, label: str, rows: Iterable[int], cause: str) -> None:
        pass

    def refuse(self, label: str, rows: Iterable[int], cause: str | InvalidInput) -> None:
        pass


@contextmanager
def labelled(label: str) -> Iterator[None]:
    """Makes a sentence of a cause that is raised, with the file that it is about."""
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{label}: {error}.") from None


def _add(remarks: dict[tuple[str, str], _Rows], label: str, rows: Iterable[int], cause: str) -> None:
    known = remarks.setdefault((label, cause), _Rows())
    for row in rows:
        if row not in known.first and row != UNNUMBERED:
            known.total += 1
            if len(known.first) < _MAX_ROWS:
                known.first.append(row)


def _lines(remarks: dict[tuple[str, str], _Rows]) -> list[str]:
    in_order = sorted(remarks.items(), key=lambda remark: (remark[0][0], not remark[1].first, remark[1].first[:1]))
    return [f"{label}{rows}: {cause}" for (label, cause), rows in in_order]
