"""The answer to "is the candidate better than the baseline?"."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from arena.base.display import Display, ShownResult
from arena.ratings.structs import LeftOut, Provenance

Call = Literal["better", "worse", "undecided"]
# `checks` found the candidate broken. `identical` is the bound that the share of unchanged outputs sets.
Evidence = Literal["human", "predicted", "combined", "checks", "identical"]


class Breakage(msgspec.Struct, frozen=True, kw_only=True):
    """One way in which the candidate's outputs are broken where the baseline's are not."""

    kind: str
    reason: str
    count: int
    prompt_ids: list[str]  # A few examples.
    accepted: bool = False  # By an owner, so that it counts no more.


class Acceptance(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kinds: list[str]  # Of breakage. They replace those that were accepted before.


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """For each criterion in it, the points by which a candidate may be behind. With 0 it must be better."""

    margins: dict[str, float]


class Condition(msgspec.Struct, frozen=True):
    """The verdict on one criterion of a rule."""

    criterion: str
    margin: float
    verdict: Call
    difference: float | None
    low: float | None
    high: float | None


class Verdict(ShownResult, frozen=True, kw_only=True):
    verdict: Call
    candidate: str
    baseline: str
    criterion: str
    style_control: bool
    source: Evidence = "human"
    trusted: bool | None = None  # Set for a prediction.
    margin: float
    # The candidate's lead in points, and its interval. None where nothing links the two, or the candidate is broken.
    difference: float | None
    low: float | None
    high: float | None
    votes: int  # People's votes that involve the candidate.
    left_out: LeftOut = LeftOut()
    shared_prompts: int | None = None  # That both answered,
    changed_prompts: int | None = None  # and differently. None where the outputs were not compared.
    breakages: list[Breakage] = msgspec.field(default_factory=list)
    raw_verdict: Call | None = None  # Set where it is undecided only because the lead cannot be told from style.
    more_votes: int | None  # Roughly how many more on this pair would settle it.
    needs_more_prompts: bool  # No number of votes on the present prompts would.
    vote_link: str | None = None  # For owners, while it is undecided. It deals only these two.
    warnings: list[str]
    provenance: Provenance | None = None
    # Where the arena's rule decided. The other fields are then those of the criterion that came out worst.
    conditions: list[Condition] = msgspec.field(default_factory=list)

    @property
    def by_criterion(self) -> list[Condition]:
        return self.conditions or [Condition(*(getattr(self, field) for field in Condition.__struct_fields__))]

    def display(self) -> Display:
        from arena.verdicts.plain_words import display

        return display(self)

    def _records(self) -> tuple[Sequence[msgspec.Struct], type[msgspec.Struct]]:
        return self.by_criterion, Condition
