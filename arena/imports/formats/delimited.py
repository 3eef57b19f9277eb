"""CSV and TSV, with any of the usual separators."""

import csv
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

from arena.errors import InvalidInput, LimitExceeded
from arena.imports.fields import UnknownLayout
from arena.imports.formats.encodings import utf8_size
from arena.imports.table import Grid, Reading, Recogniser, Row, Table
from arena.imports.tools.recognition import recogniser
from arena.media import attachment_fields, file_fields

_SEPARATORS = ",;\t|"
_MAX_CELLS = 16_384  # In a row, as in a spreadsheet.


def read_delimited(label: str, path: Path, encoding: str, reading: Reading) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), 4 * reading.limits.max_text_bytes))

    def rows(separator: str, *, padded: bool = False, strict: bool = False) -> Iterator[Row]:
        number = position = row_start = 0
        longest = reading.limits.max_record_bytes

        def lines(file: TextIO) -> Iterator[str]:
            """`csv` would take in a row of any length, over any number of lines, before it looked at its cells."""
            nonlocal position
            while line := file.readline(longest + 1):
                position += len(line) if len(line) < _MAX_CELLS else utf8_size(line)
                if position - row_start > longest:
                    reading.limits.check(
                        "max_record_bytes", position - row_start, f"{label}, row {number + 1}: one row"
                    )
                if 8 * len(line) > longest and 8 * line.count(separator) > longest:  # Too many to split in memory.
                    raise _TooWide(f"{label}, row {number + 1}")
                yield line

        with path.open(encoding=encoding, newline="") as file:
            reader = csv.reader(lines(file), delimiter=separator, skipinitialspace=padded, strict=strict)
            try:
                for number, cells in enumerate(reader, start=1):
                    if len(cells) > _MAX_CELLS:
                        raise _TooWide(f"{label}, row {number}")
                    row_start = position
                    yield number, cells, position
            except csv.Error as error:
                raise _explained(f"{label}, row {number + 1}", error, reading) from None

    recognise = recogniser(reading.naming)
    separator, grid = _header(label, rows, recognise)
    if grid.layout.headers.keys() & {*file_fields(), *attachment_fields()}:  # A cell may be a whole file, in base64.
        csv.field_size_limit(
            max(csv.field_size_limit(), 2 * max(reading.limits.max_image_bytes, reading.limits.max_audio_bytes))
        )

    # Only a header typed as `a, b, c` licenses dropping the spaces that begin a cell.
    padded = len(grid.header) > 1 and all(header.startswith(" ") for header in grid.header[1:])
    if padded:
        if grid.layout.kind in ("outputs", "prompts"):
            reading.remarks.warn(label, [], "spaces that begin a cell are dropped, as in the header. Quotes keep them.")
        grid = Grid.find(label, rows(separator, padded=True), recognise) or grid
    return Table(
        label,
        grid.layout,
        lambda: grid.batches(label, rows(separator, padded=padded, strict=True), reading.remarks),
        path.stat().st_size,
        separator=separator,
    )


def _header(label: str, rows: Callable[[str], Iterator[Row]], recognise: Recogniser) -> tuple[str, Grid]:
    """With its separator. Punctuation does not count in a header, so `;prompt` would pass for a lone column."""
    lone = None
    for separator in _SEPARATORS:
        with suppress(_BadQuotes, _TooWide):  # With the wrong separator, quotes and cells fall in the wrong places.
            if grid := Grid.find(label, rows(separator), recognise):
                if len(grid.header) > 1:
                    return separator, grid
                lone = lone or (separator, grid)
    if lone:
        return lone
    first_rows = [cells for separator in _SEPARATORS for _, cells, _ in islice(rows(separator), 5)]
    widest = max(first_rows, key=len)
    raise UnknownLayout(label, widest)


class _BadQuotes(InvalidInput):
    pass


class _TooWide(LimitExceeded):
    def __init__(self, place: str) -> None:
        super().__init__(f"{place}: the row is over the limit of {_MAX_CELLS:,} cells.")


def _explained(place: str, error: csv.Error, reading: Reading) -> InvalidInput:
    if "field limit" in str(error):
        limit = reading.limits.describe("max_text_bytes")
        return LimitExceeded(f"{place}: a cell is over {limit}, or its opening quote is never closed.")
    return _BadQuotes(
        f"{place}: a quote is not closed, or has text after it. "
        'Put the whole cell in quotes and double the quotes inside: "say ""hi""".'
    )
