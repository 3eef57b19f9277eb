"""Check a batch column by column. Each distinct value is read once, however many rows hold it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from arena.base.arrays import Bools, Ints
from arena.errors import InvalidInput
from arena.imports.remarks import Remarks
from arena.imports.table import Batch
from arena.imports.validation import cells

_Value = TypeVar("_Value")

_REPAIRED = "holds NUL or half of a surrogate pair, which became U+FFFD."
_MAX_SPREADSHEET_CELL = 32_767
_CUT_SHORT = (
    f"has {_MAX_SPREADSHEET_CELL:,} characters, the most that a spreadsheet's cell holds, so it was probably cut short."
)
_READ_SINGLY = ("output", "reference")  # As keys, True and 1 would be one value.


@dataclass(frozen=True)
class Coded(Generic[_Value]):
    """A column as its distinct values, and each row's position among them."""

    values: list[_Value]
    codes: Ints

    def __iter__(self) -> Iterator[_Value]:
        return map(self.values.__getitem__, self.codes.tolist())

    def at(self, row: int) -> _Value:
        return self.values[int(self.codes[row])]

    def array(self, convert: Callable[[_Value], Any], dtype: type = np.int64) -> Any:
        converted: Any = np.array([convert(value) for value in self.values], dtype)
        if len(converted) == 1:
            return np.broadcast_to(converted, len(self.codes))
        return converted[self.codes]


class Records(NamedTuple, Generic[_Value]):
    """The good rows of a batch."""

    records: list[_Value]
    position: int


class Columns:
    def __init__(self, label: str, batch: Batch, remarks: Remarks) -> None:
        self._label, self._batch, self._remarks = label, batch, remarks
        self.rows = batch.rows
        self.refused: Bools = np.zeros(len(batch.rows), dtype=bool)

    def read(self, field: str, parse: Callable[[Any], _Value], skip: Bools | None = None) -> Coded[_Value]:
        """A cell that `parse` rejects is reported, and read as if it were empty. So are those to `skip`, unreported."""
        if field not in self._batch.columns:
            return Coded([parse(None)], np.broadcast_to(np.int64(0), len(self.rows)))
        column = self._batch.unescaped(field)
        if skip is not None:
            column = [None if skipped else cell for cell, skipped in zip(column, skip, strict=True)]
        distinct, codes = (column, np.arange(len(column))) if field in _READ_SINGLY else _factorised(column)
        if parse is cells.name and cells.are_plain_names(distinct):
            return Coded(list(distinct), codes)
        if full := [code for code, cell in enumerate(distinct) if _fills_a_cell(cell)]:
            self.warn(np.isin(codes, full), f"{field} {_CUT_SHORT}")
        if field in ("messages", "transcript", "later_turns", "contexts"):
            distinct = list(map(cells.decoded, distinct))
        values, repaired = [], []
        faults: defaultdict[tuple[type[InvalidInput], str], list[int]] = defaultdict(list)
        for code, cell in enumerate(distinct):
            try:
                if not cells.is_storable(cell):
                    cell = cells.storable(cell)
                    repaired.append(code)
                values.append(parse(cell))
                continue
            except InvalidInput as error:
                faults[type(error), str(error)].append(code)
            except RecursionError:
                faults[InvalidInput, "is nested too deeply"].append(code)
            values.append(parse(None))
        if repaired:
            self.warn(np.isin(codes, repaired), f"{field} {_REPAIRED}")
        for (kind, cause), faulty in faults.items():
            self.refuse(np.isin(codes, faulty), kind(f"{field} {cause}."))
        return Coded(values, codes)

    def refuse(self, which: Bools, cause: str | InvalidInput) -> None:
        """Each row is reported for its first fault only."""
        if rows := self._numbers(which & ~self.refused):
            self.refused |= which
            self._remarks.refuse(self._label, rows, cause)

    def warn(self, which: Bools, cause: str) -> None:
        if rows := self._numbers(which):
            self._remarks.warn(self._label, rows, cause)

    def _numbers(self, which: Bools) -> list[int]:
        return [self.rows[place] for place in np.flatnonzero(which).tolist()]


def _factorised(column: Sequence[Any]) -> tuple[Sequence[Any], Ints]:
    codes: defaultdict[Any, int] = defaultdict(count().__next__)
    try:
        numbered = np.fromiter(map(codes.__getitem__, column), np.int64, len(column))
    except TypeError:  # Lists and objects cannot be keys.
        return column, np.arange(len(column))
    return list(codes), numbered


def _fills_a_cell(cell: Any) -> bool:
    """Spreadsheets count an emoji as two characters."""
    may_be_full = isinstance(cell, str) and _MAX_SPREADSHEET_CELL // 2 < len(cell) <= _MAX_SPREADSHEET_CELL
    return may_be_full and _MAX_SPREADSHEET_CELL in (len(cell), len(cell.encode("utf-16-le", "replace")) // 2)
