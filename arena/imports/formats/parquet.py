"""Parquet, a batch at a time. It needs pyarrow, which is an extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from arena.errors import InvalidInput
from arena.imports.fields import UnknownLayout
from arena.imports.table import Batch, Reading, Table
from arena.imports.tools.recognition import recogniser

_SHORT_ROWS, _LONG_ROWS = 20_000, 500  # In a batch of plain votes, and in one that holds texts.


def read_parquet(label: str, path: Path, size_limit: str, reading: Reading) -> Table:
    with _opened(label, path) as file:
        headers, rows = file.schema_arrow.names, file.metadata.num_rows
        groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
        unpacked = sum(group.total_byte_size for group in groups)
        row_size = max((group.total_byte_size // max(1, group.num_rows) for group in groups), default=0)
    reading.limits.check(size_limit, unpacked, f"{label}: the unpacked file")
    reading.limits.check("max_record_bytes", row_size, f"{label}: one row")
    layout = recogniser(reading.naming)(label, headers)
    if layout is None:
        raise UnknownLayout(label, headers)
    batch_size = _SHORT_ROWS if layout.kind == "votes" else _LONG_ROWS

    def batches() -> Iterator[Batch]:
        done = 0
        with _opened(label, path) as file:
            for batch in file.iter_batches(batch_size, columns=list(dict.fromkeys(layout.headers.values()))):
                numbers = range(done + 1, done + batch.num_rows + 1)
                done += batch.num_rows
                columns = {field: _cells(batch.column(header)) for field, header in layout.headers.items()}
                yield Batch(numbers, columns, unpacked * done // max(1, rows), layout.unread)

    return Table(label, layout, batches, unpacked)


@contextmanager
def _opened(label: str, path: Path) -> Iterator[Any]:
    try:
        import pyarrow.parquet
    except ImportError:
        fix = "Install Arena with its extra, as arena[parquet], or save the file as CSV or JSON Lines."
        raise InvalidInput(f"{label}: reading Parquet needs pyarrow. {fix}") from None
    try:
        with path.open("rb") as binary, pyarrow.parquet.ParquetFile(binary) as file:
            yield file
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        raise InvalidInput(f"{label}: not a readable Parquet file ({str(error).strip()[:200]}).") from None


def _cells(column: Any) -> list[Any]:
    import pyarrow

    if pyarrow.types.is_timestamp(column.type):  # Python's own times have no nanoseconds.
        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    cells: list[Any] = column.to_pylist()
    return cells
