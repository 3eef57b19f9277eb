"""What every format is turned into: batches of raw cells, by field."""

import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from arena.config import MB, Limits
from arena.errors import InvalidInput
from arena.imports.fields import Kind, Layout, Naming, UnknownLayout, check_width, headers_of
from arena.imports.remarks import Remarks
from arena.imports.whole import Setup

_BATCH_ROWS = 5000  # More would outgrow the processor's cache, and be read at half the speed.
_BATCH_BYTES = 8 * MB
_ROWS_ABOVE_HEADER = 50

_Item = TypeVar("_Item")

Recogniser = Callable[[str, Iterable[str]], Layout | None]  # From a label and headers.
ReadFile = Callable[[], bytes]
Locate = Callable[[str], ReadFile]  # From the path that a row gives.


UNNAMED = "-"  # An uploaded file of this name is like the body of a request: its name says nothing.


class File(NamedTuple):
    name: str  # As its owner knows it; an upload's path is only a temporary one.
    path: Path
    size_limit: str = "max_import_bytes"
    names_variant: bool = True
    is_local: bool = False  # Then it may be a folder, and its rows may name images beside it.

    @classmethod
    def local(cls, path: str | os.PathLike[str]) -> "File":
        return cls(os.fspath(path), Path(path), is_local=True)


@dataclass(frozen=True)
class Reading:
    """What one import, or one call of the library, shares between its files."""

    limits: Limits
    encoding: str | None = None
    remarks: Remarks = field(default_factory=Remarks)
    naming: Naming = field(default_factory=Naming)
    names_unread_columns: bool = True  # Otherwise only those that look like a misspelt field.
    cleanup: ExitStack = field(default_factory=ExitStack)  # Open archives. Close it when all has been read.

    def told(self, **said: Any) -> "Reading":
        """The same, as if this had been said of the files too."""
        return replace(self, naming=self.naming._replace(**said))


class Batch(NamedTuple):
    rows: Sequence[int]  # As a person would count them in the file.
    columns: Mapping[str, Sequence[Any]]
    position: int = 0  # Roughly how many of the table's bytes have been read.
    unread: Sequence[str] = ()  # The headers of the other columns.

    def unescaped(self, field: str) -> Sequence[Any]:
        """Undo the apostrophe that a CSV export puts before text that looks like a formula."""
        if "escaped" not in self.columns:
            return self.columns[field]
        return [
            cell.removeprefix("'")
            if isinstance(cell, str) and isinstance(names, str) and field in names.split()
            else cell
            for cell, names in zip(self.columns[field], self.columns["escaped"], strict=True)
        ]


@dataclass(frozen=True)
class Table:
    label: str
    layout: Layout
    batches: Callable[[], Iterator[Batch]]  # Each call reads from the start.
    size: int = 0
    stem: str | None = None  # The variant of outputs that name none.
    separator: str | None = None  # Semicolons come from places where 1.234 is over a thousand.
    numbering: object = None  # Shared by the outputs and votes of a file whose reader made up the sample numbers.
    locate: Locate | None = None  # For the images that its rows name.
    setup: Setup | None = None  # What the table of a whole export's settings has in place of rows.

    @property
    def kind(self) -> Kind:
        return self.layout.kind

    def without(self, fields: Container[str]) -> "Table":
        def batches() -> Iterator[Batch]:
            for batch in self.batches():
                yield batch._replace(columns={name: each for name, each in batch.columns.items() if name not in fields})

        headers = {name: header for name, header in self.layout.headers.items() if name not in fields}
        return replace(self, layout=self.layout._replace(headers=headers), batches=batches)

    def cells(self, *fields: str) -> Iterator[Any]:
        for batch in self.batches():
            for name in fields:
                yield from batch.columns.get(name, ())


# A row's number, its content, and the position in its file.
Row = tuple[int, Sequence[Any], int]
Record = tuple[int, Any, int]


class Grid(NamedTuple):
    """A header row, found among rows of cells."""

    layout: Layout
    header: list[str]
    row: int

    @classmethod
    def find(cls, label: str, rows: Iterable[Row], recognise: Recogniser) -> "Grid | None":
        for number, cells, _ in islice(rows, _ROWS_ABOVE_HEADER):
            header = [str(cell) for cell in cells]
            if layout := recognise(label, header):
                return cls(layout, header, number)
        return None

    def batches(self, label: str, rows: Iterable[Row], remarks: Remarks) -> Iterator[Batch]:
        first_places = {header: place for place, header in reversed(list(enumerate(self.header)))}
        places = {field: first_places[header] for field, header in self.layout.headers.items()}
        others = [place for place in range(len(self.header)) if place not in places.values()]
        for chunk in chunks(self._body(label, rows, remarks)):
            numbers, body, positions = zip(*chunk, strict=True)
            columns = {field: _cells_at(place, body) for field, place in places.items()}
            filled = [place for place in others if not is_empty(cells[place] for cells in body if place < len(cells))]
            unread = [self.header[place].strip() or f"number {place + 1}" for place in filled]
            yield Batch(numbers, columns, positions[-1], unread)

    def _body(self, label: str, rows: Iterable[Row], remarks: Remarks) -> Iterator[Row]:
        width = len(self.header)
        for number, cells, position in rows:
            # Files that were joined together repeat their header.
            if number <= self.row or is_empty(cells) or cells == self.header:
                continue
            if len(cells) > width and not is_empty(cells[width:]):
                cause = "there are more cells than headers. Put quotes around text that holds the separator."
                remarks.refuse(label, [number], cause)
                continue
            yield number, cells, position


def _cells_at(place: int, body: Sequence[Sequence[Any]]) -> list[Any]:
    return [cells[place] if place < len(cells) else None for cells in body]


def is_empty(cells: Iterable[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


def table_of_records(
    label: str, records: Callable[[], Iterator[Record]], size: int, recognise: Recogniser
) -> Table | None:
    """None if there are no records. The first complete one tells whether they are outputs or votes."""

    def mappings() -> Iterator[Record]:
        for number, record, position in records():
            if not isinstance(record, dict | Mapping):
                raise InvalidInput(f"{label}, row {number}: a record must be an object with named fields.")
            if not is_empty(record.values()):
                yield number, record, position

    if next(mappings(), None) is None:
        return None
    shapes = dict.fromkeys(tuple(map(str, record)) for _, record, _ in islice(mappings(), _ROWS_ABOVE_HEADER))
    layout = next(filter(None, (recognise(label, keys) for keys in shapes)), None)
    if layout is None:
        raise UnknownLayout(label, chain(*shapes))
    if layout.tool:  # Its fields that are optional may first appear much later.
        keys = dict.fromkeys(str(key) for _, record, _ in mappings() for key in record)
        layout = recognise(label, keys) or layout
    else:  # And so may a column that was mapped.
        every_key = list(dict.fromkeys(chain(*shapes)))
        layout = layout._replace(found=every_key, mapped=_mapped_among(label, every_key, layout, recognise))
    return Table(label, layout, lambda: _record_batches(label, layout, mappings()), size)


def _mapped_among(label: str, keys: list[str], layout: Layout, recognise: Recogniser) -> Mapping[str, str]:
    with suppress(InvalidInput):  # Records may spell one field in several ways.
        return (recognise(label, keys) or layout).mapped
    return layout.mapped


def _record_batches(label: str, layout: Layout, records: Iterator[Record]) -> Iterator[Batch]:
    for chunk in chunks(records):
        shapes = [tuple(record) for _, record, _ in chunk]
        headers = {
            keys: headers_of(label, layout, (key for key in keys if isinstance(key, str)))
            for keys in dict.fromkeys(shapes)
        }
        fields = dict.fromkeys(chain(*headers.values()))
        check_width(label, len(fields))
        spelled = [(record, headers[keys]) for (_, record, _), keys in zip(chunk, shapes, strict=True)]
        columns = {name: [record[own[name]] if name in own else None for record, own in spelled] for name in fields}
        unread = dict.fromkeys(str(key) for keys, own in headers.items() for key in keys if key not in own.values())
        yield Batch([number for number, _, _ in chunk], columns, chunk[-1][2], list(unread))


def chunks(rows: Iterable[tuple[int, _Item, int]]) -> Iterator[list[tuple[int, _Item, int]]]:
    chunk: list[tuple[int, _Item, int]] = []
    for row in rows:
        chunk.append(row)
        if len(chunk) == _BATCH_ROWS or row[2] - chunk[0][2] > _BATCH_BYTES:
            yield chunk
            chunk = []
    if chunk:
        yield chunk
