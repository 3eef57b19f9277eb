"""Bytes to text."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import TextIO

import charset_normalizer

from arena.config import MB
from arena.errors import InvalidInput
from arena.imports.table import Reading

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_LONGEST_CHARACTER = 4
_CLOSE_CALL = 0.1  # Half of the disorder at which charset-normalizer gives a code page up.
_ADVICE = "Save it as UTF-8, or give its encoding."


def encoding_of(label: str, path: Path, reading: Reading) -> str:
    with path.open("rb") as file:
        start = file.read(4096)
    if encoding := marked_encoding(start):
        return encoding
    if reading.encoding:
        try:
            "".encode(reading.encoding)
        except (LookupError, ValueError):
            raise InvalidInput(f"{reading.encoding!r} is not an encoding. Try utf-8 or cp1252.") from None
        return reading.encoding
    # UTF-16 with no mark passes for UTF-8 with a NUL beside every letter.
    sample = start if start.count(0) * 4 > len(start) else _first_lines_that_are_not_utf8(label, path)
    if sample is None:
        return "utf-8"
    encoding = _guess(label, sample)
    reading.remarks.warn(label, [], f"not UTF-8, so it was read as {encoding}. If that is wrong, give its encoding.")
    return encoding


def marked_encoding(start: bytes) -> str | None:
    return next((encoding for mark, encoding in _MARKS if start.startswith(mark)), None)


@contextmanager
def open_text(label: str, path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        with path.open(encoding=encoding, newline="") as file:
            yield file
    except UnicodeError:
        raise InvalidInput(f"{label}: it is not {encoding} throughout. {_ADVICE}") from None


def _first_lines_that_are_not_utf8(label: str, path: Path) -> bytes | None:
    with path.open("rb") as file:
        lines_before, has_utf8 = 0, False
        while block := file.read(MB) + _rest_of_line(file):
            try:
                has_utf8 |= not block.decode().isascii()
            except UnicodeDecodeError as error:
                damaged = block.decode(errors="replace")
                readable = len(damaged) - len(damaged.encode("ascii", "ignore")) - damaged.count("\ufffd")
                if has_utf8 or readable >= damaged.count("\ufffd"):
                    line = lines_before + block.count(b"\n", 0, error.start) + 1
                    raise InvalidInput(f"{label}, line {line}: not UTF-8, as the rest is. {_ADVICE}") from None
                return block
            lines_before += block.count(b"\n")
    return None


def _rest_of_line(file: BufferedReader) -> bytes:
    """A whole file may be one line. Then a block ends with a character of UTF-8."""
    rest = file.readline(MB)
    for _ in range(_LONGEST_CHARACTER):
        if rest[-1:].isascii() or not 0x80 <= ord(file.peek(1)[:1] or b" ") < 0xC0:
            break
        rest += file.read(1)
    return rest


def _guess(label: str, sample: bytes) -> str:
    matches = charset_normalizer.from_bytes(sample)
    best = matches.best()
    if best is None:
        raise InvalidInput(f"{label}: it is not text in a known encoding. {_ADVICE}")
    # A few accents or curly quotes fit many code pages about as well. Western Windows is by far the likeliest of them.
    close = (match for match in matches if match.chaos <= best.chaos + _CLOSE_CALL)
    western = not best.multi_byte_usage and any("cp1252" in match.could_be_from_charset for match in close)
    return "cp1252" if western else best.encoding
