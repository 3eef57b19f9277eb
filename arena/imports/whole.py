"""The lines of a whole export that are neither outputs nor votes. The field `record` tells each line's kind."""

from datetime import datetime
from typing import Annotated, Literal, NamedTuple

import msgspec

from arena.arenas.structs import MAX_REASONS, Status

VERSION = 1
KIND = "record"

Name = Annotated[str, msgspec.Meta(pattern=r"\A(?!\s)[^\x00-\x1f]+(?<!\s)\Z", max_length=400)]
Time = Annotated[datetime, msgspec.Meta(tz=True)]


class Line(msgspec.Struct, frozen=True, tag_field=KIND, omit_defaults=True):
    pass


class ArenaLine(Line, frozen=True, tag="arena"):
    version: int
    guidelines: str
    reveal: bool
    live_standings: bool
    simulated: bool
    baseline: Name | None
    voter_cap: Annotated[float, msgspec.Meta(ge=0.01, le=1)] | None
    canary: Annotated[str, msgspec.Meta(pattern=r"\Aarena-canary-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\Z")]
    reasons: Annotated[list[Name], msgspec.Meta(max_length=MAX_REASONS)] = []
    show_reference: bool = False


class CriterionLine(Line, frozen=True, tag="criterion"):
    name: Name
    question: str
    asked: bool
    rule_margin: Annotated[float, msgspec.Meta(ge=0, le=1e308)] | None = None


class VariantLine(Line, frozen=True, tag="variant"):
    name: Name
    status: Status
    created_at: Time  # It orders a series.
    series: Name | None = None
    author: Name | None = None
    aliases: list[Name] = []
    former_names: list[Name] = []
    accepted_breakages: list[Name] = []
    factors: dict[Name, Name] = {}


class VoterLine(Line, frozen=True, tag="voter"):
    name: Name


class PromptLine(Line, frozen=True, tag="prompt"):
    """The line also has the prompt's text and image, which are read as in any file of prompts."""

    prompt_id: Name
    visibility: Literal["sealed", "open", "live"]
    category: Name | None = None
    reference: str | None = None
    retired: bool = False
    leak: Literal["certain", "paraphrase"] | None = None
    revision_of: Name | None = None
    revised_at: Time | None = None

    def __post_init__(self) -> None:
        if (self.revision_of is None) != (self.revised_at is None):
            raise ValueError("revision_of and revised_at go together")


class ExclusionLine(Line, frozen=True, tag="exclusion"):
    reason: str
    actor: str
    at: Time
    voter: Name | None = None
    prompt_id: Name | None = None


class Setup(NamedTuple):
    arena: ArenaLine
    criteria: list[CriterionLine]
    variants: list[VariantLine]
    voters: list[VoterLine]
    prompts: list[PromptLine]
    exclusions: list[ExclusionLine]
