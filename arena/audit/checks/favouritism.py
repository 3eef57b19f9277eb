"""A voter who favours one variant far beyond the rest of the team."""

from collections.abc import Iterator
from email.utils import parseaddr

import numpy as np

from arena.audit.case import CannotRun, Case
from arena.audit.checks.careless_voter import MIN_VOTERS
from arena.audit.findings import Evidence, Finding, Subject
from arena.audit.ratings import mark, shortlist
from arena.base.arrays import Bools

_MIN_MEETINGS = 10


def check_favourites(case: Case) -> Iterator[Finding]:
    leanings = case.residuals.leanings
    enough = leanings.votes >= _MIN_MEETINGS
    own = enough & _own(case)
    # The rest of the team must outnumber the voter, unless it is known whose variant this is.
    rivals = np.bincount(leanings.variant)[leanings.variant] - 1
    own &= rivals > 0
    other = enough & ~own & (rivals >= MIN_VOTERS - 1)
    if not (own | other).any():
        raise CannotRun(f"It needs {MIN_VOTERS} named voters on one variant, one with {_MIN_MEETINGS} votes on it.")

    p_values, points, gap_points = leanings.excess.p_above(), leanings.points, case.thresholds.gap_points
    # Tastes differ, so without authorship it takes twice the gap.
    for tested, budget, least in (
        (own, case.budget("own_variant", int(own.sum())), gap_points),
        (other, case.budget("favourite", int(other.sum())), 2 * gap_points),
    ):
        for cell in np.flatnonzero(tested & (p_values < budget.level) & (points >= least)).tolist():
            yield _finding(case, cell, enough, budget.adjusted(p_values[cell]), own=bool(own[cell]))


def _own(case: Case) -> Bools:
    """For each leaning, whether the voter is the variant's author."""
    residuals, inputs = case.residuals, case.inputs
    authors = [_spellings(inputs.authors.get(variant, "")) for variant in case.fit.variants]
    voters = [_spellings(name) for name in residuals.names]
    cells = zip(residuals.leanings.voter.tolist(), residuals.leanings.variant.tolist(), strict=True)
    return np.array([not voters[voter].isdisjoint(authors[variant]) for voter, variant in cells], dtype=bool)


def _spellings(person: str) -> set[str]:
    """Both halves of "Ada <ada@example.org>" count."""
    halves = parseaddr(person) if "<" in person else ()
    return {" ".join(each.casefold().split()) for each in (person, *halves)} - {""}


def _finding(case: Case, cell: int, enough: Bools, p_value: float, *, own: bool) -> Finding:
    leanings, names = case.residuals.leanings, case.residuals.names
    voter, variant = names[leanings.voter[cell]], case.fit.variants[leanings.variant[cell]]
    alike = enough & (leanings.variant == leanings.variant[cell])
    colleagues, excess = np.flatnonzero(alike), leanings.excess.where(alike)
    return Finding(
        kind="favouritism",
        sign="own_variant" if own else "favourite",
        subject=Subject(variants=[variant], voters=[voter]),
        severity="critical" if own else "warning",
        summary=f"{voter} gives {'their own variant ' if own else ''}{variant} {leanings.observed[cell]:.0%} of the "
        f"wins in {leanings.votes[cell]:,} votes, where the rest of the team's votes predict "
        f"{leanings.expected[cell]:.0%}. That is worth {leanings.points[cell]:.0f} points.",
        evidence=Evidence(
            measure=f"Wins given to {variant} beyond what the others' votes predict, % of votes",
            chart=shortlist(
                mark(names[leanings.voter[each]], 100 * value, 100 * margin, stressed=each == cell)
                for each, value, margin in zip(colleagues, excess.value, excess.margin(), strict=True)
            ),
            expected=0,
            p_value=p_value,
        ),
        next_step="Check whether its outputs can be recognised, and ask what they see in it. Then see what "
        "excluding or capping their votes would change.",
    )
