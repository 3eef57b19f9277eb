"""What the audit asks about the outputs of one medium."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from arena.base.arrays import Bools, Floats, Ints, Vectors
from arena.media.text.shingles import Hashes, one_line

VOTERS_KNOW = "Voters who have learnt this are no longer blind to it."


class Markers(NamedTuple):
    """Things of one sort by which a voter could know a variant, each as a number."""

    sign: str
    by_output: list[Hashes]
    describe: Callable[[int], str]
    next_step: str
    excerpt: Callable[[int, str], str] = lambda _marker, text: one_line(text)


@dataclass(frozen=True)
class Inspection:
    """A row for each output. By default two are alike only if they are equal, and none has a marker."""

    answers: list[str]
    descriptions: Vectors | None  # Of files.
    style: Floats
    family: Ints  # Equal for the outputs of one variant or series.
    answered: dict[int, Ints]  # Each variant's first samples.

    @cached_property
    def texts(self) -> list[str]:
        """What can be searched for names, and quoted."""
        return self.answers if self.descriptions is None else [""] * len(self.answers)

    def alike(self, rows: Ints, likeness: float) -> Bools:
        """Which two of these are nearly the same."""
        answers = np.array([self.answers[row] for row in rows], object)
        return np.asarray(np.equal.outer(answers, answers))

    def could_differ(self, row: int) -> bool:
        """False for an answer so short that it may be the only right one."""
        return True

    def copies(self, rows: Ints, likeness: float) -> tuple[Bools, Bools]:
        """Of every two outputs on one prompt: whether they could tell a copy, and whether one is."""
        alike, family = self.alike(rows, likeness), self.family[rows]
        unusual = np.array([len(set(family[twins])) for twins in alike]) < majority(len(set(family)))
        telling = np.logical_or.outer(unusual, unusual)
        return telling, telling & alike

    def markers(self) -> list[Markers]:
        return []


def majority(families: int) -> int:
    """A pair and more than half of the rest. What so many say follows from the prompt."""
    return 2 + (families - 2) // 2 + 1


def numbers_of(shown: Bools) -> list[Hashes]:
    return [np.flatnonzero(row).astype(np.uint64) for row in shown]
