"""Files that rows name: by a path among the files that came with them, or as a `data:` URL."""

import base64
import binascii
import os
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple

from arena.base.wording import quoted
from arena.config import Limits
from arena.errors import InvalidInput
from arena.imports.remarks import labelled
from arena.imports.table import Locate
from arena.imports.validation import cells
from arena.media import size_limit_of

_DATA_URL = re.compile(r"data:([^,;]{0,100})[^,]{0,200};base64,", re.IGNORECASE)
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+:", re.IGNORECASE)
_MAX_PATH = 1000
_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")


@dataclass(frozen=True)
class LocalFile:
    """Reads a file when it is called. Two are equal if they are the same file."""

    path: Path
    limits: Limits = field(compare=False)

    def __call__(self) -> bytes:
        try:
            if self.path.exists() and not self.path.is_file():
                raise InvalidInput("it is not a file")
            self.limits.check(size_limit_of(self.path.name), self.path.stat().st_size, "the file")
            return self.path.read_bytes()
        except OSError as error:
            raise InvalidInput(f"it cannot be read ({error.strerror})") from None


class FileSource(NamedTuple):
    """A file that has not been read yet."""

    name: str  # For messages.
    claimed: str  # Its extension, or its media type.
    read: Callable[[], bytes]

    def content(self) -> bytes:
        with labelled(self.name):
            return self.read()


def is_data_url(text: str) -> bool:
    return bool(_DATA_URL.match(text.lstrip()))


def is_address(text: str) -> bool:
    return bool(_ADDRESS.match(text))


def source_in(limits: Limits, locate: Locate | None, cell: Any) -> FileSource | None:
    """It is not read yet, so that a batch of rows holds no files."""
    if not (text := (cells.text(cell) or "").strip()):
        return None
    if head := _DATA_URL.match(text):
        limits.check(size_limit_of(head[1]), (len(text) - head.end()) * 3 // 4 - 2, "data")
        return FileSource("the data: URL", head[1], partial(_from_base64, text, head.end()))
    if is_address(text) or len(text) > _MAX_PATH:
        raise InvalidInput(f"{quoted(text)} is neither a path nor a data: URL in base64. Arena fetches nothing")
    if locate is None:
        raise InvalidInput(f"{quoted(text)} was not sent. Send it with this file, or give it as a data: URL")
    return FileSource(quoted(text, 200), PurePosixPath(text).suffix, locate(text))


def inside(path: str) -> PurePosixPath:
    """A path that stays in its folder, with either kind of slash."""
    if len(path) > _MAX_PATH:
        raise InvalidInput(f"{quoted(path)} is too long for a path")
    parts = PurePosixPath(path.replace("\\", "/"))
    if parts.is_absolute() or ".." in parts.parts or re.match("[A-Za-z]:", path):
        raise InvalidInput(f"{quoted(path, 200)} leaves its folder")
    return parts


def composed(path: PurePosixPath) -> PurePosixPath:
    """macOS writes an accent apart from its letter."""
    return PurePosixPath(unicodedata.normalize("NFC", cells.storable(str(path))))


def within(folder: Path, limits: Limits) -> Callable[[str], LocalFile]:
    def locate(path: str) -> LocalFile:
        written = str(inside(path))
        spellings = [folder / each for each in (written, *(unicodedata.normalize(form, written) for form in _FORMS))]
        try:
            found = next(filter(os.path.lexists, spellings), spellings[0]).resolve()
        except (OSError, RuntimeError, ValueError):
            raise InvalidInput(f"{quoted(path, 200)} cannot be found") from None
        if not found.is_relative_to(folder.resolve()):
            raise InvalidInput(f"{quoted(path, 200)} is a link that leaves its folder")
        return LocalFile(found, limits)

    return locate


def _from_base64(text: str, start: int) -> bytes:
    try:
        return base64.b64decode("".join(text[start:].split()), validate=True)
    except (binascii.Error, ValueError):
        raise InvalidInput("its base64 is damaged") from None
