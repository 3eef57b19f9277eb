"""Pack local images for a server, which cannot read the folder that they are in."""

import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from arena.errors import InvalidInput
from arena.imports.formats import bundles
from arena.imports.formats.sources import tables_as_written
from arena.imports.remarks import labelled
from arena.imports.table import File, Reading, Table
from arena.imports.validation.files import inside, within
from arena.media import attachment_fields, file_fields, medium_of_file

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
