"""Open a file, or data that is already in memory, as tables. A file's content tells its format."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

from arena.base.wording import listed, quoted
from arena.errors import InvalidInput
from arena.imports.fields import UnknownLayout, holds_outputs
from arena.imports.formats import frames
from arena.imports.formats.bundles import Bundle, bundles_of, locate_among, path_of, tables_of_unnamed
from arena.imports.formats.delimited import read_delimited
from arena.imports.formats.encodings import encoding_of
from arena.imports.formats.inspect_log import is_log, read_log, read_packed_log
from arena.imports.formats.json_records import DECODER, TYPED_DECODER, json_records
from arena.imports.formats.naming import (
    check_naming,
    nested_paths,
    noting_unread_columns,
    with_nested_fields,
    with_sides,
    with_variant,
)
from arena.imports.formats.parquet import read_parquet
from arena.imports.formats.whole_export import begins_whole_export, read_whole_export
from arena.imports.formats.workbook import read_workbook
from arena.imports.table import Batch, File, Locate, Reading, Recogniser, Table, table_of_records
from arena.imports.tools import promptfoo, sheets
from arena.imports.tools.chats import is_chat
from arena.imports.tools.ratings import with_derived_votes
from arena.imports.tools.recognition import recogniser
from arena.imports.tools.translation import translated
from arena.imports.validation.files import LocalFile, within

_UNREAD_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF": "a PDF",
    b"\x89PNG": "an image with no extension",
}
_FENCE = re.compile(r"^ {0,3}(`{3,}|~{3,}) ?\w*[ \r]*$", re.MULTILINE)


def tables_of_files(files: Iterable[File], reading: Reading) -> list[Table]:
    """Files that belong together, such as questions and their answers, are joined in whichever order they come."""
    check_naming(tables := opened_files(files, reading), reading.naming)
    return in_own_fields(tables, reading)


def opened_files(files: Iterable[File], reading: Reading) -> list[Table]:
    bundles = bundles_of(list(files), reading)
    tables = [
        table for bundle in bundles for file in bundle.tables for table in _tables_in(file, bundle, bundles, reading)
    ]
    return tables + tables_of_unnamed(bundles, tables, reading)


def opened_data(label: str, data: Any, reading: Reading) -> list[Table]:
    """From columns (a mapping of sequences, or a data frame) or an iterable of mappings.

    They are the calling program's own, so a path in them may lead anywhere.
    """
    data = list(data) if isinstance(data, Iterator) else data
    tables = _or_guessed(lambda reading: _tables_of_data(label, data, recogniser(reading.naming)), reading)
    return [replace(table, locate=lambda path: LocalFile(Path(path), reading.limits)) for table in tables]


def _or_guessed(read: Callable[[Reading], list[Table]], reading: Reading) -> list[Table]:
    """A guess comes second, as a title or a row of data could pass for the header of a column for each variant."""
    try:
        return read(reading)
    except UnknownLayout:
        return read(reading.told(guesses=True))


def in_own_fields(tables: list[Table], reading: Reading) -> list[Table]:
    tables = [
        noting_unread_columns(sheets.settled(with_nested_fields(table, reading), reading), reading) for table in tables
    ]
    own = [with_sides(table, reading) for table in tables if not table.layout.tool]
    foreign = [table for table in tables if table.layout.tool]
    return with_derived_votes(with_variant(own + translated(foreign, reading) if foreign else own, reading), reading)


def _tables_in(file: File, own: Bundle, bundles: list[Bundle], reading: Reading) -> list[Table]:
    """The images that a table names are beside it on this machine, or else among the files that came with it."""
    with_images = [bundle for bundle in (own, *bundles) if bundle.media]
    beside = path_of(file._replace(name=file.name.removeprefix(f"{own.label}/"))).parent
    locate: Locate | None = partial(locate_among, with_images, beside) if with_images else None
    if file.is_local:
        locate = within(file.path.parent, reading.limits)
    came_in_a_folder = own.stem is not None or (own.media and beside.name and not file.is_local)
    try:
        tables = (
            _tables_or_prompts(file, reading) if with_images else _or_guessed(partial(tables_as_written, file), reading)
        )
    except UnknownLayout as unknown:
        if not came_in_a_folder:
            raise
        reading.remarks.warn(file.name, [], f"passed over, as it holds no prompts, outputs or votes. {unknown.found}")
        return []
    return [replace(table, locate=locate) for table in tables]


def _tables_or_prompts(file: File, reading: Reading) -> list[Table]:
    """Beside images, a table with no outputs is taken for their prompts."""
    with suppress(UnknownLayout):
        tables = tables_as_written(file, reading)
        if all(each.layout.tool or each.kind != "outputs" or holds_outputs(each.layout.headers) for each in tables):
            return tables
    return tables_as_written(file, reading.told(expected="prompts"))


def _tables_of_data(label: str, data: Any, recognise: Recogniser) -> list[Table]:
    if isinstance(data, Mapping):
        return [_table_of_columns(label, data, recognise)]
    if hasattr(data, "columns"):
        recognise(label, map(str, frames.headers_of(data)))  # A frame may repeat a name, which a mapping would hide.
        return [_table_of_columns(label, frames.columns_of(data), recognise)]
    if not isinstance(data, Iterable) or isinstance(data, bytes):
        raise InvalidInput(f"{label}: expected a path, records or columns, not {type(data).__name__}.")
    return _tables_of_list(label, data if isinstance(data, Sequence) else list(data), recognise)


def _tables_of_list(label: str, items: Sequence[Any], recognise: Recogniser) -> list[Table]:
    table = table_of_records(label, lambda: ((row, item, 0) for row, item in enumerate(items, start=1)), 0, recognise)
    return [table] if table else []


def tables_as_written(file: File, reading: Reading) -> list[Table]:
    """Before they are joined with other files, or translated from another tool's layout."""
    try:
        if file.path.exists() and not file.path.is_file():
            raise InvalidInput(f"{file.name}: not a file. A pipe cannot be read.")
        reading.limits.check(file.size_limit, file.path.stat().st_size, f"{file.name}: the file")
        tables = _without_illustrations(_tables(file, reading), reading)
    except OSError as error:
        raise InvalidInput(f"{file.name}: cannot be read ({error.strerror}).") from None
    stem = PurePath(file.name).stem if file.names_variant else None
    return [replace(table, stem=table.stem or stem) for table in tables]


def _without_illustrations(tables: list[Table], reading: Reading) -> list[Table]:
    """In a file with text outputs, another sheet or list of prompts and images cannot be outputs too."""
    if not any("output" in table.layout.headers for table in tables):
        return tables
    kept = []
    for table in tables:
        if holds_outputs(table.layout.headers) and "output" not in table.layout.headers:
            reading.remarks.warn(
                table.label, [], "skipped, as it holds images or recordings and the file's outputs are text."
            )
        else:
            kept.append(table)
    return kept


def _tables(file: File, reading: Reading) -> list[Table]:
    with file.path.open("rb") as binary:
        start = binary.read(4)
    if start == b"PK\x03\x04":
        log = read_packed_log(file.name, file.path, file.size_limit, reading)
        return [log] if log else read_workbook(file.name, file.path, file.size_limit, reading)
    if start == b"PAR1":
        return [read_parquet(file.name, file.path, file.size_limit, reading)]
    for mark, what in _UNREAD_FORMATS.items():
        if start.startswith(mark):
            raise InvalidInput(f"{file.name}: this is {what}. Save it as CSV, TSV, XLSX, JSON or JSON Lines.")

    encoding = encoding_of(file.name, file.path, reading.encoding)
    with file.path.open(encoding=encoding) as text:
        head = text.read(65_536).lstrip("\ufeff")
    if not (opening := "".join(head.split())[:2]):
        raise InvalidInput(f"{file.name}: the file is empty.")
    if _FENCE.search(head.partition('"')[0]):  # After a quote, it may be part of an output.
        raise InvalidInput(
            f"{file.name}: the table is inside a Markdown fence. Remove the ``` lines and any text around."
        )
    if opening in ('{"', "{}", "[{", "[]", "[[") or file.name.lower().endswith((".json", ".jsonl", ".ndjson")):
        tables = _json_tables(file, encoding, reading, DECODER)
        holds_objects = any(table.layout.tool == promptfoo.RESULTS.name for table in tables)
        return _json_tables(file, encoding, reading, TYPED_DECODER) if holds_objects else tables
    return [read_delimited(file.name, file.path, encoding, reading)]


def _json_tables(file: File, encoding: str, reading: Reading, decoder: json.JSONDecoder) -> list[Table]:
    records = json_records(file.name, file.path, encoding, reading.limits, decoder)
    recognise = recogniser(reading.naming)
    values = [value for _, value, _ in islice(records(), 2)]
    if values and begins_whole_export(values[0]):
        return read_whole_export(file.name, records, file.path.stat().st_size)
    if len(values) == 1 and is_log(values[0]):
        return [read_log(file.name, values[0], file.path.stat().st_size, reading)]
    if len(values) == 1 and isinstance(values[0], dict) and (tables := _tables_within(file.name, values[0], reading)):
        return tables
    table = table_of_records(file.name, records, file.path.stat().st_size, recognise)
    return [table] if table else []


def _tables_within(label: str, document: dict[str, Any], reading: Reading) -> list[Table]:
    """A lone object may hold columns, or lists of records, as in `{"outputs": [...], "votes": [...]}`."""
    recognise = recogniser(reading.naming)
    if layout := recognise(label, document):
        if nested_paths(layout, reading.naming):
            return []
        if all(isinstance(value, dict) for value in document.values()):  # As pandas writes: {column: {row: cell}}.
            rows = dict.fromkeys(row for column in document.values() for row in column)
            read = set(layout.headers.values())
            document = {key: list(map(column.get, rows)) if key in read else [] for key, column in document.items()}
        # Lists of messages are the fields of one record.
        is_columns = all(isinstance(value, list) and not is_chat(value) for value in document.values())
        return [_table_of_columns(label, document, recognise)] if is_columns else []
    if isinstance(document.get("results"), dict):  # As promptfoo writes.
        return _tables_within(label, document["results"], reading)
    lists = {
        key: each for key, each in document.items() if each and isinstance(each, list) and isinstance(each[0], dict)
    }
    known = [key for key, records in lists.items() if recognise(label, records[0])]
    if known and (others := [quoted(key) for key in lists if key not in known]):
        reading.remarks.warn(label, [], f"skipped {listed(others)}, which hold neither outputs nor votes.")
    return [table for key in known for table in _tables_of_list(f"{label}, {key}", lists[key], recognise)]


def _table_of_columns(label: str, data: Mapping[Any, Any], recognise: Recogniser) -> Table:
    by_header = {str(header): column for header, column in data.items()}
    layout = recognise(label, by_header)
    if layout is None:
        raise UnknownLayout(label, by_header)
    columns = {field: frames.as_list(label, header, by_header[header]) for field, header in layout.headers.items()}
    lengths = {field: len(column) for field, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise InvalidInput(f"{label}: the columns differ in length: {lengths}.")
    rows = range(1, max(lengths.values()) + 1)
    return Table(label, layout, lambda: iter([Batch(rows, columns, 0, layout.unread)] if rows else []))
