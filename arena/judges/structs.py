"""Judges, and how they compare with people. Rules are stored, so a new field needs a default."""

from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from arena.arenas.dataset import Votes
from arena.arenas.structs import Changes
from arena.base.arrays import Bools, Floats
from arena.endpoints.structs import Sampling
from arena.ratings.structs import Standings
from arena.records import DEFAULT_CRITERION

ABSTAINED = -1  # In place of a verdict's winner.


class _Rule(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="kind"):
    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class ModelRule(_Rule, frozen=True, kw_only=True, tag="model"):
    model: str
    rubric: str = ""
    criterion: str = DEFAULT_CRITERION
    question: str = ""  # If left out, the criterion's when the judge is added.
    sampling: Sampling = msgspec.field(default_factory=lambda: Sampling(temperature=0))


class ReferenceCheck(_Rule, frozen=True, tag="reference"):
    match: Literal["equals", "contains"] = "equals"


class PatternCheck(_Rule, frozen=True, tag="pattern"):
    pattern: str
    forbidden: bool = False  # An answer passes if the pattern is not in it.


class JsonCheck(_Rule, frozen=True, tag="json"):
    pass


class LengthCheck(_Rule, frozen=True, tag="length"):
    most: Annotated[int, Meta(ge=1, le=10**9)]
    unit: Literal["characters", "words"] = "characters"


class ImportedJudgments(_Rule, frozen=True, tag="verdicts"):
    pass


class ImportedResults(_Rule, frozen=True, tag="results"):
    pass


Check = ReferenceCheck | PatternCheck | JsonCheck | LengthCheck
Rule = ModelRule | Check | ImportedJudgments | ImportedResults


Budget = Annotated[int, msgspec.Meta(ge=0, le=10**6)]  # The calls that a model may make by itself for a new variant.


class NewJudge(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str
    rule: ModelRule | Check
    endpoint: str | None = None  # For a model.
    feeds: bool = True
    budget: Budget = 500


class JudgeChanges(Changes, frozen=True):
    feeds: bool | UnsetType = UNSET
    endpoint: str | UnsetType = UNSET
    budget: Budget | UnsetType = UNSET


class Judge(msgspec.Struct, frozen=True, kw_only=True):
    id: int
    name: str
    kind: str
    feeds: bool  # The evaluator.
    budget: int
    pending: bool  # A check that has yet to see the newest outputs.
    endpoint: str | None
    rule: Rule | None  # For owners, since a rubric or a pattern may hold answers.


class Judgments(msgspec.Struct, frozen=True, kw_only=True):
    """All that one judge has said on a criterion: judgments on pairs, or a result for each output."""

    pairwise: Votes | None = None
    both_orders: bool = False  # Each pair was asked twice.
    results: Floats | None = None  # NaN where there is none.
    asked: Bools | None = None  # The outputs that should have a result. None means all.


class Share(msgspec.Struct, frozen=True):
    """From 0 to 1, with its 95% interval and the number of cases behind it."""

    share: float
    low: float
    high: float
    cases: int


class JudgeCard(msgspec.Struct, frozen=True, kw_only=True):
    """None marks what could not be measured."""

    judge: str
    criterion: str
    summary: str
    agreement: Share | None  # With the team's decided votes. A tie is half right.
    team_agreement: Share | None  # Of two people who decided the same pair.
    rank_correlation: float | None  # Spearman's, of its raw ratings and the team's.
    variants: int  # Rated by both.
    first_side: Share | None  # How often a decided judgment goes to the output shown first.
    team_first_side: Share | None  # How often the team chose that output.
    longer_wins: Share | None
    team_longer_wins: Share | None  # On the same pairs.
    coverage: float | None  # The share of what it was asked on which it did not abstain.
    voted_coverage: float | None  # The share of the team's decided votes on which it has a judgment.
    verdicts: int
    abstentions: int
    warnings: list[str]
    board: Standings
