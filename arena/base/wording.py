"""Small pieces of English that messages share."""

import re
from collections.abc import Sequence

_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]<>|~&#$@]|:(?=//)|(?<=www)\.|^[-+]|(?<=^\d)[.)]")


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 8, last: str = "and") -> str:
    if len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most:,} more"
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {last} {items[-1]}"


def numbered(passages: Sequence[str]) -> str:
    return "\n\n".join(f"[{number}] {passage}" for number, passage in enumerate(passages, start=1))


def quoted(value: object, most: int = 60) -> str:
    """Someone's value inside a message: short, and with its control characters spelled out."""
    text = str(value)
    return repr(text if len(text) <= most else text[: most - 1] + "…")


def escaped_for_markdown(text: str) -> str:
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", text)
