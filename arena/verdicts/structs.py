"""The answer to "is the candidate better than the baseline?"."""

from typing import Literal

from arena.ratings.structs import LeftOut, Result, Source

Call = Literal["better", "worse", "undecided"]


class Verdict(Result, frozen=True, kw_only=True):
    verdict: Call
    candidate: str
    baseline: str
    criterion: str
    style_control: bool
    source: Source = "human"
    trusted: bool | None = None  # Set for a prediction.
    margin: float
    # The candidate's lead in points, and its interval. None where no chain of votes links the two.
    difference: float | None
    low: float | None
    high: float | None
    votes: int  # People's votes that involve the candidate.
    left_out: LeftOut = LeftOut()
    more_votes: int | None  # Roughly how many more on this pair would settle it.
    needs_more_prompts: bool  # No number of votes on the present prompts would.
    warnings: list[str]
