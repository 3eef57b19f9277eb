"""Pack local files and records for a server, which cannot read the folder that they are in."""

import json
import math
import mimetypes
import os
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import numpy as np

from arena.base.wording import quoted
from arena.config import Limits
from arena.errors import InvalidInput
from arena.imports.formats import bundles
from arena.imports.formats.frames import records_of
from arena.imports.formats.sources import tables_as_written
from arena.imports.remarks import labelled
from arena.imports.table import File, Reading, Table
from arena.imports.validation.files import LocalFile, inside, is_address, within
from arena.media import MEDIA, attachment_fields, file_fields, medium_of_file

_Contents = dict[str, Callable[[], bytes]]


@contextmanager
def packed(names: Sequence[str], reading: Reading) -> Iterator[list[File]]:
    """A folder, or a table that names images, becomes a zip archive. Any other file stays as it is."""
    with tempfile.TemporaryDirectory() as scratch, reading.cleanup:
        files = [File.local(name) for name in names]
        for number, file in enumerate(files):
            if contents := _contents(file, reading):
                files[number] = File(f"{file.path.resolve().name}.zip", Path(scratch, str(number)))
                _write(files[number].path, file.name, contents)
        yield files


def write_records(data: Any, path: Path, limits: Limits) -> None:
    """As JSON Lines, with the files that they name as `data:` URLs. The server then checks them."""
    media = {each.field: each for each in MEDIA.values() if each.is_file} | attachment_fields()

    def cell(header: str, value: Any) -> Any:
        if header not in media or not isinstance(value, str | os.PathLike) or is_address(name := os.fspath(value)):
            return value
        with labelled(quoted(name, 200)):
            return name and media[header].data_url(_subtype(name), LocalFile(Path(name), limits)())

    with path.open("w", encoding="utf-8") as lines:
        for row, record in enumerate(records_of("records", data), start=1):
            if not isinstance(record, Mapping):
                raise InvalidInput(f"records, row {row}: expected a mapping, not {type(record).__name__}.")
            print(json.dumps({str(key): cell(key, value) for key, value in record.items()}, default=_plain), file=lines)


def _subtype(name: str) -> str:
    return (mimetypes.guess_type(name)[0] or Path(name).suffix[1:]).rpartition("/")[2]


def _plain(value: Any) -> Any:
    """For what JSON has no form of. The gaps of pandas, `NA` and `NaT`, are as a frame's other gaps."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return math.nan
    if isinstance(value, np.ndarray | np.generic) and not isinstance(value, np.datetime64):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, date | np.datetime64 | Decimal | UUID | os.PathLike):
        return str(value)
    raise InvalidInput(f"records: a value of the type {type(value).__name__} cannot be sent. Give text or numbers.")


def _contents(file: File, reading: Reading) -> _Contents:
    if file.path.is_dir():
        bundle = bundles.of_folder(file, reading)
        beside = {str(table.path.relative_to(file.path)): table.path.read_bytes for table in bundle.tables}
        others = dict.fromkeys(map(str, bundle.others), bytes)  # Their names alone, for the server to warn of.
        return {str(path): read for path, read in bundle.media.items()} | beside | others
    named: list[str] = []
    with suppress(InvalidInput):  # The server will say what is wrong with it.
        if not (medium_of_file(file.name) or bundles.is_archive(file)):
            tables = filter(_may_name_images, tables_as_written(file, reading))
            named = [
                cell
                for table in tables
                for cell in table.cells(*file_fields(), *attachment_fields())
                if isinstance(cell, str)
            ]
    locate = within(file.path.parent, reading.limits)
    contents: _Contents = {}
    for path in dict.fromkeys(map(str.strip, named)):
        with suppress(InvalidInput, OSError):
            if medium_of_file(path) and (image := locate(path)).path.is_file():
                contents[str(inside(path))] = image
    return {**contents, file.path.name: file.path.read_bytes} if contents else {}


def _may_name_images(table: Table) -> bool:
    """The header of a CSV file settles it, and spares reading the rest. A JSON record may bring a field at any row."""
    if table.layout.tool or table.kind not in ("outputs", "prompts"):
        return False
    return table.separator is None or not table.layout.headers.keys().isdisjoint([*file_fields(), *attachment_fields()])


def _write(path: Path, label: str, contents: _Contents) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, read in contents.items():
            with labelled(f"{label}: {name}"):
                archive.writestr(name, read())
