"""XLSX. Each sheet that holds outputs or votes is a table."""

import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from arena.errors import InvalidInput
from arena.formats.fields import UnknownLayout
from arena.formats.table import Batch, Grid, Reading, Row, Table, is_empty


def read_workbook(label: str, path: Path, size_limit: str, reading: Reading) -> list[Table]:
    sheets = _visible_sheets(label, path, size_limit, reading)
    tables = []
    for sheet in sheets:
        place = f"{label}, sheet {sheet.name}" if len(sheets) > 1 else label
        if grid := Grid.find(place, _rows(sheet)):
            tables.append(Table(place, grid.layout, partial(_batches, place, grid, sheet, reading), sheet.height))
        else:
            reading.remarks.warn(place, [], "skipped, as it holds neither outputs nor votes.")
    if not tables:
        filled = (cells for sheet in sheets for _, cells, _ in _rows(sheet) if not is_empty(cells))
        raise UnknownLayout(label, map(str, next(filled, [])))
    return tables


def _visible_sheets(label: str, path: Path, size_limit: str, reading: Reading) -> list[CalamineSheet]:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
        reading.limits.check(size_limit, unpacked, f"{label}: the unpacked workbook")
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            return [sheet for sheet in map(book.get_sheet_by_name, visible) if sheet.height]
    except (zipfile.BadZipFile, CalamineError) as error:
        raise InvalidInput(f"{label}: not a readable XLSX workbook ({error}).") from None


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        yield number, cells, number


def _batches(label: str, grid: Grid, sheet: CalamineSheet, reading: Reading) -> Iterator[Batch]:
    return grid.batches(label, _rows(sheet), reading.remarks)
