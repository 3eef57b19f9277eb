"""One voter's taste beside the team's, and the camps that a team falls into."""

from typing import Literal

import msgspec

from arena.base.display import Result
from arena.ratings.structs import Source, StyleEffect

Split = Literal["split", "no_split", "cannot_tell"]


class Rating(msgspec.Struct, frozen=True):
    rating: float
    low: float
    high: float


class PersonalRating(msgspec.Struct, frozen=True, kw_only=True):
    variant: str
    rank: int
    team_rank: int
    personal: Rating
    team: Rating
    differs: bool  # The gap between the two is beyond doubt, which it can be where their intervals overlap.
    votes: int  # The voter's own, on this variant.
    source: Source
    trusted: bool | None = None  # As in the standings.


class PersonalStyle(msgspec.Struct, frozen=True, kw_only=True):
    term: str
    personal: StyleEffect
    team: StyleEffect
    differs: bool


class Taste(Result, frozen=True, kw_only=True):
    criterion: str
    style_control: bool
    baseline: str | None
    votes: int  # The voter's own.
    ratings: list[PersonalRating]  # The voter's favourite first.
    style: list[PersonalStyle]
    sentences: list[str]
    warnings: list[str]


class VoterPlace(msgspec.Struct, frozen=True, kw_only=True):
    """A place on the line along which voters differ most. The team is at 0, and the larger camp above it.

    The unit is points: how far the voter moves the lead in a typical pair, against the team's.
    """

    name: str
    votes: int
    position: float
    low: float
    high: float
    camp: str | None  # None without a split, and for a voter who could be in either camp.


class Camp(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    voters: list[str]
    votes: int
    ratings: dict[str, Rating]  # By variant, the camp's favourite first.
    style: dict[str, StyleEffect]


class CampDifference(msgspec.Struct, frozen=True, kw_only=True):
    """A variant or a style term on which the camps' intervals lie apart."""

    kind: Literal["variant", "style"]
    name: str
    favoured_by: str
    gap: float  # Points for a variant; log-odds for one unit of a style term.


class Camps(Result, frozen=True, kw_only=True):
    criterion: str
    style_control: bool
    baseline: str | None
    verdict: Split
    tastes_differ: bool  # They can, by degrees, with no split.
    voters: list[VoterPlace]  # By position. Empty unless tastes differ.
    camps: list[Camp]  # The larger first. Empty without a split.
    partings: list[CampDifference]  # Variants and then style terms, each with the widest gap first.
    sentences: list[str]
    warnings: list[str]
