"""Which of a file's votes an earlier file holds already: as a copy, a shorter version, or with another winner.

Two rows can be one vote if they have the same comparison, and their times do not tell them apart. Whether they are
depends on who voted. Where the rows say so, they settle it. Where they do not, the files as a whole must.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from arena.arenas.dataset import NONE, Votes
from arena.base.arrays import Bools, Floats, Ints
from arena.base.wording import counted
from arena.imports.structs import Ambiguous, Repeats
from arena.records import TIE

_DAY, _MINUTE, _SECOND = 86_400, 60, 1
# What a spreadsheet may do to a time that it saves to this unit. It never rounds up to the next day.
_SHORTENINGS: dict[int | None, list[Callable[[Floats], Floats]]] = {
    None: [np.zeros_like],
    _DAY: [np.floor],
    _MINUTE: [np.floor, np.round],
    _SECOND: [np.floor, np.round],
}
_AGREEMENT_OF_A_COPY = 0.9  # Two people hardly ever agree so often.
_AGREED_BY_CHANCE = 7  # So many first votes of another rater may well be the same.
_FOLDER_OR_EXTENSION = re.compile(r"^.*[/\\]|\.\w+(?=,|$)")


@dataclass(frozen=True)
class Origin:
    labels: Sequence[str]  # Empty for the body of a request. Several where it is not known which of them it was.
    size: int  # Its votes. Of an earlier file, only those on the new file's comparisons need be given.
    together: bool = False  # It came in the same import as the new file.


@dataclass(frozen=True)
class VoteFile:
    origin: Origin
    ids: Ints  # The same in every file that holds a vote.
    pair: Ints  # A hash of the criterion, the prompt and the two outputs.
    comparison: Ints  # The same with the voter. A row with a `vote_id` of its own matches no other.
    matchup: Ints  # The comparison, whichever of the two variants' outputs it was on.
    winner: Ints
    time: Floats
    has_voter: Bools
    has_prompt: Bools

    @classmethod
    def of(
        cls,
        origin: Origin,
        ids: Ints,
        criterion: Ints,
        votes: Votes,
        has_id: Bools | None = None,
        *,
        any_order: bool = True,
    ) -> Self:
        """With `any_order`, it does not matter which output stood on which side."""
        swapped = (votes.a > votes.b) & any_order
        variants, samples = (
            _hashed(np.where(swapped, b, a), np.where(swapped, a, b))
            for a, b in ((votes.a, votes.b), (votes.sample_a, votes.sample_b))
        )
        meeting = _hashed(criterion, votes.prompt, variants, votes.automatic, votes.derived)
        matchup = _hashed(meeting, votes.voter, np.zeros_like(ids) if has_id is None else has_id)
        pair, comparison = _hashed(meeting, samples), _hashed(matchup, samples)
        winner = np.where(swapped & (votes.winner < TIE), 1 - votes.winner, votes.winner)
        return cls(
            origin, ids, pair, comparison, matchup, winner, votes.time, votes.voter != NONE, votes.prompt != NONE
        )


def repeated_votes(new: VoteFile, earlier: Sequence[VoteFile], answer: Repeats | None) -> Ints:
    """For each of the new votes, the id of the earlier one that it repeats or corrects, or `NONE`."""
    found = np.full(len(new.ids), NONE)
    in_doubt: list[_Match] = []
    has_own_version = False
    matches = [_Match.of(new, old, found) for old in earlier]
    for first in sorted(matches, key=lambda match: (-match.agrees.sum(), not match.has_same_name)):
        match = _Match.of(new, first.old, found) if (found != NONE).any() else first
        if match.is_version() and (answer != "new" or match.has_same_name):
            match.accept(found)
            has_own_version |= match.has_same_name
        elif answer != "new":
            match.accept(found, match.certain_rows())
            if answer == "same" or match.is_in_doubt():
                in_doubt.append(match)

    for match in sorted(in_doubt, key=lambda match: not match.has_same_name):
        if has_own_version:  # The rest is what it has grown by, however much that is like another rater's file.
            break
        if (found[match.rows] == NONE).any():
            if answer is None:
                raise match.question()
            _Match.of(new, match.old, found).accept(found)
            has_own_version = match.has_same_name

    for match in matches if answer != "new" else ():
        if (relabelled := match.relabelled(found)) is not None:
            if answer is None:
                raise relabelled.question("They are the same votes, and keep their stored voters, times and ids")
            relabelled.accept(found)
        if (edited := match.with_edited_outputs(found)) is not None:
            if answer is None:
                same = "An output's text was corrected, and its vote moves to the new text"
                raise edited.question(same, " but for an output's text")
            edited.accept(found)
    return found


def equal_rows(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """The positions of pairs of equal values. The second of a value on one side goes with the second on the other."""
    _, on_left, on_right = np.intersect1d(_numbered(left), _numbered(right), return_indices=True)
    return on_left, on_right


@dataclass(frozen=True)
class _Match:
    """The rows of a new file that could be those of an earlier one, in the new file's order."""

    new: VoteFile
    old: VoteFile
    rows: Ints
    old_rows: Ints
    open_rows: Ints  # All the new file's rows that had no match yet.
    time_unit: int | None  # To which both files give their times.

    @classmethod
    def of(cls, new: VoteFile, old: VoteFile, found: Ints) -> Self:
        open_rows, unit = np.flatnonzero(found == NONE), _time_unit(new.time, old.time)
        partner, is_free = np.full(len(found), NONE), ~np.isin(old.ids, found)
        for with_winner in (True, False):
            for shorten in _SHORTENINGS[unit]:
                left, right = open_rows[partner[open_rows] == NONE], np.flatnonzero(is_free)
                keys = (
                    _hashed(
                        file.comparison[rows],
                        file.winner[rows] * with_winner,
                        shorten(np.nan_to_num(file.time[rows]) / (unit or 1)),
                    )
                    for file, rows in ((new, left), (old, right))
                )
                on_left, on_right = equal_rows(*keys)
                partner[left[on_left]], is_free[right[on_right]] = right[on_right], False
        rows = np.flatnonzero(partner != NONE)
        return cls(new, old, rows, partner[rows], open_rows, unit)

    @property
    def agrees(self) -> Bools:
        agrees: Bools = self.new.winner[self.rows] == self.old.winner[self.old_rows]
        return agrees

    @property
    def has_same_name(self) -> bool:
        """Requests have no names, so two count as having the same one only if the later could be a retry."""
        new, old = self.new.origin, self.old.origin
        if not (new.labels or old.labels):
            return new.size == old.size
        name = str if old.together else lambda label: _FOLDER_OR_EXTENSION.sub("", label)
        return not set(map(name, new.labels)).isdisjoint(map(name, old.labels))

    def certain_rows(self) -> Bools:
        """A voter has one vote on a pair, unless their own rows show several. Nobody votes twice in a second."""
        new, rows = self.new, self.rows
        if self.time_unit == _SECOND and self.agrees.all() and not self.old.origin.together:
            return self.agrees
        says_which = new.has_voter[rows] & (new.has_prompt[rows] | (self.time_unit in (_MINUTE, _SECOND)))
        is_only_one = _occurs_once(new.comparison)[rows] & _occurs_once(self.old.comparison)[self.old_rows]
        certain: Bools = says_which & (self.agrees | is_only_one)
        return certain

    def is_version(self) -> bool:
        """Whether the new file is surely the earlier one, or a longer or shorter version of it."""
        matched, size, old_size = len(self.rows), len(self.open_rows), self.old.origin.size
        if matched == old_size and self.certain_rows().mean() > 0.5:
            return True
        if not matched or matched < min(size, old_size) or not self.agrees.all():
            return False
        in_order = np.array_equal(self.rows, self.open_rows[:matched]) and bool((np.diff(self.old_rows) > 0).all())
        if self.has_same_name or self.new.has_voter[self.rows].all() or self.time_unit in (_MINUTE, _SECOND):
            # Among many equal rows, one file can hold another by chance.
            return in_order or size == old_size or bool(_occurs_once(self.old.comparison).all())
        may_be_chance = old_size <= _AGREED_BY_CHANCE and bool(self.old.origin.labels)
        return in_order and size > old_size and not may_be_chance and not self.old.origin.together

    def relabelled(self, found: Ints) -> Self | None:
        """The rows with no match yet, if the new file begins with all of the earlier one under other voters, times
        or ids. That takes the same file name, or voters in only one of the two: else they are another rater's."""
        new, old, size = self.new, self.old, self.old.origin.size
        rows = np.flatnonzero(found[:size] == NONE)
        begins_so = np.array_equal(new.pair[:size] + new.winner[:size], old.pair + old.winner) and size == len(old.ids)
        is_related = self.has_same_name or new.has_voter[:size].any() != old.has_voter.any()
        if not (begins_so and is_related and len(rows) and new.origin.labels and old.origin.labels):
            return None
        return replace(self, rows=rows, old_rows=rows)

    def with_edited_outputs(self, found: Ints) -> Self | None:
        """The rows with no match yet, if the file comes again with all its votes, but some on other outputs."""
        if not (self.has_same_name and self.new.origin.labels) or self.old.origin.together:
            return None
        new, old = (replace(file, comparison=file.matchup) for file in (self.new, self.old))
        edited = self.of(new, old, found)
        is_whole = len(edited.rows) + np.isin(old.ids, found).sum() >= old.origin.size
        return edited if len(edited.rows) and is_whole else None

    def is_in_doubt(self) -> bool:
        """Files that come together and often disagree are those of several raters."""
        often_disagree = self.agrees.sum() < _AGREEMENT_OF_A_COPY * len(self.rows)
        if self.old.origin.together and often_disagree and not self.new.has_voter[self.rows].any():
            return False
        alike = len(self.rows) if self.has_same_name and self.new.origin.labels else int(self.agrees.sum())
        return 2 * alike > min(len(self.open_rows), self.old.origin.size)

    def accept(self, found: Ints, which: Bools | slice = slice(None)) -> None:
        found[self.rows[which]] = self.old.ids[self.old_rows[which]]

    def question(
        self, same: str = "They are the same votes, and a changed winner is a correction", but: str = ""
    ) -> Ambiguous:
        new, old = (next(iter(file.origin.labels), "a request") for file in (self.new, self.old))
        return Ambiguous(
            f"{new} may repeat {old if self.old.origin.together else f'what was imported from {old}'}: they share "
            f"{counted(len(self.rows), 'comparison')}{but}, and have the same winner in {self.agrees.sum():,}.",
            "repeats",
            {"same": same, "new": "They are other votes, such as another rater's"},
        )


def _time_unit(*columns: Floats) -> int | None:
    """A spreadsheet may save a time without its seconds, or as a date alone."""
    known = [times[~np.isnan(times)] for times in columns]
    if not all(map(len, known)):
        return None
    return next((unit for unit in (_DAY, _MINUTE) if any(not (times % unit).any() for times in known)), _SECOND)


def _hashed(*columns: Ints | Bools | Floats) -> Ints:
    hashes = np.zeros(len(columns[0]), np.int64)
    for column in columns:  # The multiplier is 2⁶⁴ over the golden ratio. Overflow wraps around.
        hashes = (hashes + column.astype(np.int64) + 1) * -0x61C8_8646_80B5_83EB
        hashes ^= hashes >> 29
    return hashes


def _numbered(values: Ints) -> Ints:
    """Distinct, by each value's number among its equals."""
    order = np.argsort(values, kind="stable")
    numbers = np.empty_like(order)
    numbers[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return _hashed(values, numbers)


def _occurs_once(values: Ints) -> Bools:
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    once: Bools = counts[which] == 1
    return once
