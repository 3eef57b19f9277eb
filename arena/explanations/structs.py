"""The explanation of the gap between two variants. All points are the candidate's, with style included."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from arena.base.display import Display, ShownResult
from arena.ratings.structs import Provenance
from arena.verdicts.structs import Evidence

Kind = Literal["style", "property", "phrase", "check", "category", "group"]


class Gap(msgspec.Struct, frozen=True):
    points: float
    low: float
    high: float
    source: Evidence


class Difference(msgspec.Struct, frozen=True, kw_only=True):
    """A way in which the two variants' outputs clearly differ."""

    kind: Kind
    name: str
    text: str
    # The share of each one's outputs that has it. If it is `graded`, the share of prompts on which that one has more.
    candidate: float
    baseline: float
    graded: bool
    worth: float | None  # To an output. None where the votes do not show that it matters.


class Reason(msgspec.Struct, frozen=True, kw_only=True):
    """A difference, or a slice of the prompts, and how much of the gap it accounts for."""

    kind: Kind
    name: str
    text: str
    points: float
    low: float
    high: float


class Slice(msgspec.Struct, frozen=True, kw_only=True):
    """The gap on a category, or on a group of prompts with like words. The intervals of all slices hold together."""

    kind: Kind
    name: str
    prompts: int
    gap: Gap | None


class PromptGap(msgspec.Struct, frozen=True, kw_only=True):
    prompt_id: str
    win_rate: float  # The candidate's.
    source: Literal["human", "predicted"]
    votes: int
    excerpt: str | None


class Amount(msgspec.Struct, frozen=True, kw_only=True):
    """The mean of one output."""

    kind: str  # `cost` or `latency_ms`.
    text: str
    candidate: float
    baseline: float


class Tally(msgspec.Struct, frozen=True):
    """How often a theme came up where one variant won, against any other, and where it lost or both were bad."""

    won: int
    lost: int
    when_won: list[str]  # Quotations.
    when_lost: list[str]


class Theme(msgspec.Struct, frozen=True):
    """One of the arena's reasons, or comments that share a word."""

    kind: Literal["reason", "comments"]
    name: str
    candidate: Tally
    baseline: Tally


class Explanation(ShownResult, frozen=True, kw_only=True):
    candidate: str
    baseline: str
    criterion: str
    gap: Gap | None
    reasons: list[Reason]  # The weightiest first.
    unexplained: float | None
    differences: list[Difference]
    slices: list[Slice]
    regressions: list[PromptGap]  # The worst first.
    gains: list[PromptGap]
    themes: list[Theme]
    amounts: list[Amount]
    quotes: bool  # Whether it may hold words from prompts, outputs and comments.
    warnings: list[str]
    provenance: Provenance

    def display(self) -> Display:
        from arena.explanations.plain_words import display

        return display(self)

    def _records(self) -> tuple[Sequence[msgspec.Struct], type[msgspec.Struct]]:
        return self.reasons, Reason
