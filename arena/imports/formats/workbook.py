"""XLSX. Each sheet that holds outputs or votes is a table."""

import posixpath
import re
import zipfile
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import repeat
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from arena.config import Limits
from arena.errors import InvalidInput
from arena.imports.fields import Naming, UnknownLayout
from arena.imports.formats import archives
from arena.imports.remarks import labelled
from arena.imports.table import Batch, Grid, Reading, Row, Table, is_empty
from arena.imports.tools.recognition import recogniser
from arena.imports.validation.cells import Unreadable, is_filled

# Prefixes of fields.
_VALUES = ("sample", "time", "sealed", "automatic_tie", "cost", "latency_ms", "cut_off", "result", "score", "rating")
_DAMAGE = (*archives.DAMAGE, ElementTree.ParseError, CalamineError)
_REFERENCE = re.compile(r"([A-Z]{1,3})([0-9]{1,9})")
_BYTES_PER_CELL = 32
_NO_RESULT = Unreadable("is a formula with no saved result. Save the workbook in a spreadsheet, or use CSV")

_Errors = dict[int, dict[int, Unreadable]]  # By row and column, from 1.
_Elements = Callable[[str], Iterator[tuple[str, ElementTree.Element]]]  # Of a file in the archive.


class _Sheet(NamedTuple):
    cells: CalamineSheet
    errors: _Errors


def read_workbook(label: str, path: Path, size_limit: str, reading: Reading) -> list[Table]:
    try:
        sheets = _visible_sheets(label, path, size_limit, reading)
    except InvalidInput:
        raise
    except LookupError:
        raise InvalidInput(f"{label}: a zip archive, but not an XLSX workbook. Save it as XLSX or CSV.") from None
    except _DAMAGE as error:
        raise InvalidInput(f"{label}: not a readable XLSX workbook ({error}).") from None
    tables, skipped = {}, []
    for sheet in sheets:
        place = f"{label}, sheet {sheet.cells.name}" if len(sheets) > 1 else label
        if grid := _grid(place, sheet, reading.naming, is_one_of_several=len(sheets) > 1):
            batches = partial(_batches, place, grid, sheet, reading)
            tables[sheet.cells.name] = Table(place, grid.layout, batches, sheet.cells.total_height + 1)
        else:
            skipped.append(place)
    if not tables:
        filled = (cells for sheet in sheets for _, cells, _ in _rows(sheet))
        raise UnknownLayout(label, map(str, next(filled, [])))
    for place in skipped:
        reading.remarks.warn(place, [], "skipped, as it holds neither outputs nor votes.")
    variants = _named_after_variants(tables)
    return [replace(table, stem=name) if name in variants else table for name, table in tables.items()]


def _grid(label: str, sheet: _Sheet, naming: Naming, *, is_one_of_several: bool) -> Grid | None:
    """A variant's own sheet may call its outputs answers, or by the variant's name."""
    headers = ("answer", "reply", sheet.cells.name) if naming.guesses and is_one_of_several else ()
    namings = [naming, *(naming._replace(columns={"output": header, **naming.columns}) for header in headers)]
    grids = filter(None, (Grid.find(label, _rows(sheet), recogniser(each)) for each in namings))
    return min(grids, key=lambda grid: grid.layout.kind != "outputs", default=None)  # Rather than their ratings alone.


def _named_after_variants(tables: dict[str, Table]) -> set[str]:
    """Sheets that name no variant are one's outputs in parts, unless two of them answer the same prompt."""
    unnamed = {
        name: table
        for name, table in tables.items()
        if (table.kind == "outputs" or "rating" in table.layout.headers)
        and not (table.layout.tool or "variant" in table.layout.headers)
    }
    first_sheet: dict[tuple[str, ...], str] = {}
    for name, table in unnamed.items() if len(unnamed) > 1 else ():
        for columns in (batch.columns for batch in table.batches()):
            for field in columns.keys() & {"prompt_id", "prompt", "messages"}:
                for prompt, sample in zip(columns[field], columns.get("sample", repeat("")), strict=False):
                    key = (field, str(prompt).strip(), str(sample or ""))
                    if is_filled(prompt) and first_sheet.setdefault(key, name) != name:
                        return set(unnamed)
    return set()


def _visible_sheets(label: str, path: Path, size_limit: str, reading: Reading) -> list[_Sheet]:
    with zipfile.ZipFile(path) as archive, path.open("rb") as file:

        def check(size: int, what: str) -> None:
            for limit in (size_limit, "max_workbook_bytes"):  # Unlike other files, it is held in memory whole.
                reading.limits.check(limit, size, f"{label}: {what}")

        check(archives.unpacked_size(archive), "the unpacked workbook")
        with labelled(f"{label}: not a readable XLSX workbook"):
            for entry in archive.infolist():  # Calamine would unpack one that understates its size to the end.
                deque(archives.blocks_of(archive, entry), maxlen=0)
        elements = partial(_elements, label, archive, reading.limits)
        # Calamine loads the shared texts as it opens the file.
        parts, shared = _sheet_parts(archive), _shared_sizes(archive, elements)
        with CalamineWorkbook.from_filelike(file) as book:
            visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            for hidden in (name for name in book.sheet_names if name not in visible):
                reading.remarks.warn(f"{label}, sheet {hidden}", [], "skipped, as it is hidden.")
            area, text_bytes, errors = _inspect(elements, shared, [parts[name] for name in visible])
            check(area, "the area from A1 to the last filled row and column")
            check(text_bytes, "the text of all its cells")
            sheets = [_Sheet(book.get_sheet_by_name(name), errors[parts[name]]) for name in visible]
    return [sheet for sheet in sheets if sheet.cells.height]


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """For each sheet's name, its file in the archive."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
    return {
        sheet.attrib["name"]: posixpath.normpath(targets[link]).lstrip("/")
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id")
    }


def _shared_sizes(archive: zipfile.ZipFile, elements: _Elements) -> list[int]:
    tables = (part for part in archive.namelist() if part.lower().replace("\\", "/") == "xl/sharedstrings.xml")
    return [len("".join(text.itertext()).encode()) for part in tables for _, text in elements(part)]


def _inspect(elements: _Elements, shared: list[int], parts: list[str]) -> tuple[int, int, dict[str, _Errors]]:
    """The bytes that calamine will take for cells and for texts, and the errors that it will read as empty.

    It allocates all of a sheet's area, so one stray cell in a far corner would end the process.
    """
    area = text_bytes = 0
    errors: dict[str, _Errors] = {part: defaultdict(dict) for part in parts}
    for part in parts:
        row = column = height = width = 0
        for tag, element in elements(part):
            if tag == "row":
                row, column = int(element.get("r", row + 1)), 0
                continue
            column += 1  # A cell need not say where it is.
            if at := _REFERENCE.fullmatch(element.get("r", "").upper()):
                row, column = int(at[2]), reduce(lambda number, letter: number * 26 + ord(letter) - 64, at[1], 0)
            kind, content = element.get("t", "n"), {each.tag.rpartition("}")[2]: each.text for each in element}
            value = content.pop("v", None) or ""
            if value or content or kind != "n":
                height, width = max(height, row), max(width, column)
            if kind == "s" and value.isdecimal():
                text_bytes += shared[int(value)]
            elif kind == "e":
                cause = f"is the spreadsheet error {value[:20]}. Mend the cell, or format it as text"
                errors[part][row][column] = Unreadable(cause, value[:20])
            elif "f" in content and not value and kind != "str":
                errors[part][row][column] = _NO_RESULT
        area += height * width * _BYTES_PER_CELL
    return area, text_bytes, errors


def _elements(
    label: str, archive: zipfile.ZipFile, limits: Limits, part: str
) -> Iterator[tuple[str, ElementTree.Element]]:
    """Each row as it begins, and each cell and shared text once it is whole."""
    pending = 0  # Bytes since a cell last ended.

    def read(size: int) -> bytes:
        nonlocal pending
        limits.check("max_record_bytes", pending, f"{label}: one cell")
        pending += size
        return file.read(size)

    with archive.open(part) as file:
        for event, element in ElementTree.iterparse(SimpleNamespace(read=read), ("start", "end")):
            tag = element.tag.rpartition("}")[2]
            if tag in (("row",) if event == "start" else ("c", "si")):
                yield tag, element
            if event == "end" and tag in ("row", "c", "si"):
                element.clear()
                pending = 0


def _rows(sheet: _Sheet) -> Iterator[Row]:
    """The rows that hold something. Calamine starts at the first row, but at the first filled column."""
    _, first_column = sheet.cells.start or (0, 0)
    width = max([first_column + sheet.cells.width, *map(max, sheet.errors.values())])
    merges = defaultdict(list)
    for (top, column), (bottom, _) in sheet.cells.merged_cell_ranges or ():
        if column < width:
            merges[top + 1].append((column, bottom + 1))
    merged: list[tuple[int, int, Any]] = []  # A cell that is merged downwards serves each of its rows.
    for number, filled in enumerate(sheet.cells.iter_rows(), start=1):
        cells: list[Any] = [""] * first_column + filled
        cells += [""] * (width - len(cells))
        for column, unreadable in sheet.errors.get(number, {}).items():
            cells[column - 1] = unreadable
        merged += [(column, bottom, cells[column]) for column, bottom in merges.get(number, ())]
        if not is_empty(cells):
            merged = [merge for merge in merged if merge[1] >= number]
            for column, _, cell in merged:
                cells[column] = cell
            yield number, cells, number


def _batches(label: str, grid: Grid, sheet: _Sheet, reading: Reading) -> Iterator[Batch]:
    for batch in grid.batches(label, _rows(sheet), reading.remarks):
        # For these, an error reads as it would in a CSV file: `#N/A` is no value, and any other is refused.
        values = {
            field: list(map(_as_shown, each)) for field, each in batch.columns.items() if field.startswith(_VALUES)
        }
        yield batch._replace(columns={**batch.columns, **values})


def _as_shown(cell: Any) -> Any:
    return cell.shown or cell if isinstance(cell, Unreadable) else cell
