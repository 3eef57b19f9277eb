"""Votes whose voters are known, beside what the team's model expected of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit

from arena.base.arrays import Bools, Floats, Ints
from arena.ratings.bradley_terry import Design

_ENOUGH_VOTES = 100  # Far beyond this many, more votes give a voter no more say in how the team varies.


@dataclass(frozen=True)
class Ballots:
    design: Design
    score: Floats
    expected: Floats  # The team's log-odds that A wins.
    voter: Ints  # Any labels, as are the prompts.
    prompt: Ints

    def __len__(self) -> int:
        return len(self.score)

    def where(self, keep: Bools) -> Self:
        """Without weights: a cap limits a voter's say in the team's ratings, not in their own."""
        design = Design(self.design.variants, self.design.a[keep], self.design.b[keep], self.design.style[:, keep])
        return type(self)(design, self.score[keep], self.expected[keep], self.voter[keep], self.prompt[keep])

    @cached_property
    def residual(self) -> Floats:
        residual: Floats = self.score - expit(self.expected)
        return residual

    @cached_property
    def information(self) -> Floats:
        information: Floats = expit(self.expected) * expit(-self.expected)
        return information

    @cached_property
    def by_voter(self) -> Ints:
        """The voters numbered from zero, in the order of their labels."""
        return _numbered(self.voter)

    @cached_property
    def by_cluster(self) -> Ints:
        """A cluster is one voter's votes on one prompt. They share outputs, so they are not independent."""
        return _numbered(self.by_voter * len(self) + _numbered(self.prompt))

    @cached_property
    def weight(self) -> Floats:
        """The weight of each vote's voter, in sums over pairs of that voter's votes."""
        weight: Floats = (1 + np.bincount(self.by_voter)[self.by_voter] / _ENOUGH_VOTES) ** -2.0
        return weight

    @cached_property
    def matrix(self) -> sparse.coo_array:
        """Votes by parameters."""
        design, each = self.design, np.arange(len(self))
        term, vote = np.nonzero(design.style)
        rows = np.concatenate([each, each, vote])
        columns = np.concatenate([design.a, design.b, design.variants + term])
        values = np.concatenate([np.ones(len(self)), -np.ones(len(self)), design.style[term, vote]])
        return sparse.coo_array((values, (rows, columns)), (len(self), design.parameters))

    def summed(self, group: Ints, values: Floats) -> sparse.csr_array:
        """Xᵀ · values within each group: groups by parameters."""
        matrix = self.matrix
        entries = (matrix.data * values[matrix.row], (group[matrix.row], matrix.col))
        return sparse.csr_array(entries, (int(group.max()) + 1, self.design.parameters))


def _numbered(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]
