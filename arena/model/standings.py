"""The one shape of standings, for pages, the API, the terminal and Python."""

from datetime import datetime
from typing import Any, Literal

import msgspec

Source = Literal["human", "predicted", "judge", "combined"]


class Result(msgspec.Struct, frozen=True, kw_only=True):
    def to_dict(self) -> dict[str, Any]:
        """The same plain data that `--json` and the API give."""
        plain: dict[str, Any] = msgspec.to_builtins(self)
        return plain


class Standing(msgspec.Struct, frozen=True, kw_only=True):
    variant: str
    rank: int
    rank_best: int
    rank_worst: int
    rating: float
    low: float
    high: float
    raw_rating: float
    votes: int
    source: Source = "human"
    # Set for a prediction. An untrusted one takes no rank: its own say where it would fall among the voted variants.
    trusted: bool | None = None

    @property
    def margin(self) -> float:
        """Half the width of the interval."""
        return (self.high - self.low) / 2


class StyleEffect(msgspec.Struct, frozen=True):
    """Log-odds for one unit of the term (a − b) / (a + b + 1)."""

    effect: float
    low: float
    high: float


class LeftOut(msgspec.Struct, frozen=True, kw_only=True):
    """People's votes that do not count, because a variant may have been trained on their prompts."""

    votes: int = 0
    open_prompts: int = 0
    leaked_prompts: int = 0


class Standings(Result, frozen=True, kw_only=True):
    criterion: str
    style_control: bool
    votes: int
    automatic_ties: int
    prompts: int
    voters: int
    left_out: LeftOut = LeftOut()
    baseline: str | None = None
    standings: list[Standing]
    style: dict[str, StyleEffect]
    unrated: list[str]
    warnings: list[str]
    # Set only where there are newer votes than these: when these were read.
    stale_since: datetime | None = None
