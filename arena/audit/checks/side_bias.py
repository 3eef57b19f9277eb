"""A pull to the left or the right, in the team or in one voter.

Imported votes are not always shuffled: a file may keep one variant on the left throughout. So a vote counts only as
far as its two variants were also seen the other way round.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import NONE
from arena.audit.case import CannotRun, Case
from arena.audit.findings import Evidence, Finding, Mark, Subject
from arena.audit.ratings import MIN_VOTES, share_mark, shortlist
from arena.audit.regressions import Measured, slopes
from arena.base.arrays import Bools, Floats, Ints

_MEASURE = "Decided votes for the left side, %"


@dataclass(frozen=True)
class _Sides:
    """The decided votes. `voter` is numbered as in `VoterResiduals`, with one more number for unnamed voters."""

    voter: Ints
    prompt: Ints
    shuffled: Floats  # 1 where the two variants took each side equally often, and 0 where they never swapped.
    surprise: Floats

    @classmethod
    def of(cls, case: Case) -> Self:
        design, score = case.comparisons.design, case.comparisons.score
        decided = score != 0.5
        this_way = design.table(decided.astype(np.float64))
        a, b, voter = design.a[decided], design.b[decided], case.dataset.votes.voter[decided]
        shuffled = np.sqrt(2 * this_way[b, a] / (this_way[a, b] + this_way[b, a]))
        voter = np.where(voter == NONE, len(case.residuals), np.searchsorted(case.residuals.numbers, voter))
        surprise = (score - design.win_chance(case.fit.parameters))[decided]
        return cls(voter, case.comparisons.cluster[decided], shuffled, surprise)

    def pulls(self, group: Ints, size: int) -> Measured:
        """How far the left side's share lies above one half, for each group."""
        noise = float(np.mean(self.surprise**2))
        return slopes(group, size, self.prompt, self.shuffled, self.shuffled * self.surprise, noise)


def check_sides(case: Case) -> Iterator[Finding]:
    sides = _Sides.of(case)
    if (sides.shuffled**2).sum() < MIN_VOTES:
        raise CannotRun(f"It needs {MIN_VOTES} decided votes between variants that were shown on both sides.")
    names = case.residuals.names
    votes = np.bincount(sides.voter, sides.shuffled**2, len(names) + 1)
    tested = np.append(votes[:-1] >= MIN_VOTES, False)
    pulls = sides.pulls(sides.voter, len(votes))
    shares, margins = 0.5 + pulls.value, pulls.margin()
    chart = {each: share_mark(names[each], shares[each], margins[each]) for each in np.flatnonzero(tested).tolist()}

    outliers = _outliers(case, pulls, tested)
    for voter, p_value in outliers.items():
        marks = chart | {voter: replace(chart[voter], stressed=True)}
        yield Finding(
            kind="side_bias",
            sign="voter",
            subject=Subject(voters=[names[voter]]),
            severity="warning",
            summary=f"{names[voter]} picks {_lean(pulls.value[voter])} of their "
            f"{int((sides.voter == voter).sum()):,} decided votes, allowing for which variant stood there.",
            evidence=Evidence(measure=_MEASURE, chart=shortlist(marks.values()), expected=50, p_value=p_value),
            next_step="Ask whether both outputs fit on their screen, and that they read both before voting.",
        )
    yield from _of_team(case, sides, np.isin(sides.voter, list(outliers)), list(chart.values()))


def _outliers(case: Case, pulls: Measured, tested: Bools) -> dict[int, float]:
    """Those who lean beyond both an even split and the usual voter, with their p-values."""
    if tested.sum() < 2:
        return {}
    usual, least = float(np.median(pulls.value[tested])), case.thresholds.side_share - 0.5
    usual = usual if abs(usual) >= least and tested.sum() > 2 else 0
    budget = case.budget("voter_side", 2 * int(tested.sum()))
    p_values = np.minimum(pulls.p_above(max(usual, 0)), pulls.negated().p_above(max(-usual, 0)))
    found = tested & (p_values < budget.level) & (np.minimum(abs(pulls.value), abs(pulls.value - usual)) >= least)
    return {voter: budget.adjusted(p_values[voter]) for voter in np.flatnonzero(found).tolist()}


def _of_team(case: Case, sides: _Sides, set_aside: Bools, voters: list[Mark]) -> Iterator[Finding]:
    """One voter's bias is not the team's, so those with a finding of their own are set aside."""
    pull, budget = sides.pulls(set_aside.astype(np.int64), 2), case.budget("team_side", 2)
    p_value = min(pull.p_above()[0], pull.negated().p_above()[0])
    if p_value >= budget.level or abs(pull.value[0]) < case.thresholds.side_share - 0.5:
        return
    yield Finding(
        kind="side_bias",
        sign="team",
        subject=Subject(),
        severity="warning",
        summary=f"The team picks {_lean(pull.value[0])} of {int((~set_aside).sum()):,} decided votes, allowing for "
        "which variant stood there.",
        evidence=Evidence(
            measure=_MEASURE,
            chart=shortlist([share_mark("The team", 0.5 + pull.value[0], pull.margin()[0], stressed=True), *voters]),
            expected=50,
            p_value=budget.adjusted(p_value),
        ),
        next_step="Remind voters to read both outputs. Where sides are shuffled, the pull blurs the ratings but "
        "favours no variant. For imported votes, check that the file does not tend to list the winner first.",
    )


def _lean(pull: float) -> str:
    return f"the {'left' if pull > 0 else 'right'} side in {min(0.5 + abs(pull), 1):.0%}"
