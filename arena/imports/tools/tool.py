"""How a tool's layout is described, and how to reach into its records, whatever shape they turn out to have."""

import re
from collections.abc import Callable, Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arena.errors import InvalidInput
from arena.imports.fields import plain
from arena.imports.formats.json_records import DECODER
from arena.imports.validation import cells
from arena.records import Conversation, Steps

Fields = Mapping[str, Any]
FIRST_WINS, SECOND_WINS = "variant_a", "variant_b"  # Not `a` and `b`, which may be the variants' names.
_STRING = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""


class Skipped(Exception):
    """A record that is in order and has nothing to store, such as a failed request. The cause becomes a warning."""


class Note(NamedTuple):
    """A warning about a record that is stored all the same."""

    cause: str


@dataclass(frozen=True)
class Question:
    prompt_id: str
    prompt: Conversation
    details: Fields = field(default_factory=dict)


@dataclass(frozen=True)
class Answer:
    """Unless its details give a sample, a variant's different answers to a prompt are numbered as they come."""

    text: str
    variant: Any = None
    prompt: Conversation = ()
    prompt_id: str | None = None
    details: Fields = field(default_factory=dict)
    steps: Steps = ()  # Before the text.


@dataclass(frozen=True)
class Battle:
    """A vote, with the two answers that it was cast on if the file has them."""

    prompt: Conversation
    variants: tuple[Any, Any]
    texts: tuple[str, str] | None
    winner: Any
    details: Fields = field(default_factory=dict)
    steps: tuple[Steps, Steps] = ((), ())
    system_prompts: tuple[str, str] = ("", "")  # Where the sides differ in them.


Item = Question | Answer | Battle | Note
Reader = Callable[[Fields], Iterable[Item]]


@dataclass(frozen=True)
class Tool:
    name: str
    read: Reader
    needs: tuple[str, ...]  # Headers that mark the layout. `a|b` is either of the two.
    takes: tuple[str, ...] = ()  # Further headers that `read` looks at.
    unless: tuple[str, ...] = ()  # Headers that show it to be another layout after all.
    survey: Callable[[Iterable[Fields]], Fields] | None = None  # Facts about the whole file, added to each record.
    questions: "Tool | None" = None  # The layout of the file that holds its prompts.
    local_ids: bool = False  # Its ids only tie the two files together, and the next pair of files reuses them.
    unnamed_sides: tuple[str, str] | None = None  # What to call the variants if nobody names them.

    @property
    def headers(self) -> list[str]:
        return [*(header for need in self.needs for header in need.split("|")), *self.takes]

    def marked_by(self, present: Set[str]) -> bool:
        has_all = all(not present.isdisjoint(map(plain, need.split("|"))) for need in self.needs)
        return has_all and present.isdisjoint(map(plain, self.unless))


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
