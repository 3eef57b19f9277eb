"""The one question that an owner can point the team at."""

import msgspec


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
