"""Images that come as files: in a folder, in a zip archive, or several at once."""

import os
import shutil
import stat
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from arena.errors import InvalidInput
from arena.formats.cells import storable
from arena.formats.fields import Layout
from arena.formats.images import inside, read_file, within
from arena.formats.remarks import UNNUMBERED
from arena.formats.table import Batch, File, Reading, Table
from arena.model.wording import counted, listed, quoted

# The last few are not accepted. They are taken for images so that each is refused by name, and not passed over.
_IMAGES = {".png", ".jpg", ".jpeg", ".webp", ".svg", ".gif", ".bmp", ".tif", ".tiff", ".avif", ".heic", ".jxl"}
_TABLES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet"}
_LITTER = {"__MACOSX", "Thumbs.db", "desktop.ini"}
_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)


@dataclass
class Bundle:
    """Paths are within it. `tables` are the files at its top that may hold prompts, outputs or votes."""

    label: str
    stem: str | None
    images: dict[PurePosixPath, Callable[[], bytes]] = field(default_factory=dict)
    tables: list[File] = field(default_factory=list)
    _claims: dict[PurePosixPath, PurePosixPath] = field(default_factory=dict)

    def locate(self, beside: PurePosixPath, path: str) -> Callable[[], bytes]:
        """A browser sends chosen files without their folders, so a name that only one file has is enough."""
        wanted = _normal(inside(path))
        for candidate in (beside / wanted, wanted):
            if candidate in self.images:
                return self.images[candidate]
        if (bare := PurePosixPath(wanted.name)) in self.images and self._claims.setdefault(bare, wanted) == wanted:
            return self.images[bare]
        raise InvalidInput(f"{quoted(path, 200)} is not among the files")

    def by_layout(self, variant: str | None) -> Table:
        """As outputs at `variant/prompt_id.ext`. If all are in one folder, `variant` goes before its name."""
        paths = sorted(self.images)
        only = len({path.parent for path in paths}) == 1
        columns: dict[str, list[str | None]] = {
            "prompt_id": [path.stem for path in paths],
            "variant": [(only and variant) or path.parent.name or (only and self.stem) or None for path in paths],
            "image": [str(path) for path in paths],
        }
        batch = Batch([UNNUMBERED] * len(paths), columns, len(paths))
        layout = Layout("outputs", {name: name for name in columns})
        return Table(
            self.label, layout, lambda: iter([batch]), len(paths), locate=lambda path: self.images[PurePosixPath(path)]
        )


def is_image(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in _IMAGES


def is_archive(file: File) -> bool:
    """A workbook is a zip archive too."""
    with suppress(*_ZIP_DAMAGE), zipfile.ZipFile(file.path) as archive:
        return "[Content_Types].xml" not in archive.namelist() and any(map(is_image, archive.namelist()))
    return False


def of_files(files: list[File], reading: Reading) -> Bundle:
    bundle = Bundle("the images", None)
    for file in files:
        path = _normal(PurePosixPath(file.name.replace("\\", "/")))
        if path in bundle.images:
            raise InvalidInput(f"{file.name}: two images have this name. Send their folder, or a zip archive of it.")
        bundle.images[path] = partial(read_file, file.path, reading.limits)
    return bundle


def of_folder(folder: File, reading: Reading) -> Bundle:
    found = {_normal(path): path for path in _walk(folder)}
    bundle, locate = Bundle(folder.name, storable(folder.path.resolve().name)), within(folder.path, reading.limits)
    images, tables = _sorted_out(folder.name, found, reading)
    with _naming(folder.name):
        bundle.images = {path: locate(str(found[path])) for path in images}
        for path in tables:
            locate(str(found[path]))
            bundle.tables.append(folder._replace(name=f"{folder.name}/{path}", path=folder.path / found[path]))
    return bundle


def of_archive(file: File, reading: Reading) -> Bundle:
    archive = reading.cleanup.enter_context(zipfile.ZipFile(file.path))
    reading.limits.check(
        file.size_limit, sum(each.file_size for each in archive.infolist()), f"{file.name}: unpacked, it"
    )
    entries = _entries(file.name, archive)
    bundle = Bundle(file.name, PurePosixPath(file.name).stem)
    images, tables = _sorted_out(file.name, entries, reading)
    bundle.images = {path: partial(_unpacked, archive, entries[path], reading) for path in images}
    folder = Path(reading.cleanup.enter_context(tempfile.TemporaryDirectory()))
    for number, path in enumerate(tables):
        copy = folder / str(number)
        with (
            _naming(f"{file.name}/{path}"),
            _unpacking(),
            archive.open(entries[path]) as packed,
            copy.open("wb") as out,
        ):
            shutil.copyfileobj(packed, out)
        bundle.tables.append(File(f"{file.name}/{path}", copy, file.size_limit))
    return bundle


def _walk(folder: File) -> Iterator[PurePosixPath]:
    def refuse(error: OSError) -> None:
        raise InvalidInput(f"{storable(error.filename)}: cannot be read ({error.strerror}).")

    for place, folders, names in os.walk(folder.path, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        if linked := next((name for name in folders if Path(place, name).is_symlink()), None):
            raise InvalidInput(f"{folder.name}: {quoted(linked)} is a link to a folder. Import that folder itself.")
        yield from (PurePosixPath(Path(place, name).relative_to(folder.path).as_posix()) for name in names)


def _entries(label: str, archive: zipfile.ZipFile) -> dict[PurePosixPath, zipfile.ZipInfo]:
    entries: dict[PurePosixPath, zipfile.ZipInfo] = {}
    for entry in archive.infolist():
        with _naming(label):
            path = _normal(inside(_name_of(entry)))
            if stat.S_ISLNK(entry.external_attr >> 16):
                raise InvalidInput(f"{quoted(entry.filename, 200)} is a link, which could leave its folder")
            if not entry.is_dir() and entries.setdefault(path, entry) is not entry:
                raise InvalidInput(f"{quoted(entry.filename, 200)} is in it twice")
    return entries


def _name_of(entry: zipfile.ZipInfo) -> str:
    """Many archivers write UTF-8 and do not say so."""
    with suppress(UnicodeError):
        return entry.filename if entry.flag_bits & 0x800 else entry.filename.encode("cp437").decode()
    return entry.filename


def _sorted_out(
    label: str, paths: Iterable[PurePosixPath], reading: Reading
) -> tuple[list[PurePosixPath], list[PurePosixPath]]:
    """The images and the tables. What generators write beside their images is neither."""
    paths = sorted(path for path in paths if not any(part.startswith(".") or part in _LITTER for part in path.parts))
    images = [path for path in paths if is_image(path.name)]
    if not images:
        raise InvalidInput(
            f"{label}: a folder must hold images, as variant/prompt_id.png. Name other files one by one."
        )
    top, sidecars = min(len(path.parts) for path in paths), {path.with_suffix("") for path in images}
    tables = [
        path
        for path in paths
        if path.suffix.lower() in _TABLES and len(path.parts) == top and path.with_suffix("") not in sidecars
    ]
    if others := [quoted(path) for path in sorted(set(paths) - {*images, *tables})]:
        reading.remarks.warn(label, [], f"passed over {counted(len(others), 'other file')}: {listed(others, 3)}.")
    return images, tables


def _unpacked(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, reading: Reading) -> bytes:
    reading.limits.check("max_image_bytes", entry.file_size, "the image")
    with _unpacking(), archive.open(entry) as packed:
        return packed.read(entry.file_size + 1)


def _normal(path: PurePosixPath) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", storable(str(path))))


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except _ZIP_DAMAGE:
        raise InvalidInput("it cannot be unpacked, as it is damaged or has a password") from None


@contextmanager
def _naming(label: str) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{label}: {error}.") from None
