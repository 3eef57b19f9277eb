"""A voter who is too fast, or whose votes are unrelated or opposed to everyone else's."""

from collections.abc import Iterator

import numpy as np

from arena.audit.case import CannotRun, Case
from arena.audit.findings import Evidence, Finding, Subject
from arena.audit.ratings import MIN_VOTES, mark, shortlist
from arena.audit.regressions import Measured, slopes
from arena.audit.voters import VoterResiduals
from arena.base.arrays import Bools

MIN_VOTERS = 3  # Between two who disagree, nothing says which is odd.

_OFTEN = 0.25
# As shares of the usual voter's agreement with the team: a random voter is surely below one, and seemingly below both.
_SURELY_BELOW = 0.75
_SEEMINGLY_BELOW = 0.35
_REVIEW = "Talk to them first. Then see what excluding their votes would change."


def check_speed(case: Case) -> Iterator[Finding]:
    seconds, votes, limit = case.inputs.seconds, case.dataset.votes, case.thresholds.fast_seconds
    timed = np.zeros(len(votes), dtype=bool) if seconds is None else np.isfinite(seconds)
    timed &= votes.named
    voters, place, counts = np.unique(votes.voter[timed], return_inverse=True, return_counts=True)
    if seconds is None or not (tested := np.flatnonzero(counts >= MIN_VOTES)).size:
        raise CannotRun(f"Telling who is too fast needs {MIN_VOTES} timed votes by one voter. Imports have no timing.")
    shares = np.bincount(place, seconds[timed] < limit) / counts
    names = {each: case.residuals.names[case.residuals.numbers.index(voters[each])] for each in tested}
    for voter in tested[shares[tested] >= _OFTEN]:
        yield Finding(
            kind="careless_voter",
            sign="too_fast",
            subject=Subject(voters=[names[voter]]),
            severity="warning",
            summary=f"{names[voter]} cast {shares[voter]:.0%} of {counts[voter]:,} timed votes in under {limit:g} s. "
            f"Their median is {np.median(seconds[timed][place == voter]):.1f} s, and the team's "
            f"{np.median(seconds[timed]):.1f} s.",
            evidence=Evidence(
                measure=f"Votes cast in under {limit:g} s, %",
                chart=shortlist(mark(name, 100 * shares[n], stressed=n == voter) for n, name in names.items()),
            ),
            next_step=_REVIEW,
        )


def check_agreement(case: Case) -> Iterator[Finding]:
    """Only decided votes count, since calling many ties is a temperament and no fault."""
    residuals = case.residuals
    decided = np.bincount(residuals.voter[residuals.score != 0.5], minlength=len(residuals))
    tested = np.flatnonzero(decided >= MIN_VOTES)
    if len(tested) < MIN_VOTERS:
        raise CannotRun(f"Comparing voters needs {MIN_VOTERS} of them with {MIN_VOTES} decided votes each.")
    agreement = _estimate(residuals)
    usual = float(np.median(agreement.value[tested]))
    if usual < 3 * np.sqrt(np.median(agreement.variance[tested]) / len(tested)):
        raise CannotRun("The voters agree too little so far to tell a random one from the rest.")

    budget, margins = case.budget("careless", len(tested)), agreement.margin()
    below_usual, below_zero = agreement.negated().p_above(-_SURELY_BELOW * usual), agreement.negated().p_above()
    odd = (below_usual < budget.level) & (agreement.value < _SEEMINGLY_BELOW * usual)
    for voter in tested[odd[tested]]:
        name, contrary = residuals.names[voter], below_zero[voter] < budget.level
        own, others = (_siding(residuals, whose) for whose in (residuals.voter == voter, residuals.voter != voter))
        yield Finding(
            kind="careless_voter",
            sign="contrary" if contrary else "random",
            subject=Subject(voters=[name]),
            severity="critical" if contrary else "warning",
            summary=f"{name}'s votes {'run against' if contrary else 'are hardly related to'} the team's. They pick "
            f"the output that the others prefer in {own:.0%} of {decided[voter]:,} decided votes, where the rest do "
            f"in {others:.0%} and a coin would in 50%.",
            evidence=Evidence(
                measure="Agreement with the rest of the team, where the usual voter has 100 and a coin 0",
                chart=shortlist(
                    mark(
                        residuals.names[n],
                        100 * agreement.value[n] / usual,
                        100 * margins[n] / usual,
                        stressed=n == voter,
                    )
                    for n in tested
                ),
                expected=100,
                p_value=budget.adjusted(below_usual[voter]),
            ),
            next_step=f"They may read the question differently, or have the keys confused. {_REVIEW}",
        )


def _estimate(residuals: VoterResiduals) -> Measured:
    """The slope of each voter's votes on what the others expect. A clear pair weighs more than a close one."""
    decided = residuals.score != 0.5
    lead, margin = residuals.expected[decided] - 0.5, residuals.score[decided] - 0.5
    return slopes(residuals.voter[decided], len(residuals), residuals.prompt[decided], lead, margin, 0.25 - lead**2)


def _siding(residuals: VoterResiduals, whose: Bools) -> float:
    sides = np.sign((residuals.score - 0.5) * (residuals.expected - 0.5))[whose & (residuals.score != 0.5)]
    return float(sides.mean() + 1) / 2
