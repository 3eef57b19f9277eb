"""A winner that was picked from many similar tries, and what it is worth without its luck: the winner's curse."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from arena.audit.case import CannotRun, Case
from arena.audit.findings import Evidence, Finding, Severity, Subject
from arena.audit.ratings import MAX_MARKS, Ratings, mark
from arena.audit.regressions import Measured
from arena.base.arrays import Floats
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.ratings.intervals import rank_ranges
from arena.ratings.sequential import MIN_PROMPTS

_MIN_IN_SERIES = 5
_MIN_UNRELATED = 10  # With no series to say that they are tries at one thing, it takes more.
_MUCH_LUCK = 1 / 3
_MOSTLY_LUCK = 1 / 2
_FIELD = "a field that is too close to call"
_RETEST = "Test it against the baseline on prompts that played no part in choosing it, and report that result."


def check_tries(case: Case) -> Iterator[Finding]:
    ratings = case.ratings
    if len(ratings) < 2:
        raise CannotRun(f"It needs two variants with votes on {MIN_PROMPTS} prompts or more.")
    leader = _best(ratings)
    pools = {f"the series {name}": tries for name, tries in _series(case).items() if len(tries) >= _MIN_IN_SERIES}
    if all(_best(tries) != leader for tries in pools.values()) and len(close := _contenders(case)) >= _MIN_UNRELATED:
        pools[_FIELD] = close
    findings = [found for pool, tries in pools.items() if (found := _of_pool(pool, tries, leader))]
    yield from findings
    screened = case.inputs.tries >= _MIN_UNRELATED and leader in {each.variant for each in case.inputs.predictions}
    if screened and all(found.subject.variants != [leader] for found in findings):
        yield from _of_screening(case, leader)


def _best(ratings: Ratings) -> str:
    return ratings.names[int(ratings.points.value.argmax())]


def _series(case: Case) -> dict[str, Ratings]:
    members = defaultdict(list)
    for variant, series in case.inputs.corpus.series.items():
        members[series].append(variant)
    return {series: case.ratings.among(variants) for series, variants in members.items()}


def _contenders(case: Case) -> Ratings:
    """Those that the standings do not rule out of first place."""
    best_rank, _ = rank_ranges(case.fit.strengths, case.fit.uncertainty, case.fit.island)
    return case.ratings.among(case.fit.variants[each] for each in np.flatnonzero(best_rank == 1))


def _of_pool(pool: str, tries: Ratings, leader: str) -> Finding | None:
    name = _best(tries)
    winner, fair = tries.names.index(name), shrunk(tries.points)
    if fair.luck[winner] < _MUCH_LUCK:
        return None
    rating, corrected = round(tries.points.value[winner]), round(fair.value[winner])
    severity: Severity = (
        "warning" if name == leader and (pool != _FIELD or fair.luck[winner] >= _MOSTLY_LUCK) else "info"
    )
    runners_up = [tries.names[each] for each in np.argsort(-tries.points.value, kind="stable")[1 : MAX_MARKS - 1]]
    return Finding(
        kind="many_tries",
        sign="best_of_many",
        subject=Subject(variants=[name]),
        severity=severity,
        summary=f"{name} is the best of {len(tries)} in {pool}, and luck explains {fair.luck[winner]:.0%} of its "
        f"lead over their mean. Corrected for the selection, its rating is {corrected}, not {rating}.",
        evidence=Evidence(
            measure="Rating",
            chart=[
                tries.mark(name, stressed=True),
                mark(f"{name}, corrected", corrected, stressed=True),
                *map(tries.mark, runners_up),
            ],
        ),
        next_step=_RETEST,
    )


def _of_screening(case: Case, leader: str) -> Iterator[Finding]:
    """People's votes are fresh, but the prompts are those that the evaluator chose it on. So their luck stays."""
    fit, tries = case.fit, case.inputs.tries
    variant, size = fit.variants.index(leader), len(fit.variants)
    contrast = np.eye(size)[variant] - 1 / size
    of_votes = contrast @ fit.uncertainty.model[:size, :size] @ contrast
    of_prompts = max(fit.uncertainty.from_mean().variance[variant] - of_votes, 0)
    if (luck := round(best_of(tries) * POINTS_PER_LOG_ODDS * np.sqrt(of_prompts))) < 1:
        return
    shown = case.ratings.mark(leader)
    yield Finding(
        kind="many_tries",
        sign="screened",
        subject=Subject(variants=[leader]),
        severity="info",
        summary=f"{leader} leads, and is one of {tries:,} variants that the evaluator scored on these same prompts. "
        f"If picked for that score, its rating may be as low as {shown.value - luck:.0f}, not {shown.value:.0f}.",
        evidence=Evidence(
            measure="Rating", chart=[shown, mark(f"{leader}, corrected", shown.value - luck, stressed=True)]
        ),
        next_step=_RETEST,
    )


class Shrunk(NamedTuple):
    value: Floats
    luck: Floats  # The share of each one's distance from the others that is put down to luck.


def shrunk(ratings: Measured) -> Shrunk:
    """Empirical Bayes: each rating is drawn to the common mean as far as noise explains their spread.

    A posterior mean needs no further allowance for having been picked as the best (Efron, 2011). The true spread
    is estimated as by DerSimonian and Laird (1986).
    """
    precision = 1 / ratings.variance
    misfit = precision @ (ratings.value - np.average(ratings.value, weights=precision)) ** 2
    scale = precision.sum() - precision @ precision / precision.sum()
    spread = max((misfit - (len(precision) - 1)) / scale, 0)
    mean = np.average(ratings.value, weights=1 / (ratings.variance + spread))
    luck = ratings.variance / (ratings.variance + spread)
    return Shrunk(ratings.value - luck * (ratings.value - mean), luck)


def best_of(tries: int) -> float:
    """The expected largest of so many standard normal draws (Blom, 1958)."""
    return float(ndtri((tries - 0.375) / (tries + 0.25)))
