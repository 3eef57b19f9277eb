"""What passes between a voter and the arena. Nothing here names a variant before the vote."""

from datetime import datetime
from typing import Literal
from uuid import UUID

import msgspec

from arena.arenas.structs import Criterion, ShownOutput
from arena.endpoints.structs import Completion
from arena.ratings.own_votes import BATCH_SIZE
from arena.records import ShownMessage, Winner

BattleState = Literal["answering", "open", "voted", "void", "skipped"]
VOID = "This battle could not be finished, so it does not count for or against either side. Please start another."


class Pair(msgspec.Struct, frozen=True, omit_defaults=True):
    id: UUID
    prompt: str
    messages: list[ShownMessage]
    a: ShownOutput
    b: ShownOutput
    criteria: list[Criterion]
    prompt_image: str | None  # Its address in the API.
    prompt_audio: str | None
    reasons: list[str]  # A vote may give one.
    contexts: list[str]  # Retrieved passages that both sides share.
    reference: ShownMessage | None = None  # Only where the arena shows it.


class Answers(msgspec.Struct, frozen=True):
    """`winner` where the arena asks one criterion, or `winners` with an answer for each."""

    winner: Winner | None = None
    winners: dict[str, Winner] | None = None
    comment: str | None = None
    reason: str | None = None  # One of the pair's `reasons`. It is stored as the first line of the comment.


class Names(msgspec.Struct, frozen=True):
    a: str
    b: str


class Receipt(msgspec.Struct, frozen=True):
    id: UUID
    arena: str
    winners: dict[str, Winner]
    revealed: Names | None = None  # Only where the arena has turned the reveal on.


class Certainty(msgspec.Struct, frozen=True):
    """How much the leaderboard can tell, without saying of whom."""

    rated: int  # Variants.
    contenders: int  # For first place.
    clear_gaps: int  # Pairs of variants of which one is clearly ahead.
    widest_margin: int | None  # Half the widest interval, in points.


class Round(msgspec.Struct, frozen=True, kw_only=True):
    votes: int  # In the round under way.
    size: int = BATCH_SIZE
    rounds: int  # Complete ones.
    # None before the first round is complete, and for a voter who may not see live standings.
    without_last_round: Certainty | None = None
    with_last_round: Certainty | None = None


class VotingPage(msgspec.Struct, frozen=True):
    pair: Pair | None
    votes_today: int
    round: Round
    ends_round: bool  # The vote that was just cast did.
    undoable: UUID | None
    comment: str  # From the vote that was undone, if this pair had one.
    reason: str  # Likewise.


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
    reasons: list[str]
    message: str | None  # The same for every void battle.
    winners: dict[str, Winner] | None
    revealed: Names | None


class VoidBattle(msgspec.Struct, frozen=True):
    """For owners."""

    id: int
    started_at: datetime
    cause: str


class Question(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A candidate against a baseline, a category, or both."""

    candidate: str | None = None
    baseline: str | None = None
    margin: float = 0.0
    category: str | None = None
    votes_wanted: int = 200  # For a category alone, which has no verdict to reach.


class QuestionProgress(msgspec.Struct, frozen=True):
    votes: int  # Cast since the question was asked, on pairs that were dealt for it.
    more_votes: int | None  # None where votes alone are not expected to settle it.
    settled: bool
    question: Question | None = None  # For owners: it would tell a voter whom they are judging.
