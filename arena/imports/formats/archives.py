"""Zip archives, of images or as workbooks, unpacked no further than they say."""

import copy
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import IO

import zstandard

from arena.base.wording import quoted
from arena.config import MB
from arena.errors import InvalidInput
from arena.imports.validation.files import composed, inside

# RuntimeError is zipfile's word for a password or a feature that it lacks.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    OSError,
    ValueError,
    OverflowError,
    zstandard.ZstdError,
)

_ZSTANDARD = 93
# zipfile unpacks the others with no limit on memory.
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, _ZSTANDARD)
_SAYS_UTF8 = 0x800


def unpacked_size(archive: zipfile.ZipFile) -> int:
    return sum(entry.file_size for entry in archive.infolist())


def blocks_of(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    if entry.compress_type not in _BOUNDED_METHODS:
        raise InvalidInput("it is packed by an unusual method. Pack it again with Deflate, the usual one")
    size = checksum = 0
    try:
        with _opened(archive, entry) as packed:
            while size <= entry.file_size and (block := packed.read(MB)):
                size, checksum = size + len(block), zlib.crc32(block, checksum)
                yield block
    except DAMAGE:
        size = -1
    if (size, checksum) != (entry.file_size, entry.CRC):
        raise InvalidInput("it cannot be unpacked, as it is damaged or has a password")


def _opened(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    opened = copy.copy(entry)
    if entry.compress_type != _ZSTANDARD:
        opened.file_size += 1  # So that an entry which understates its size is noticed, and not cut short.
        return archive.open(opened)
    opened.compress_type, opened.file_size = zipfile.ZIP_STORED, entry.compress_size
    del opened.CRC  # It is that of the unpacked bytes.
    return zstandard.ZstdDecompressor().stream_reader(archive.open(opened), read_across_frames=True)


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
