"""The values of a JSON array, or of JSON Lines, one at a time and in bounded memory."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TextIO

from arena.config import MB, Limits
from arena.errors import InvalidInput, LimitExceeded
from arena.imports.table import Record

_SPACE = re.compile("[ \t\r\n\ufeff]*")  # Files that were joined together repeat their byte-order mark.
_LONGEST_TOKEN = 16
_LONGEST_NUMBER = 300


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        repeated = next(key for key, following in pairwise(keys) if key == following)
        raise InvalidInput(f"the field {repeated!r} is given twice")
    return record


def _whole_number(digits: str) -> int | str:
    return int(digits) if len(digits) <= _LONGEST_NUMBER else digits


# Numbers stay as they were written, like the cells of a CSV file. The standard library's decoder is used
# because it accepts half an emoji, which models do produce.
DECODER = json.JSONDecoder(parse_float=str, parse_int=str, object_pairs_hook=_without_repeats, strict=False)
# For values that are written out as JSON again, where a number must not turn into text.
TYPED_DECODER = json.JSONDecoder(parse_int=_whole_number, object_pairs_hook=_without_repeats, strict=False)


class JsonStream:
    def __init__(self, label: str, file: TextIO, limits: Limits, decoder: json.JSONDecoder = DECODER) -> None:
        self._label, self._file, self._limits, self._decoder = label, file, limits, decoder
        self._text, self._at = "", 0
        self._line, self._dropped = 1, 0

    def __iter__(self) -> Iterator[Record]:
        """Rows are positions in an array, and lines otherwise."""
        count = 0
        while self._peek():
            if not self._take("["):
                yield self._line, self._value(), self._dropped + self._at
                self._take(",")
                continue
            while not self._take("]"):
                count += 1
                yield count, self._value(), self._dropped + self._at
                if not self._take(",") and self._peek() != "]":
                    raise self._invalid(self._at, "expected ',' or ']'; is the file cut short?")

    def _value(self) -> Any:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                at_the_end = error.pos > len(self._text) - _LONGEST_TOKEN or "Unterminated" in error.msg
                if not (at_the_end and self._read_more()):
                    raise self._invalid(error.pos, error.msg.removesuffix(" at").lower()) from None
            except InvalidInput as error:
                raise InvalidInput(f"{self._label}, line {self._line}: {error}.") from None
            except RecursionError:
                raise self._too_deep() from None
            else:
                brackets = self._text.count("{", self._at, end) + self._text.count("[", self._at, end)
                if brackets > self._limits.max_json_depth and depth(value) > self._limits.max_json_depth:
                    raise self._too_deep()
                self._move_to(end)
                return value

    def _peek(self) -> str:
        """The next character that is not white space, or nothing at the end of the file."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._move_to(space.end())
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _take(self, character: str) -> bool:
        found = self._peek() == character
        self._at += found
        return found

    def _move_to(self, end: int) -> None:
        self._line += self._text.count("\n", self._at, end)
        self._at = end

    def _read_more(self) -> bool:
        pending = len(self._text) - self._at
        self._limits.check("max_upload_bytes", pending, f"{self._label}, line {self._line}: one JSON value")
        more = self._file.read(max(MB, pending))
        if more:
            self._text, self._dropped, self._at = self._text[self._at :] + more, self._dropped + self._at, 0
        return bool(more)

    def _invalid(self, position: int, cause: str) -> InvalidInput:
        line = self._line + self._text.count("\n", self._at, position)
        begun = f" The record begins on line {self._line}." if line != self._line else ""
        return InvalidInput(f"{self._label}, line {line}: not valid JSON ({cause}).{begun}")

    def _too_deep(self) -> LimitExceeded:
        limit = self._limits.describe("max_json_depth")
        return LimitExceeded(f"{self._label}, line {self._line}: JSON nesting is over {limit}.")


def depth(value: Any) -> int:
    levels, layer = 0, [value]
    while layer := [item for item in layer if isinstance(item, dict | list)]:
        levels += 1
        layer = [child for item in layer for child in (item.values() if isinstance(item, dict) else item)]
    return levels
