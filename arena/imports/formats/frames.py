"""Data frames and columns, of any library."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from arena.base.wording import quoted
from arena.errors import InvalidInput


def headers_of(frame: Any) -> list[Any]:
    return list(frame.column_names if hasattr(frame, "column_names") else frame.columns)


def columns_of(frame: Any) -> dict[Any, Any]:
    """A named index is a column too."""
    names = headers_of(frame)
    index = [name for name in getattr(getattr(frame, "index", None), "names", ()) if name not in (None, *names)]
    return {name: frame.index.get_level_values(name) for name in index} | {name: frame[name] for name in names}


def records_of(label: str, data: Any) -> Iterator[Any]:
    """From a frame, a mapping of columns, or records."""
    if hasattr(data, "columns"):
        if len(set(headers := headers_of(data))) < len(headers):
            raise InvalidInput(f"{label}: two columns are named {quoted(max(headers, key=headers.count))}.")
        data = columns_of(data)
    if isinstance(data, Mapping):
        columns = {header: as_list(label, str(header), column) for header, column in data.items()}
        if len(set(map(len, columns.values()))) > 1:
            raise InvalidInput(f"{label}: the columns differ in length.")
        return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    if not isinstance(data, Iterable) or isinstance(data, bytes):
        raise InvalidInput(f"{label}: expected a path, records or columns, not {type(data).__name__}.")
    return iter(data)


def as_list(label: str, header: str, column: Any) -> Sequence[Any]:
    if isinstance(column, list | tuple):
        return column
    if isinstance(column, str | bytes | Mapping) or not isinstance(column, Iterable):
        raise InvalidInput(f"{label}: {header!r} must be a column of values. For one record, pass a list.")
    if getattr(column, "ndim", 1) == 0:
        raise InvalidInput(f"{label}: {header!r} must be a column of values, not a single one.")
    if isinstance(dtype := getattr(column, "dtype", None), np.dtype) and dtype.kind == "f":
        # One NaN for all the gaps. Separate ones are all unequal, and each would be read on its own.
        numbers = np.asarray(column)
        cells = numbers.astype(object)
        cells[np.isnan(numbers)] = math.nan
        column = cells
    for conversion in ("tolist", "to_list", "to_pylist"):  # numpy and pandas, Polars, Arrow.
        if hasattr(column, conversion):
            values: list[Any] = getattr(column, conversion)()
            return values
    return list(column)
