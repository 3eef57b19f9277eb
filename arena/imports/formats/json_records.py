"""The records of a JSON or JSON Lines file."""

import io
import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ijson

from arena.config import MB, Limits
from arena.errors import InvalidInput, LimitExceeded
from arena.imports.formats.encodings import utf8_size
from arena.imports.table import Record

_BETWEEN_VALUES = re.compile("[ \t\r\n,\ufeff]*")  # Files that were joined together repeat their byte-order mark.
_MAX_DIGITS = 300
_NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_MAX_BUFFER = 2 * MB  # With ijson's own small one, the time for a long string grows with its square.
_LIKELY_CAUSES = {  # By the character at which decoding stopped.
    "": "is it cut short?",
    **dict.fromkeys("]}", "a bracket is out of place, or a comma before it"),
    **dict.fromkeys("/#", "it allows no comments"),
}
_TOOL_USE = re.compile(r"\w*(tool_use|tool_result|_call|_call_output)")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        repeated = next(key for key, following in pairwise(keys) if key == following)
        raise InvalidInput(f"the field {repeated!r} is given twice")
    return record


def _whole_number(digits: str) -> int | str:
    return int(digits) if len(digits) <= _MAX_DIGITS else digits


class _Decoder(json.JSONDecoder):
    """In a tool call a number must stay one, or its arguments would tell which layout they came in."""

    def raw_decode(self, s: str, idx: int = 0) -> tuple[Any, int]:
        value, end = super().raw_decode(s, idx)
        if s.find('"tool', idx, end) < 0 and s.find("_call", idx, end) < 0 and s.find("tool_use", idx, end) < 0:
            return value, end
        return _with_typed_calls(value, TYPED_DECODER.raw_decode(s, idx)[0]), end


def _with_typed_calls(value: Any, typed: Any) -> Any:
    if isinstance(value, list):
        return list(map(_with_typed_calls, value, typed))
    if not isinstance(value, dict):
        return value
    is_record = not value.keys().isdisjoint(("prompt", "prompt_id", "messages"))
    if not is_record and (value.get("role") == "tool" or _TOOL_USE.fullmatch(str(value.get("type"))[:80])):
        return typed
    return {
        key: typed[key] if key in ("tool_calls", "function_call") else _with_typed_calls(each, typed[key])
        for key, each in value.items()
    }


# Numbers stay as they were written, like the cells of a CSV file. The standard library's decoder is used
# because it accepts half an emoji, which models do produce.
DECODER = _Decoder(parse_float=str, parse_int=str, object_pairs_hook=_without_repeats, strict=False)
# For values that are written out as JSON again, where a number must not turn into text.
TYPED_DECODER = json.JSONDecoder(parse_int=_whole_number, object_pairs_hook=_without_repeats, strict=False)


def json_records(
    label: str, path: Path, encoding: str, limits: Limits, decoder: json.JSONDecoder
) -> Callable[[], Iterator[Record]]:
    """Each call of the result reads from the start. Rows are positions in an array, and lines otherwise."""
    size = path.stat().st_size
    with path.open(encoding=encoding) as file:
        first_line = next(filter(str.strip, iter(partial(file.readline, limits.max_record_bytes + 1), "")), "").strip()
    if first_line.startswith("{") and first_line.endswith("}"):
        return partial(_lines, label, path, encoding, limits, decoder)
    if first_line.startswith("[") and size > limits.max_record_bytes:
        return partial(_large_array, label, path, encoding, limits)
    limits.check("max_record_bytes", size, f"{label}: one JSON value (JSON Lines and bare arrays may be larger)")
    rows: list[tuple[int, Any]] = []
    for line, value in json_values(label, path.read_text(encoding), 1, limits, decoder):
        rows += enumerate(value, len(rows) + 1) if isinstance(value, list) else [(line, value)]
    return lambda: ((row, value, size * done // len(rows)) for done, (row, value) in enumerate(rows, 1))


def _lines(label: str, path: Path, encoding: str, limits: Limits, decoder: json.JSONDecoder) -> Iterator[Record]:
    position = 0
    with path.open(encoding=encoding) as file:
        for number, line in enumerate(iter(partial(file.readline, limits.max_record_bytes + 1), ""), 1):
            position += len(line)
            if 4 * len(line) > limits.max_record_bytes:
                limits.check("max_record_bytes", utf8_size(line), f"{label}, line {number}: one JSON value")
            for _, value in json_values(label, line.rstrip("\n"), number, limits, decoder):
                yield number, value, position


def _large_array(label: str, path: Path, encoding: str, limits: Limits) -> Iterator[Record]:
    """ijson needs little memory. It is not for smaller files, as it refuses the `NaN` that Python writes."""
    row = pending = level = 0
    record = ijson.ObjectBuilder()

    def read(size: int) -> bytes:
        """`pending` is what has been read since a block last completed a record."""
        nonlocal pending
        limits.check("max_record_bytes", pending, f"{label}, row {row + 1}: one JSON value")
        block = (text := file.read(size)).encode()
        pending += max(len(block), _weight(text))
        return block

    buffer = max(1, min(_MAX_BUFFER, limits.max_record_bytes // 32))
    with path.open("rb") as binary, io.TextIOWrapper(binary, encoding) as file:
        try:
            # `ijson.items` takes memory by the square of the nesting, before that could be checked.
            for event, value in islice(ijson.basic_parse(SimpleNamespace(read=read), buf_size=buffer), 1, None):
                level += _NESTING.get(event, 0)
                if level > limits.max_json_depth:
                    limits.check("max_json_depth", level, f"{label}, row {row + 1}: JSON nesting")
                if level >= 0:
                    record.event(event, value)
                if level == 0:
                    row, pending = row + 1, 0
                    yield row, record.value, binary.tell()
                    record = ijson.ObjectBuilder()
        except (ijson.JSONError, UnicodeError):
            cause = "not strict JSON, as an array of this size must be. Save it as JSON Lines."
            raise InvalidInput(f"{label}, row {row + 1}: {cause}") from None


def json_values(
    label: str, text: str, line: int, limits: Limits, decoder: json.JSONDecoder
) -> Iterator[tuple[int, Any]]:
    """Each value with its line. There are several where files were joined, or where `jq` wrote them."""
    first_line, start, end = line, 0, 0
    if 16 * len(text) > limits.max_record_bytes:
        limits.check("max_record_bytes", _weight(text), f"{label}, line {line}: the room for so many values")
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
            brackets = text.count("{", start, end) + text.count("[", start, end)
            if brackets > limits.max_json_depth and depth(value) - isinstance(value, list) > limits.max_json_depth:
                raise RecursionError
        except json.JSONDecodeError as error:
            cause = _LIKELY_CAUSES.get(text[error.pos : error.pos + 1]) or error.msg.removesuffix(" at").lower()
            raise InvalidInput(f"{label}, line {first_line + error.lineno - 1}: not valid JSON ({cause}).") from None
        except InvalidInput as error:
            raise InvalidInput(f"{label}, line {line}: {error}.") from None
        except RecursionError:
            raise LimitExceeded(
                f"{label}, line {line}: JSON nesting is over {limits.describe('max_json_depth')}."
            ) from None
        yield line, value


def _weight(text: str) -> int:
    """Small values take far more memory than their text, so each counts as some bytes at least."""
    return 16 * (text.count("{") + text.count("[")) + 8 * text.count(",")


def depth(value: Any) -> int:
    levels, layer = 0, [value]
    while layer := [item for item in layer if isinstance(item, dict | list)]:
        levels += 1
        layer = [child for item in layer for child in (item.values() if isinstance(item, dict) else item)]
    return levels
