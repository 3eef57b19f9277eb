"""Which encoding a text file has. A code page is never guessed, since a wrong guess would be stored for good."""

import codecs
import json
from functools import partial
from pathlib import Path

from arena.config import MB
from arena.errors import InvalidInput

_ADVICE = (
    "Save it as UTF-8 (in Excel, as CSV UTF-8), or name its encoding with --encoding or on the upload page. "
    "Excel's plain CSV is cp1252 in Western Europe and the Americas."
)


def encoding_of(label: str, path: Path, given: str | None) -> str:
    """`given` is only for files that are not Unicode, as one import may hold both kinds."""
    try:
        "".encode(given or "utf-8")
    except (LookupError, ValueError):
        raise InvalidInput(f"{given!r} is not an encoding. Try utf-8 or cp1252.") from None
    with path.open("rb") as file:
        unicode = json.detect_encoding(file.read(4))  # UTF-8, UTF-16 or UTF-32. It serves any text.
    for encoding in filter(None, (unicode, given)):
        if (line := _first_bad_line(path, encoding)) is None:
            return encoding
    raise InvalidInput(f"{label}, line {line}: not {given or unicode.removesuffix('-sig').upper()}. {_ADVICE}")


def _first_bad_line(path: Path, encoding: str) -> int | None:
    line = 1
    with path.open("rb") as file:
        try:
            for text in codecs.iterdecode(iter(partial(file.read, MB), b""), encoding):
                line += text.count("\n")
        except UnicodeError as error:
            return line + (error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0)
    return None


def utf8_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))
