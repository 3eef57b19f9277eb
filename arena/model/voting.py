"""What passes between a voter and the arena. Nothing here names a variant before the vote."""

from uuid import UUID

import msgspec

from arena.model.arenas import Criterion, ShownOutput
from arena.model.records import Message, Winner


class ShownMessage(Message, frozen=True):
    html: str


class Pair(msgspec.Struct, frozen=True):
    id: UUID
    prompt: str
    messages: list[ShownMessage]
    a: ShownOutput
    b: ShownOutput
    criteria: list[Criterion]
    prompt_image: str | None  # Its address in the API.


class Answers(msgspec.Struct, frozen=True):
    """`winner` where the arena asks one criterion, or `winners` with an answer for each."""

    winner: Winner | None = None
    winners: dict[str, Winner] | None = None
    comment: str | None = None


class Names(msgspec.Struct, frozen=True):
    a: str
    b: str


class Receipt(msgspec.Struct, frozen=True):
    id: UUID
    arena: str
    winners: dict[str, Winner]
    revealed: Names | None = None  # Only where the arena has turned the reveal on.


class Desk(msgspec.Struct, frozen=True):
    """Everything on the voting page."""

    pair: Pair | None
    votes_today: int
    undoable: UUID | None
    comment: str  # From the vote that was undone, if this pair had one.
