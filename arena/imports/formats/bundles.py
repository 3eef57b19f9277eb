"""Images and recordings that come as files: in a folder, in a zip archive, or several at once.

Where no table names them, either their paths say what they are, or they are passed over with a warning.
"""

import os
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path, PurePosixPath

from arena.base.wording import counted, listed, quoted
from arena.errors import InvalidInput
from arena.imports.fields import Layout
from arena.imports.formats import archives
from arena.imports.formats.inspect_log import is_packed_log
from arena.imports.remarks import UNNUMBERED, labelled
from arena.imports.table import Batch, File, ReadFile, Reading, Table
from arena.imports.validation.cells import storable
from arena.imports.validation.files import LocalFile, composed, inside, is_data_url, within
from arena.media import attachment_fields, file_fields, medium_of_file, size_limit_of

_TABLES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet", ".eval"}
_MAX_TABLES = 100  # Each is opened several times, however small it is.
_SYSTEM_FILES = {"__MACOSX", "Thumbs.db", "desktop.ini"}
# Office's, LibreOffice's and Numbers' files are zip archives too, and may hold a thumbnail.
_DOCUMENT_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "mimetype", "Index/Document.iwa"}
_ADVICE = "Lay them out as variant/prompt_id.png, or name them in a table's column 'image' or 'audio'."


@dataclass
class Bundle:
    """Paths are within it. `tables` may hold prompts, outputs or votes, and `others` are passed over."""

    label: str
    stem: str | None
    media: dict[PurePosixPath, ReadFile] = field(default_factory=dict)
    tables: list[File] = field(default_factory=list)
    others: list[PurePosixPath] = field(default_factory=list)
    _claims: dict[PurePosixPath, PurePosixPath] = field(default_factory=dict)

    def find(self, beside: PurePosixPath, wanted: PurePosixPath) -> ReadFile | None:
        """A browser sends chosen files without their folders, so a name that only one file has is enough."""
        below_top = PurePosixPath(*wanted.parts[1:]) if wanted.parts[:1] == (self.stem,) else wanted
        for candidate in (beside / wanted, wanted, below_top):
            if candidate in self.media:
                return self.media[candidate]
        bare = PurePosixPath(wanted.name)
        return self.media[bare] if bare in self.media and self._claims.setdefault(bare, wanted) == wanted else None


def bundles_of(files: list[File], reading: Reading) -> list[Bundle]:
    """The first is of the files that are neither folders nor archives."""
    packs = {file: _of_pack(file, reading) for file in files}
    loose = _of_files([file for file, bundle in packs.items() if bundle is None], reading)
    bundles = [loose, *filter(None, packs.values())]
    for bundle in bundles:
        if others := [quoted(path) for path in bundle.others]:
            cause = f"passed over {counted(len(others), 'other file')}: {listed(others, 3)}."
            reading.remarks.warn(bundle.label, [], cause)
    return bundles


def locate_among(bundles: list[Bundle], beside: PurePosixPath, path: str) -> ReadFile:
    wanted = composed(inside(path))
    for bundle in bundles:
        if image := bundle.find(beside, wanted):
            return image
    raise InvalidInput(f"{quoted(path, 200)} is not among the files")


def is_archive(file: File) -> bool:
    with suppress(*archives.DAMAGE), file.path.open("rb") as binary:
        if binary.read(2) == b"PK":
            with zipfile.ZipFile(binary) as archive:
                return _DOCUMENT_PARTS.isdisjoint(archive.namelist()) and not is_packed_log(archive)
    return False


def path_of(file: File) -> PurePosixPath:
    return composed(PurePosixPath(file.name.replace("\\", "/")))


def of_folder(folder: File, reading: Reading) -> Bundle:
    bundle, locate = Bundle(folder.name, storable(folder.path.resolve().name)), within(folder.path, reading.limits)
    with labelled(folder.name):
        found: dict[PurePosixPath, PurePosixPath] = {}
        for path in _walk(folder.path):
            if found.setdefault(composed(path), path) != path:
                raise InvalidInput(f"{quoted(composed(path), 200)} is in it twice, with its accents written two ways")
        images, tables, bundle.others = _sorted_out(found, "a folder")
        bundle.media = {path: locate(str(found[path])) for path in images}
        for path in tables:
            locate(str(found[path]))
            bundle.tables.append(folder._replace(name=f"{folder.name}/{path}", path=folder.path / found[path]))
    return bundle


def _of_pack(file: File, reading: Reading) -> Bundle | None:
    if file.is_local and os.path.isdir(file.path):  # noqa: PTH112 - pathlib raises for a name that is too long.
        return of_folder(file, reading)
    return _of_archive(file, reading) if os.path.isfile(file.path) and is_archive(file) else None  # noqa: PTH113


def _of_files(files: list[File], reading: Reading) -> Bundle:
    """The upload page sends a folder as its files, and so does a shell's `*`, with all that lies around in it."""
    bundle = Bundle("the files", None)
    if not any(medium_of_file(file.name) for file in files):
        bundle.tables = files
        return bundle
    sidecars = _sidecars(path_of(file) for file in files if medium_of_file(file.name))
    for file in files:
        path = path_of(file)
        if _is_system_file(path.parts[-1:]) or "__MACOSX" in path.parts:
            continue
        if path in bundle.media:
            raise InvalidInput(f"{file.name}: two files have this name. Send their folder, or a zip archive of it.")
        if medium_of_file(path.name):
            bundle.media[path] = LocalFile(Path(os.path.realpath(file.path)), reading.limits)
        elif _is_table(path, sidecars):
            bundle.tables.append(file)
        else:
            bundle.others.append(path)
    return bundle


def _of_archive(file: File, reading: Reading) -> Bundle:
    archive = reading.cleanup.enter_context(zipfile.ZipFile(file.path))
    bundle = Bundle(file.name, path_of(file).stem)
    with labelled(file.name):
        reading.limits.check(file.size_limit, archives.unpacked_size(archive), "unpacked, it")
        entries = archives.files_in(archive)
        images, tables, bundle.others = _sorted_out(entries, "a zip archive that is not an XLSX workbook")
    bundle.media = {path: partial(_unpacked, archive, entries[path], reading) for path in images}
    folder = Path(reading.cleanup.enter_context(tempfile.TemporaryDirectory()))
    for number, path in enumerate(tables):
        table = File(f"{file.name}/{path}", folder / str(number), file.size_limit)
        with labelled(table.name), table.path.open("wb") as copy:
            copy.writelines(archives.blocks_of(archive, entries[path]))
        bundle.tables.append(table)
    return bundle


def _walk(folder: Path) -> Iterator[PurePosixPath]:
    def refuse(error: OSError) -> None:
        raise InvalidInput(f"{quoted(error.filename, 200)} cannot be read ({error.strerror})")

    for place, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        if linked := next((name for name in folders if Path(place, name).is_symlink()), None):
            raise InvalidInput(f"{quoted(linked)} is a link to a folder. Import that folder itself")
        yield from (PurePosixPath(Path(place, name).relative_to(folder).as_posix()) for name in names)


def _sorted_out(paths: Iterable[PurePosixPath], what: str) -> tuple[list[PurePosixPath], ...]:
    """The images, the tables at the top, and the rest."""
    paths = sorted((path for path in paths if not _is_system_file(path.parts)), key=str)
    images = [path for path in paths if medium_of_file(path.name)]
    if not images:
        raise InvalidInput(
            f"{what} must hold images or recordings, as variant/prompt_id.png. Name other files one by one"
        )
    top, sidecars = min(len(path.parts) for path in paths), _sidecars(images)
    tables = [path for path in paths if len(path.parts) == top and _is_table(path, sidecars)]
    if len(tables) > _MAX_TABLES:
        raise InvalidInput(f"there are more than {_MAX_TABLES} tables beside the files. Join them, or leave them out")
    taken = {*images, *tables}
    return images, tables, [path for path in paths if path not in taken]


def _is_system_file(parts: Iterable[str]) -> bool:
    return any(part.startswith(".") or part in _SYSTEM_FILES for part in parts)


def _sidecars(images: Iterable[PurePosixPath]) -> set[PurePosixPath]:
    """Generators write `p0.json` or `p0.png.json` beside `p0.png`. These are such names without their ending."""
    return {name for image in images for name in (image, image.parent / image.stem)}


def _is_table(path: PurePosixPath, sidecars: set[PurePosixPath]) -> bool:
    return path.suffix.lower() in _TABLES and path.parent / path.stem not in sidecars


def _unpacked(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, reading: Reading) -> bytes:
    reading.limits.check(size_limit_of(entry.filename), entry.file_size, "the file")
    return b"".join(archives.blocks_of(archive, entry))


def tables_of_unnamed(bundles: list[Bundle], tables: list[Table], reading: Reading) -> list[Table]:
    bundles = [bundle for bundle in bundles if bundle.media]
    if not bundles:
        return []
    of_outputs, of_prompts = _named_in(tables, *file_fields()), _named_in(tables, *attachment_fields())
    wants_no_outputs = reading.naming.expected == "prompts" or any(
        table.kind == "outputs" and table.layout.headers.keys().isdisjoint(file_fields()) for table in tables
    )
    found = []
    for bundle in bundles:
        named = {path for path, image in bundle.media.items() if image in of_outputs or image in of_prompts}
        rest = [path for path in bundle.media if path not in named]
        if not of_outputs.isdisjoint(bundle.media.values()) or (named and wants_no_outputs):
            outputs, spare = [], rest
        else:  # What lies among the prompts' images is no variant's.
            folders = {path.parent for path in named}
            outputs = [path for path in rest if path.parent not in folders]
            spare = [path for path in rest if path.parent in folders]
        if spare:
            some = listed([quoted(path) for path in spare], 3)
            cause = f"passed over {counted(len(spare), 'file')} that no row names: {some}."
            reading.remarks.warn(bundle.label, [], cause)
        if outputs:
            found.append(_by_layout(bundle, sorted(outputs, key=str), reading))
    return found


def _named_in(tables: list[Table], *fields: str) -> set[ReadFile]:
    named = set()
    for table in tables:
        if table.locate and table.kind in ("outputs", "prompts"):
            for cell in table.cells(*fields):
                if isinstance(cell, str) and cell.strip() and not is_data_url(cell):
                    with suppress(InvalidInput):  # It is reported with its row.
                        named.add(table.locate(cell.strip()))
    return named


def _by_layout(bundle: Bundle, paths: list[PurePosixPath], reading: Reading) -> Table:
    """As outputs at `variant/prompt_id.ext`. If all are in one folder, the given variant goes before its name."""
    folders = {path.parent: path for path in paths}
    _check_layout(bundle.label, paths, folders, reading)
    variants = [path.parent.name for path in paths]
    if len(folders) == 1:
        if not (only := reading.naming.variant or variants[0] or bundle.stem):
            raise InvalidInput(f"{bundle.label}: no folder names their variant. Give it, or send their folder.")
        variants = [only] * len(paths)
    columns: dict[str, Sequence[str | None]] = {"prompt_id": [path.stem for path in paths], "variant": variants}
    media = [medium_of_file(path.name) for path in paths]
    for medium in filter(None, set(media)):
        columns[medium.field] = [str(path) if own is medium else None for path, own in zip(paths, media, strict=True)]
    batch = Batch([UNNUMBERED] * len(paths), columns, len(paths))
    layout = Layout("outputs", {name: name for name in columns})
    by_name = {str(path).strip(): bundle.media[path] for path in paths}
    return Table(bundle.label, layout, lambda: iter([batch]), len(paths), locate=by_name.__getitem__)


def _check_layout(
    label: str, paths: list[PurePosixPath], folders: dict[PurePosixPath, PurePosixPath], reading: Reading
) -> None:
    """`folders` has an image for each folder that holds any."""

    def unclear(one: PurePosixPath, other: PurePosixPath, cause: str) -> InvalidInput:
        return InvalidInput(f"{label}: {quoted(one, 200)} and {quoted(other, 200)} {cause}. {_ADVICE}")

    in_order = sorted(folders, key=lambda folder: folder.parts)
    for outer, inner in pairwise(in_order):
        if inner.parts[: len(outer.parts)] == outer.parts:
            raise unclear(folders[outer], folders[inner], "lie at different depths, so one of them has no variant")
    outputs: dict[tuple[str, str], PurePosixPath] = {}
    for path in paths:
        if (first := outputs.setdefault((path.parent.name, path.stem), path)) != path:
            raise unclear(first, path, f"are both the output of {quoted(path.parent.name)} for one prompt")
    if len({folder.name for folder in folders}) < len(folders):
        reading.remarks.warn(label, [], "folders of the same name count as one variant.")
