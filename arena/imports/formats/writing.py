"""Records to JSON Lines, and to CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

import msgspec

Format = Literal["jsonl", "csv"]

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def header(format: Format, fields: Sequence[str]) -> bytes:
    # Without a byte-order mark, Excel reads UTF-8 as a local code page.
    return "\ufeff".encode() + _csv([[*fields, "escaped"]]) if format == "csv" else b""


def rows(format: Format, fields: Sequence[str], records: Iterable[Mapping[str, Any]]) -> bytes:
    if format == "csv":
        return _csv(_csv_row(fields, record) for record in records)
    return json_lines([{field: record[field] for field in fields if record[field] is not None} for record in records])


def json_lines(records: Iterable[Mapping[str, Any]]) -> bytes:
    # Line readers that also split at these three would break a record in two.
    lines = msgspec.json.Encoder().encode_lines(records)
    for separator in "\x85\u2028\u2029":
        lines = lines.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return lines


def _csv_row(fields: Sequence[str], record: Mapping[str, Any]) -> list[Any]:
    """An apostrophe keeps a formula as text. The last cell lists where, so an import can take it off."""
    escaped = [field for field in fields if _looks_like_formula(record[field])]
    cells = [f"'{record[field]}" if field in escaped else _cell(record[field]) for field in fields]
    return [*cells, " ".join(escaped)]


def _looks_like_formula(value: Any) -> bool:
    return isinstance(value, str) and (value.lstrip().startswith(_FORMULA_STARTS) or value[:1] in ("\t", "\r"))


def _cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    return msgspec.json.encode(value).decode() if isinstance(value, bool | list | tuple) else value


def _csv(lines: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    # Quoting all text keeps a cell whole in a spreadsheet that splits at semicolons or tabs as well.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(lines)
    return text.getvalue().encode()
