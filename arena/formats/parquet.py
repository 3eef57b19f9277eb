"""Parquet, a batch at a time. It needs pyarrow, which is an extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

from arena.errors import InvalidInput
from arena.formats.fields import UnknownLayout
from arena.formats.foreign.recognition import recogniser
from arena.formats.table import Batch, Reading, Table

_SHORT_ROWS, _LONG_ROWS = 20_000, 500  # In a batch of plain votes, and in one that holds texts.


def read_parquet(label: str, path: Path, size_limit: str, reading: Reading) -> Table:
    with _opened(label, path) as file:
        headers, rows = file.schema_arrow.names, file.metadata.num_rows
        unpacked = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
    reading.limits.check(size_limit, unpacked, f"{label}: the unpacked file")
    layout = recogniser(reading.naming)(label, headers)
    if layout is None:
        raise UnknownLayout(label, headers)
    batch_size = _SHORT_ROWS if layout.kind == "votes" else _LONG_ROWS
    read = list(dict.fromkeys(layout.headers.values()))
    for size in accumulate(_repeated_text_sizes(label, path, read, batch_size)):
        reading.limits.check(size_limit, size, f"{label}: the text of all its cells")

    def batches() -> Iterator[Batch]:
        done = 0
        with _opened(label, path) as file:
            for batch in file.iter_batches(batch_size, columns=read):
                numbers = range(done + 1, done + batch.num_rows + 1)
                done += batch.num_rows
                columns = {field: _cells(batch.column(header)) for field, header in layout.headers.items()}
                yield Batch(numbers, columns, unpacked * done // max(1, rows))

    return Table(label, layout, batches, unpacked)


def _repeated_text_sizes(label: str, path: Path, headers: list[str], batch_size: int) -> Iterator[int]:
    """The file holds a repeated text once, in a dictionary, and reading copies it for each cell. Measuring does not."""
    with _opened(label, path) as file:
        # Each group has its own dictionaries, and pyarrow cannot give a nested column's for two groups at once.
        groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
        coded = [list(_coded_texts(group, headers)) for group in groups]
    with _opened(label, path, read_dictionary={name for names in coded for name in names}) as file:
        for number, names in enumerate(coded):
            for batch in file.iter_batches(batch_size, [number], names) if names else ():
                yield sum(map(_spelt_out, batch.columns))


def _coded_texts(group: Any, headers: list[str]) -> Iterator[str]:
    starts = tuple(f"{header}." for header in headers)
    for chunk in map(group.column, range(group.num_columns)):
        # pyarrow cannot keep a dictionary that its writer gave up halfway for a delta encoding.
        is_coded = "DICTIONARY" in (encodings := " ".join(chunk.encodings)) and "DELTA" not in encodings
        if is_coded and chunk.physical_type == "BYTE_ARRAY" and f"{chunk.path_in_schema}.".startswith(starts):
            yield chunk.path_in_schema


def _spelt_out(column: Any) -> int:
    from pyarrow import compute, types

    if types.is_dictionary(column.type):
        return compute.sum(compute.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    if types.is_struct(column.type):
        return sum(map(_spelt_out, column.flatten()))
    size: int = _spelt_out(column.values) if types.is_nested(column.type) else column.nbytes
    return size


@contextmanager
def _opened(label: str, path: Path, **options: Any) -> Iterator[Any]:
    try:
        import pyarrow.parquet
    except ImportError:
        fix = "Install Arena with its extra, as arena[parquet], or save the file as CSV or JSON Lines."
        raise InvalidInput(f"{label}: reading Parquet needs pyarrow. {fix}") from None
    try:
        with path.open("rb") as binary, pyarrow.parquet.ParquetFile(binary, **options) as file:
            yield file
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        raise InvalidInput(f"{label}: not a readable Parquet file ({str(error).strip()[:200]}).") from None


def _cells(column: Any) -> list[Any]:
    import pyarrow

    if pyarrow.types.is_timestamp(column.type):  # Python's own times have no nanoseconds.
        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    cells: list[Any] = column.to_pylist()
    return cells
