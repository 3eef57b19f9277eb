"""What an audit reads, what an owner can set, and the tables that go with its findings."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from arena.arenas.dataset import Votes
from arena.audit.scan.structs import Scan
from arena.base.arrays import Floats
from arena.base.display import Result
from arena.evaluator.structs import Card, Corpus, Outcome
from arena.ratings.structs import Standing, Standings


class AuditInputs(msgspec.Struct, frozen=True, kw_only=True):
    """Everything an audit reads. Voters and prompts go by their numbers in the dataset, variants by name."""

    corpus: Corpus
    voter_names: dict[int, str] = {}  # Distinct, since findings are told apart by them.
    seconds: Floats | None = None  # From deal to vote, for each of the dataset's votes. NaN if unknown.
    open_prompts: frozenset[int] = frozenset()
    retired_prompts: frozenset[int] = frozenset()
    categories: dict[int, str] = {}
    dealt: dict[int, int] = {}  # How often each prompt was dealt.
    authors: dict[str, str] = {}
    names: dict[str, list[str]] = {}  # Each variant's name and aliases. One that is left out has only its name.
    judges: dict[str, Votes] = {}  # Numbered as the dataset's own votes are.
    predictions: list[Outcome] = []  # The evaluator's, from before any vote on their variants.
    card: Card | None = None
    tries: int = 0  # Variants that the evaluator ever predicted.
    benchmarks: dict[str, dict[str, float]] = {}  # Outside scores, by benchmark and variant.
    other_arenas: dict[str, Standings] = {}
    scans: list[Scan] = []  # Newest first.


class Thresholds(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    false_alarms: Annotated[
        float,
        Meta(
            ge=0.001,
            le=0.25,
            title="False alarms",
            description="The chance, at most, that luck in the votes raises any warning in one audit.",
        ),
    ] = 0.1
    gap_points: Annotated[
        float,
        Meta(
            ge=10,
            le=400,
            title="Smallest gap",
            description="The smallest gap between two ratings of one variant that is worth a finding, in points.",
        ),
    ] = 75
    side_share: Annotated[
        float,
        Meta(
            ge=0.51,
            le=0.9,
            title="Pull to one side",
            description="The share of decided votes on one side that is worth a finding.",
        ),
    ] = 0.55
    fast_seconds: Annotated[
        float,
        Meta(ge=0, le=120, title="Too fast", description="A vote cast in fewer seconds than this is too fast."),
    ] = 2
    likeness: Annotated[
        float,
        Meta(
            ge=0.5,
            le=1,
            title="Nearly the same",
            description="How alike two outputs or prompts must be to count as nearly the same. 1 is identical.",
        ),
    ] = 0.9
    most_showings: Annotated[
        int,
        Meta(ge=10, le=1_000_000, title="Seen too often", description="A prompt is worn after this many showings."),
    ] = 100
    fewest_prompts: Annotated[
        int,
        Meta(ge=1, le=1000, title="Thin category", description="A category with fewer prompts than this is thin."),
    ] = 10


class Estimate(msgspec.Struct, frozen=True):
    value: float
    low: float
    high: float


class AgreementEstimate(msgspec.Struct, frozen=True, kw_only=True):
    """Agreement on the pairs that two or more people voted on. None marks what too few pairs cannot tell."""

    category: str | None  # None for all prompts together.
    pairs: int
    prompts: int
    alpha: Estimate | None  # Krippendorff's: 1 is full agreement, and 0 is chance.
    plain: Estimate | None  # How often two people gave the same answer.


class Agreement(Result, frozen=True, kw_only=True):
    criterion: str
    overall: AgreementEstimate
    categories: list[AgreementEstimate]
    warnings: list[str]


RankingKind = Literal["here", "category", "arena", "benchmark"]


class Ranking(msgspec.Struct, frozen=True):
    kind: RankingKind
    name: str
    variants: int  # How many of this arena's variants it ranks.


class Placing(msgspec.Struct, frozen=True):
    value: float  # A rating, or a benchmark's own score.
    rank: int
    stressed: bool = False  # A finding says that the variant is out of line here.


class CrossRow(msgspec.Struct, frozen=True):
    variant: str
    placings: list[Placing | None]  # One for each ranking.


class CrossView(Result, frozen=True, kw_only=True):
    """Each variant's place here, in each category, in other arenas and on outside benchmarks. Best first."""

    criterion: str
    yardsticks: list[Ranking]
    rows: list[CrossRow]


class Move(msgspec.Struct, frozen=True):
    variant: str
    before: Standing | None  # None where it has no votes.
    after: Standing | None


class Change(Result, frozen=True, kw_only=True):
    """What an exclusion or a cap would do to the standings."""

    criterion: str
    style_control: bool
    votes_before: int
    votes_after: int
    summary: str
    moves: list[Move]  # In the order that they would then have.
    warnings: list[str]  # Those that the standings would gain.
