"""Images that rows name: by a path among the files that came with them, or as a `data:` URL."""

import base64
import binascii
import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from PIL import Image

from arena.config import Limits
from arena.content import images
from arena.errors import InvalidInput
from arena.formats import cells
from arena.formats.table import Locate
from arena.model.records import ImageSource
from arena.model.wording import quoted

_DATA_URL = re.compile(r"data:([^,;]{0,100})[^,]{0,200};base64,", re.IGNORECASE)
_LONGEST_PATH = 1000


class Loaded(NamedTuple):
    """An image that has been checked and decoded in full."""

    format: images.Format
    content: bytes
    pixels: Image.Image


def source_in(limits: Limits, locate: Locate | None, cell: Any) -> ImageSource | None:
    """It is not read yet, so that a batch of rows holds no images."""
    if not (text := (cells.text(cell) or "").strip()):
        return None
    if head := _DATA_URL.match(text):
        limits.check("max_image_bytes", (len(text) - head.end()) * 3 // 4 - 2, "data")
        return ImageSource("the data: URL", head[1], partial(_from_base64, text, head.end()))
    if re.match(r"(?i)[a-z][a-z0-9+.-]+:", text) or len(text) > _LONGEST_PATH:
        raise InvalidInput(f"{quoted(text)} is neither a path nor a data: URL in base64. Arena fetches nothing")
    if locate is None:
        raise InvalidInput(f"{quoted(text)} was not sent. Send it with this file, or give it as a data: URL")
    return ImageSource(quoted(text, 200), PurePosixPath(text).suffix, locate(text))


def content_of(source: ImageSource) -> bytes:
    with _naming(source):
        return source.read()


def loaded(source: ImageSource, content: bytes, limits: Limits) -> Loaded:
    with _naming(source):
        return Loaded(images.check(content, limits, source.claimed).format, content, images.decoded(content))


def digest_of(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:16]


def data_url(format: str, content: bytes) -> str:
    return f"data:image/{format};base64,{base64.b64encode(content).decode()}"


def inside(path: str) -> PurePosixPath:
    """A path that stays in its folder, with either kind of slash."""
    parts = PurePosixPath(path.replace("\\", "/"))
    if parts.is_absolute() or ".." in parts.parts or re.match("[A-Za-z]:", path):
        raise InvalidInput(f"{quoted(path, 200)} leaves its folder")
    return parts


def within(folder: Path, limits: Limits) -> Locate:
    def locate(path: str) -> Callable[[], bytes]:
        try:
            found = (folder / inside(path)).resolve()
        except (OSError, RuntimeError, UnicodeError):
            raise InvalidInput(f"{quoted(path, 200)} cannot be found") from None
        if not found.is_relative_to(folder.resolve()):
            raise InvalidInput(f"{quoted(path, 200)} is a link that leaves its folder")
        return partial(read_file, found, limits)

    return locate


def read_file(path: Path, limits: Limits) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InvalidInput("it is not a file")
        limits.check("max_image_bytes", path.stat().st_size, "the image")
        return path.read_bytes()
    except OSError as error:
        raise InvalidInput(f"it cannot be read ({error.strerror})") from None


def _from_base64(text: str, start: int) -> bytes:
    try:
        return base64.b64decode("".join(text[start:].split()), validate=True)
    except (binascii.Error, ValueError):
        raise InvalidInput("its base64 is damaged") from None


@contextmanager
def _naming(source: ImageSource) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{source.name}: {error}.") from None
