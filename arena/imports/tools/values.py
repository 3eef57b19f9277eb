"""Reach into another tool's record, whatever shape it turns out to have."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from arena.errors import InvalidInput
from arena.imports.formats.json_records import DECODER
from arena.imports.validation import cells

_STRING = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""
_PRINTED_ARRAY = re.compile(rf"""({_STRING}|\}})(\s+(?=['"{{]))?|array\(|,\s*dtype=object\)|['"].*""", re.DOTALL)


def at(value: Any, *path: str | int) -> Any:
    """None where the path leads nowhere."""
    for step in path:
        if isinstance(step, str):
            value = value.get(step) if isinstance(value, Mapping) else None
        else:
            value = value[step] if isinstance(value, list) and step < len(value) else None
    return value


def first(record: Any, *keys: str) -> Any:
    return next((value for key in keys if (value := at(record, key)) not in (None, "")), None)


def text(value: Any, what: str) -> str | None:
    try:
        return cells.text(value)
    except InvalidInput as error:
        raise InvalidInput(f"{what} {error}.") from None


def name(value: Any, what: str) -> str | None:
    try:
        return cells.name(cells.storable(value))
    except InvalidInput as error:
        raise InvalidInput(f"{what} {error}.") from None


def identifier(record: Any, key: str) -> str:
    if found := name(at(record, key), key):
        return found
    raise InvalidInput(f"{key} is empty.")


def items(value: Any, what: str) -> list[Any]:
    if isinstance(value := decoded(value), list):
        return value
    raise InvalidInput(f"{what} must be a list.")


def decoded(cell: Any) -> Any:
    """The list or object that a cell holds as JSON, or as Python prints it. Any other cell is returned as it is."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("[", "{")):
        return cell
    with suppress(ValueError, RecursionError):
        return DECODER.decode(cell)
    wrapped = cells.decoded(f"[{_PRINTED_ARRAY.sub(_as_list, cell)}]")
    return wrapped[0] if isinstance(wrapped, list) and len(wrapped) == 1 else cell


def _as_list(token: re.Match[str]) -> str:
    """NumPy prints an array with no commas between its items, and a nested one as `array(…, dtype=object)`."""
    if token[1]:
        return token[1] + ("," if token[2] else "")
    return token[0] if token[0][0] in "'\"" else ""
