"""Read one cell as a name, a text, a flag or a number. Each function raises with the cause."""

import ast
import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time, timedelta
from functools import cache
from typing import Any

import msgspec
import numpy as np

from arena.base.names import MAX_NAME_LENGTH, checked_name
from arena.base.wording import quoted
from arena.config import Limits
from arena.errors import InvalidInput
from arena.imports.formats.json_records import DECODER
from arena.records import Conversation, Message

_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}
_NO_VALUE = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "nat", "null", "none"}
_PLAIN_NAME = re.compile(f"[!-~]{{1,{MAX_NAME_LENGTH}}}")
_MAX_SHORT_CELL = 5 * MAX_NAME_LENGTH  # Composing a run of accents takes the square of its length.
_MAX_SAMPLE = 2**31 - 1
_EITHER_MARK = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")

_NUMBER = re.compile(r"[+]?(\d{1,3}(,\d{2,3})*,\d{3}|\d*)(\.\d*)?(e[-+]?\d+)?", re.IGNORECASE)
_MAX_LITERAL = 200_000  # Python's parser takes hundreds of bytes for each one it reads.
_SWAP_MARKS = str.maketrans(".,", ",.")


@dataclass(frozen=True)
class Unreadable:
    """A workbook's cell whose content is lost. It is an error only in a column that is read."""

    cause: str
    shown: str = ""


def is_missing(cell: Any) -> bool:
    """None, or a data frame's mark for an empty cell."""
    if isinstance(cell, float | np.floating):
        return math.isnan(cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def is_filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else not is_missing(cell)


def text(cell: Any) -> str | None:
    if isinstance(cell, str):
        return cell
    if is_missing(cell):
        return None
    if isinstance(cell, Unreadable):
        raise InvalidInput(cell.cause)
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, float | np.floating) and cell.is_integer() and abs(float(cell)) < 1e15:
        return str(int(cell))  # Spreadsheets hold 81 as 81.0.
    if isinstance(cell, Mapping):
        raise InvalidInput(
            "must be text, not an object. Map the nested field that has it, such as output=output.content"
        )
    if isinstance(cell, list | tuple | set | np.ndarray):
        raise InvalidInput("must be text, not a list")
    if isinstance(cell, bytes | time | timedelta):
        raise InvalidInput(f"must be text, not {quoted(cell)}")
    if isinstance(cell, int) and cell.bit_length() > 1024:
        raise InvalidInput("is too large a number")
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def long_text(limits: Limits, cell: Any) -> str | None:
    content = text(cell)
    if content is not None:
        limits.check("max_text_bytes", len(content.encode()), "text")
    return content


def name(cell: Any) -> str | None:
    content = (text(cell) or "").strip()
    return checked_name(content[:_MAX_SHORT_CELL]) if content else None


def are_plain_names(column: Sequence[Any]) -> bool:
    """Whether `name` would keep every cell as it is. Ids run to thousands, and this checks them in bulk."""
    return set(map(type, column)) == {str} and all(map(_PLAIN_NAME.fullmatch, column))


def value(cell: Any) -> str | None:
    """For flags, numbers and times only: in a name or a text, `None` and `NA` are words."""
    content = (text(cell) or "").strip()
    if len(content) > _MAX_SHORT_CELL:
        raise InvalidInput(f"{quoted(content)} is too long for a flag, a number or a time")
    content = unicodedata.normalize("NFKC", content).strip()
    return None if content.lower() in _NO_VALUE else content


def flag(cell: Any) -> bool | None:
    if (word := value(cell)) is None:
        return None
    if word.lower() not in _FLAGS:
        raise InvalidInput(f"{quoted(word)} is neither true nor false")
    return _FLAGS[word.lower()]


def sample(cell: Any) -> int:
    written = value(cell) or "0"
    # Three zeros after the mark could be a thousand.
    whole = re.fullmatch(r"\+?\d+([.,]0{1,2}|[.,]0{4,}|([.,]\d+)?[eE]\+?\d+)?", written)
    number = float(written.replace(",", ".")) if whole else math.nan
    if not number.is_integer() or number > _MAX_SAMPLE:
        raise InvalidInput(f"{quoted(cell)} is not a whole number from 0 to {_MAX_SAMPLE:,}")
    return int(number)


def amounts(
    every_cell: Callable[[], Any], *, doubt_points: bool = False, signed: bool = False
) -> Callable[[Any], float | None]:
    """A reader of amounts. Whether `1,234` is over a thousand is settled by the table's other amounts.

    Where they do not settle it, `1.234` is a little over one, unless `doubt_points`.
    """

    @cache
    def usual_mark() -> str | None:
        marks = {_decimal_mark(_digits(cell)) for cell in every_cell() if isinstance(cell, str)} - {None}
        return marks.pop() if len(marks) == 1 else None

    def amount(cell: Any) -> float | None:
        if (written := value(cell)) is None:
            return None
        sign = -1 if signed and written[0] in "-−" else 1
        digits = _digits(written[1:] if sign < 0 else written)
        mark = _decimal_mark(digits)
        if isinstance(cell, str) and _EITHER_MARK.fullmatch(digits):
            mark = usual_mark()
            if mark is None and ("," in digits or doubt_points):
                both = f"{re.sub('[.,]', '', digits)} or {digits.replace(',', '.')}0"
                raise InvalidInput(f"{quoted(written)} could be {both}. Write it as one of those")
        if mark == ",":
            digits = digits.translate(_SWAP_MARKS)
        try:
            number = float(digits.replace(",", "")) if _NUMBER.fullmatch(digits) else math.nan
        except ValueError:
            number = math.nan
        if not 0 <= number < math.inf:
            raise InvalidInput(f"{quoted(written)} is not a number{'' if signed else ' of zero or more'}")
        return sign * number

    return amount


def _digits(written: str) -> str:
    return re.sub(r"[\s'’$€£¥]", "", written)


def _decimal_mark(digits: str) -> str | None:
    marks = re.findall("[.,]", digits)
    if not marks or not re.fullmatch(r"[\d.,eE+-]+", digits) or _EITHER_MARK.fullmatch(digits):
        return None
    if re.fullmatch(r"\d{1,3}([.,])\d{3}(\1\d{3})+", digits):
        return "," if marks[0] == "." else "."
    return str(marks[-1])


def prompt(limits: Limits, cell: Any) -> Conversation | None:
    if is_list(cell):
        return messages(limits, cell)
    content = long_text(limits, cell)
    return (Message("user", content),) if content and content.strip() else None


def messages(limits: Limits, cell: Any) -> Conversation | None:
    malformed = InvalidInput('must be a list such as [{"role": "user", "content": "Hello"}]')
    if is_missing(cell) or (isinstance(cell, str) and not cell.strip()):
        return None
    if not is_list(cell) or not all(isinstance(item, Mapping) for item in cell):
        raise malformed
    conversation = []
    for item in cell:
        fields = {str(key).strip().lower(): content for key, content in item.items()}
        role, content = name(fields.get("role")), text(fields.get("content"))
        if role is None or content is None:
            raise malformed
        conversation.append(Message(role.lower(), content))
    limits.check("max_text_bytes", sum(len(message.content.encode()) for message in conversation), "text")
    return tuple(conversation) or None


def passages(limits: Limits, cell: Any) -> tuple[str, ...] | None:
    """A list of texts, or one. A passage that is a record is kept whole, as JSON."""
    items = cell if is_list(cell) else [cell]
    found = [msgspec.json.encode(item).decode() if isinstance(item, Mapping) else text(item) or "" for item in items]
    limits.check("max_text_bytes", sum(len(passage.encode()) for passage in found), "text")
    return tuple(filter(str.strip, found)) or None


def factors(cell: Any) -> dict[str, str]:
    if not isinstance(cell := decoded(cell, "{"), Mapping):
        if is_filled(cell):
            raise InvalidInput('must be an object such as {"model": "heron"}. Or use columns such as factor.model')
        return {}
    return {str(factor): level for factor, given in cell.items() if (level := name(given))}


def decoded(cell: Any, opening: str = "[") -> Any:
    """A list or an object that a cell holds as JSON, or as pandas writes it. Any other cell is returned as it is."""
    if isinstance(cell, str) and cell.lstrip().startswith(opening):
        with suppress(ValueError, RecursionError):
            return DECODER.decode(cell)
        with suppress(ValueError, RecursionError, SyntaxError, TypeError, MemoryError):
            return ast.literal_eval(cell.strip()) if len(cell) <= _MAX_LITERAL else cell
    return cell


UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(cell: Any) -> Any:
    """Postgres holds neither NUL nor half a surrogate pair, so they become U+FFFD."""
    if isinstance(cell, str):
        return UNSTORABLE.sub("\ufffd", cell)
    if is_list(cell):
        return [storable(item) for item in cell]
    if isinstance(cell, Mapping):
        return {key: storable(item) for key, item in cell.items()}
    return cell


def is_storable(cell: Any) -> bool:
    if isinstance(cell, str):
        return not UNSTORABLE.search(cell)
    if is_list(cell):
        return all(map(is_storable, cell))
    return not isinstance(cell, Mapping) or all(map(is_storable, cell.values()))


def is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or (isinstance(cell, np.ndarray) and cell.ndim > 0)
