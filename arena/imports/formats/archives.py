"""Zip archives, of images or as workbooks, unpacked no further than they say."""

import copy
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from arena.base.wording import quoted
from arena.config import MB
from arena.errors import InvalidInput
from arena.imports.validation.files import composed, inside

# RuntimeError is zipfile's word for a password or a feature that it lacks.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError, OverflowError)

_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile unpacks the others with no limit on memory.
_SAYS_UTF8 = 0x800


def unpacked_size(archive: zipfile.ZipFile) -> int:
    return sum(entry.file_size for entry in archive.infolist())


def blocks_of(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    if entry.compress_type not in _BOUNDED_METHODS:
        raise InvalidInput("it is packed by an unusual method. Pack it again with Deflate, the usual one")
    longer = copy.copy(entry)
    longer.file_size += 1  # So that an entry which understates its size is noticed, and not cut short.
    try:
        with archive.open(longer) as packed:
            size = 0
            while block := packed.read(MB):
                size += len(block)
                yield block
    except DAMAGE:
        size = -1
    if size != entry.file_size:
        raise InvalidInput("it cannot be unpacked, as it is damaged or has a password")


def files_in(archive: zipfile.ZipFile) -> dict[PurePosixPath, zipfile.ZipInfo]:
    entries: dict[PurePosixPath, zipfile.ZipInfo] = {}
    for entry in archive.infolist():
        path = composed(inside(_name_of(entry)))
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise InvalidInput(f"{quoted(entry.filename, 200)} is a link, which could leave its folder")
        is_folder = not path.name or entry.filename.endswith(("/", "\\"))
        if not is_folder and entries.setdefault(path, entry) is not entry:
            raise InvalidInput(f"{quoted(entry.filename, 200)} is in it twice")
    return entries


def _name_of(entry: zipfile.ZipInfo) -> str:
    """Many archivers write UTF-8 and do not say so."""
    with suppress(UnicodeError):
        return entry.filename if entry.flag_bits & _SAYS_UTF8 else entry.filename.encode("cp437").decode()
    return entry.filename
