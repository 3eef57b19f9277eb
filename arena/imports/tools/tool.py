"""How a tool's layout is described, and what can be found in its records."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arena.records import Conversation

Fields = Mapping[str, Any]

FIRST_WINS, SECOND_WINS = "variant_a", "variant_b"  # Not `a` and `b`, which may be the variants' names.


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


@dataclass(frozen=True)
class Battle:
    """A vote, with the two answers that it was cast on if the file has them."""

    prompt: Conversation
    variants: tuple[Any, Any]
    texts: tuple[str, str] | None
    winner: Any
    details: Fields = field(default_factory=dict)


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
        return present.isdisjoint(self.unless) and all(not present.isdisjoint(need.split("|")) for need in self.needs)
