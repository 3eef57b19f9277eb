"""Live battles. Nothing that a voter gets names a variant before the vote."""

from datetime import datetime
from typing import Literal
from uuid import UUID

import msgspec

from arena.model.arenas import Criterion, ShownOutput
from arena.model.endpoints import Completion
from arena.model.records import Winner
from arena.model.voting import Names

BattleState = Literal["answering", "open", "voted", "void", "skipped"]
VOID = "This battle could not be finished, so it does not count for or against either side. Please start another."


class Utterance(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    prompt: str


class Turn(msgspec.Struct, frozen=True):
    """As it is stored. The two answers are set together."""

    prompt: str
    answers: tuple[Completion, Completion] | None = None


class ShownTurn(msgspec.Struct, frozen=True):
    prompt: str
    html: str
    a: ShownOutput | None
    b: ShownOutput | None


class Battle(msgspec.Struct, frozen=True, kw_only=True):
    id: UUID
    state: BattleState
    turns: list[ShownTurn]
    criteria: list[Criterion]
    message: str | None  # The same for every void battle.
    winners: dict[str, Winner] | None
    revealed: Names | None


class VoidBattle(msgspec.Struct, frozen=True):
    """For owners."""

    id: int
    started_at: datetime
    cause: str
