"""An arena's votes and outputs as columns, from files or from Postgres, and the filters that choose the votes."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import Literal, NamedTuple, Self

import msgspec
import numpy as np
from msgspec.structs import replace

from arena.arenas.structs import Snapshot
from arena.base.arrays import Bools, Floats, Ints
from arena.base.wording import listed, quoted
from arena.errors import InvalidInput
from arena.media.medium import Medium
from arena.media.text.medium import TEXT
from arena.records import DEFAULT_CRITERION, Winner

NONE = -1  # A vote's prompt or voter where it has none.
_SCORE_OF_WINNER = np.array([1.0, 0.0, 0.5, 0.5])
Method = Literal["bradley_terry", "elo"]


class Votes(msgspec.Struct, frozen=True, kw_only=True):
    """One entry per vote. `a` and `b` are positions in the dataset's variants."""

    a: Ints
    b: Ints
    winner: Ints
    prompt: Ints
    sample_a: Ints
    sample_b: Ints
    voter: Ints
    automatic: Bools
    derived: Bools  # From two ratings of single outputs.
    time: Floats  # Seconds since 1970, NaN if unknown.

    def __len__(self) -> int:
        return len(self.a)

    @property
    def score(self) -> Floats:
        """Side A's share of each win."""
        return _SCORE_OF_WINNER[self.winner]

    @property
    def named(self) -> Bools:
        """Which were cast by a voter who is known."""
        named: Bools = (self.voter != NONE) & ~self.automatic
        return named

    @property
    def variants(self) -> Ints:
        """Those with any vote."""
        return np.union1d(self.a, self.b)

    def where(self, keep: Bools | Ints) -> Self:
        return type(self)(**{name: getattr(self, name)[keep] for name in self.__struct_fields__})

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        columns = {name: [getattr(part, name) for part in parts] for name in cls.__struct_fields__}
        return cls(**{name: np.concatenate(pieces) for name, pieces in columns.items()})

    @classmethod
    def none(cls) -> Self:
        kinds = dict.fromkeys(cls.__struct_fields__, "int64") | {
            "automatic": "bool",
            "derived": "bool",
            "time": "float64",
        }
        return cls(**{name: np.empty(0, kind) for name, kind in kinds.items()})


class VoteComment(NamedTuple):
    """A vote's comment. Its prompt and voter are numbered as in `Votes`."""

    variant_a: str
    variant_b: str
    winner: Winner
    prompt: int
    voter: int
    text: str


class Outputs(msgspec.Struct, frozen=True, kw_only=True):
    """One entry per output. `style` has a row for each, and a column for each of the medium's measures."""

    variant: Ints
    prompt: Ints
    sample: Ints
    style: Floats
    medium: Medium = TEXT  # All the outputs of an arena have the same.

    def __len__(self) -> int:
        return len(self.variant)

    def where(self, rows: Ints) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in ("variant", "prompt", "sample", "style")})


class Dataset(msgspec.Struct, frozen=True, kw_only=True):
    criterion: str
    variants: list[str]
    votes: Votes
    outputs: Outputs | None = None
    factors: dict[str, dict[str, str]] = {}  # By variant, the level of each.
    voter_cap: float | None = None  # The largest share of the votes' weight that any one voter may have.
    open_prompts: frozenset[int] = frozenset()
    leaked_prompts: frozenset[int] = frozenset()
    left_out: Votes | None = None  # What `held_out` took from `votes`. None where all prompts are to count.
    taken: Snapshot | None = None  # Where these are not today's.

    @property
    def medium(self) -> Medium:
        return self.outputs.medium if self.outputs else TEXT

    def rows_of(self, variants: Collection[str]) -> Ints:
        """Among `outputs`."""
        is_wanted = np.array([name in variants for name in self.variants], bool)
        return np.flatnonzero(is_wanted[self.outputs.variant]) if self.outputs else np.arange(0)


class Filters(msgspec.Struct, frozen=True, kw_only=True):
    criterion: str | None = None
    category: str | None = None
    voter: str | None = None
    since: date | None = None  # Days in UTC, both included.
    until: date | None = None
    style: bool = True
    all_prompts: bool = False  # Open and leaked ones too.
    snapshot: str | None = None  # Its name.

    @property
    def counts_every_vote(self) -> bool:
        return not (self.category or self.voter or self.since or self.until)


def named_criterion(asked: str, known: Sequence[str]) -> str:
    if asked in known:
        return asked
    for name in known:
        if name.casefold() == asked.casefold():
            return name
    raise InvalidInput(f"There is no criterion {quoted(asked)}. Choose {listed(known, 20, 'or')}.")


def default_criterion(voted_on: Sequence[str]) -> str | None:
    """`overall`, or the only criterion. None where the votes leave a choice."""
    if DEFAULT_CRITERION in voted_on or not voted_on:
        return DEFAULT_CRITERION
    return voted_on[0] if len(voted_on) == 1 else None
