"""XLSX. Each sheet that holds outputs or votes is a table."""

import zipfile
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from arena.errors import InvalidInput
from arena.imports.fields import UnknownLayout
from arena.imports.formats import archives
from arena.imports.formats.sheet_survey import Survey, shared_text_sizes, sheet_parts, survey_of
from arena.imports.remarks import labelled
from arena.imports.table import Batch, Grid, Reading, Row, Table, is_empty
from arena.imports.tools.recognition import recogniser
from arena.imports.validation.cells import Unreadable

_VALUES = ("sample", "time", "sealed", "automatic_tie", "cost", "latency_ms", "cut_off", "result", "score")  # Prefixes.
_DAMAGE = (*archives.DAMAGE, ParseError, ExpatError, CalamineError)


class _Sheet(NamedTuple):
    cells: CalamineSheet
    survey: Survey


def read_workbook(label: str, path: Path, size_limit: str, reading: Reading) -> list[Table]:
    try:
        sheets = _visible_sheets(label, path, size_limit, reading)
    except InvalidInput:
        raise
    except LookupError:
        raise InvalidInput(f"{label}: a zip archive, but not an XLSX workbook. Save it as XLSX or CSV.") from None
    except _DAMAGE as error:
        raise InvalidInput(f"{label}: not a readable XLSX workbook ({error}).") from None
    tables = []
    for sheet in sheets:
        place = f"{label}, sheet {sheet.cells.name}" if len(sheets) > 1 else label
        if grid := Grid.find(place, _rows(sheet), recogniser(reading.naming)):
            batches = partial(_batches, place, grid, sheet, reading)
            tables.append(Table(place, grid.layout, batches, sheet.survey.last_row))
        else:
            reading.remarks.warn(place, [], "skipped, as it holds neither outputs nor votes.")
    if not tables:
        filled = (cells for sheet in sheets for _, cells, _ in _rows(sheet))
        raise UnknownLayout(label, map(str, next(filled, [])))
    return tables


def _visible_sheets(label: str, path: Path, size_limit: str, reading: Reading) -> list[_Sheet]:
    with zipfile.ZipFile(path) as archive, path.open("rb") as file:
        reading.limits.check(size_limit, archives.unpacked_size(archive), f"{label}: the unpacked workbook")
        _check_entries(label, archive)
        parts, shared = sheet_parts(archive), shared_text_sizes(archive)
        with CalamineWorkbook.from_filelike(file) as book:
            visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            for hidden in (name for name in book.sheet_names if name not in visible):
                reading.remarks.warn(f"{label}, sheet {hidden}", [], "skipped, as it is hidden.")
            surveys = {name: survey_of(archive, parts[name], shared) for name in visible}
            # One stray cell in a far corner makes a small file billions of cells large.
            area = sum(survey.bytes_in_memory for survey in surveys.values())
            reading.limits.check(size_limit, area, f"{label}: the area from A1 to the last filled row and column")
            texts = sum(survey.shared_bytes for survey in surveys.values())
            reading.limits.check(size_limit, texts, f"{label}: the text of all its cells")
            sheets = [_Sheet(book.get_sheet_by_name(name), survey) for name, survey in surveys.items()]
    return [sheet for sheet in sheets if sheet.cells.height]


def _check_entries(label: str, archive: zipfile.ZipFile) -> None:
    """Calamine would unpack an entry that understates its size to the end."""
    with labelled(f"{label}: not a readable XLSX workbook"):
        for entry in archive.infolist():
            deque(archives.blocks_of(archive, entry), maxlen=0)


def _rows(sheet: _Sheet) -> Iterator[Row]:
    """The rows that hold something. Calamine starts at the first row, but at the first filled column."""
    _, first_column = sheet.cells.start or (0, 0)
    merges = defaultdict(list)
    for (top, column), (bottom, _) in sheet.cells.merged_cell_ranges or ():
        if column < sheet.survey.last_column:
            merges[top + 1].append((column, bottom + 1))
    merged: list[tuple[int, int, Any]] = []  # A cell that is merged downwards serves each of its rows.
    for number, filled in enumerate(sheet.cells.iter_rows(), start=1):
        cells: list[Any] = [""] * first_column + filled
        cells += [""] * (sheet.survey.last_column - len(cells))
        for column, unreadable in sheet.survey.unreadable.get(number, {}).items():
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
