"""Training corpora as a stream of text: plain or JSON, packed or not, of any size and with lines of any length.

Line breaks are those of the file, so that lines can be counted. JSON is not parsed: its escapes are resolved, and the
quotes around its strings become `FIELD_BREAK`. So any nesting is read, and a broken record spoils no other.
"""

import bz2
import codecs
import gzip
import io
import json
import lzma
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from arena.audit.scan.needles import FIELD_BREAK
from arena.errors import InvalidInput

BLOCK_BYTES = 256 * 1024

_UNREAD_FORMATS = {
    b"\x28\xb5\x2f\xfd": "packed with Zstandard",
    b"PK\x03\x04": "a ZIP archive or a workbook",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF",
    b"\x1f\x8b": "packed twice",
}
_ADVICE = "Give plain text or JSON Lines in UTF-8, gzipped or not."
_MAX_UNREADABLE = 0.01  # Of the first block. Large corpora do have stray bytes.

_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_JSON_LINE = re.compile(r'^\s*(?:\[\s*)*(?:\{\s*"[^"\n]*"\s*:|".*"\]*$)', re.MULTILINE)
_UNFINISHED = re.compile(r"(?:\\+u[dD][89abAB]\w\w)?(?:\\+(?:u\w{0,3})?)?\Z")
# Escaped line breaks, quotes and backslashes. The backslashes that stay are of JSON inside a string, as in a tool call.
_SPACING = re.compile(r'\\(?:[nr"]|u000[aAdD]|\\(?!u[0-9a-fA-F]{4}))')
_NO_ESCAPE = re.compile(r"\\(?![/bft]|u[0-9a-fA-F]{4})")


class TrainingText:
    """Iterating gives blocks of text, and keeps the counts up to date."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.position = 0  # In the file as it is stored.
        self.bytes_read = 0
        self.unreadable = 0
        try:
            self.size = path.stat().st_size
        except OSError as error:
            raise InvalidInput(f"{path}: cannot be read ({error.strerror}).") from None
        if path.is_dir():
            raise InvalidInput(f"{path}: this is a folder. Name its files, as in {path / '*.jsonl'}.")

    def __iter__(self) -> Iterator[str]:
        blocks = self._decoded(self._bytes())
        start = next(blocks)
        is_json = _JSON_SUFFIXES.intersection(self.path.suffixes) or _JSON_LINE.match(start)
        return _unescaped(chain([start], blocks)) if is_json else chain([start], blocks)

    def _bytes(self) -> Iterator[bytes]:
        try:
            with self.path.open("rb") as file, _unpacked(file) as stream:
                while block := stream.read(BLOCK_BYTES):
                    self.bytes_read += len(block)
                    self.position = file.tell() if file.seekable() else 0
                    yield block
        except EOFError:
            raise InvalidInput(f"{self.path}: the packed file is cut short. Copy or download it again.") from None
        except (OSError, zlib.error, lzma.LZMAError) as error:
            cause = getattr(error, "strerror", None) or f"the packed data is damaged: {error}"
            raise InvalidInput(f"{self.path}: cannot be read ({cause}).") from None

    def _decoded(self, blocks: Iterator[bytes]) -> Iterator[str]:
        start = next(blocks, b"")
        encoding = json.detect_encoding(start)
        self._check_start(start, encoding)
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("replace"), translate=True)
        for block in chain([start], blocks, [b""]):
            text = decoder.decode(block, final=not block)
            self.unreadable += text.count("\ufffd")
            yield text

    def _check_start(self, start: bytes, encoding: str) -> None:
        """A scan that misreads its file finds nothing, which would pass for good news."""
        for mark, what in _UNREAD_FORMATS.items():
            if start.startswith(mark):
                raise InvalidInput(f"{self.path}: this is {what}. {_ADVICE}")
        text = start.decode(encoding, "replace")
        if not text.strip() and len(start) < BLOCK_BYTES:
            raise InvalidInput(f"{self.path}: the file is empty.")
        text = text.replace("\0", "\ufffd")
        if text.count("\ufffd") > _MAX_UNREADABLE * len(text):
            line = text.count("\n", 0, text.index("\ufffd")) + 1
            raise InvalidInput(f"{self.path}, line {line}: this is binary, or not UTF-8. {_ADVICE}")


def _unpacked(file: io.BufferedReader) -> io.BufferedIOBase:
    start = file.peek(10)
    if start.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file)
    if start.startswith(b"BZh") and start[4:10] == b"1AY&SY":
        return bz2.BZ2File(file)
    return lzma.LZMAFile(file) if start.startswith(b"\xfd7zXZ\0") else file


def _unescaped(blocks: Iterator[str]) -> Iterator[str]:
    held = ""
    for block in blocks:
        text = held + block
        unfinished = _UNFINISHED.search(text, max(len(text) - 32, 0))
        end = unfinished.start() if unfinished else len(text)
        held = text[end:]
        yield _resolved(text[:end])
    yield _resolved(held)


def _resolved(text: str) -> str:
    """Once its quotes are gone, the whole block is decoded as one JSON string."""
    text = _SPACING.sub(" ", text).replace("\\\\", "\\").replace('"', FIELD_BREAK)
    try:
        resolved: str = json.loads(f'"{text}"', strict=False)
    except ValueError:
        resolved = json.loads(f'"{_NO_ESCAPE.sub(" ", text)}"', strict=False)
    return resolved
