"""A variant that is strong by one ranking and weak by the rest: a category, another arena or an outside benchmark."""

from collections.abc import Iterator

import numpy as np

from arena.audit.case import CannotRun, Case, gap_evidence
from arena.audit.findings import Finding, Subject
from arena.audit.ratings import Ratings, paired
from arena.audit.regressions import Measured, departures
from arena.base.arrays import Floats
from arena.base.wording import listed
from arena.imports.validation.scores import Direction, direction_of, is_score
from arena.ratings.forecast_accuracy import rank_correlation
from arena.ratings.sequential import MIN_PROMPTS

MIN_SCORED = 4  # Three to draw a line through and see their scatter, and one to hold against it.
MIN_SHARED = 3

_CATEGORY_SLOPE_SD = 0.2
_ARENA_SLOPE_SD = 0.5
_BENCHMARK_SLOPE_SD = 0.3
_SCATTER = 15  # Points. No benchmark is taken to follow a team's taste more closely than this.
_MIN_SLOPE = 0.2  # Scores that hardly rise with the ratings cannot be turned into points.
_FOLLOWS, _PLAINLY = 0.5, 0.7  # Rank correlations with the ratings.


def check_categories(case: Case) -> Iterator[Finding]:
    splits = {
        category: both
        for category, inside in case.category_ratings.items()
        if len((both := paired(case.ratings_on(case.prompts_by_category[category], invert=True), inside))[0]) > 1
    }
    if not splits:
        raise CannotRun(f"Comparing categories needs two of them, each with votes on {MIN_PROMPTS} prompts or more.")
    budget = case.budget("category", sum(len(inside) for _, inside in splits.values()))
    for category, (rest, inside) in splits.items():
        for found in departures(rest.points, inside.points, slope_sd=_CATEGORY_SLOPE_SD, level=budget.level):
            if found.gap < case.thresholds.gap_points:
                continue
            name = inside.names[found.position]
            yield Finding(
                kind="benchmark_gap",
                sign="category",
                subject=Subject(variants=[name], categories=[category]),
                severity="warning",
                summary=f"{name} does {found.gap:.0f} points better in {category} than its other results predict."
                + _ranks(name, inside, "there", rest, "elsewhere"),
                evidence=gap_evidence(
                    f"Points better in {category} than the other prompts predict", inside.names, found, budget
                ),
                next_step="Read its standings by category before relying on its overall rating. If it was not meant "
                "to be a specialist, check whether these prompts reached its training.",
            )


def check_arenas(case: Case) -> Iterator[Finding]:
    if not case.inputs.other_arenas:
        return
    pairs = {name: paired(Ratings.of_standings(each), case.ratings) for name, each in case.inputs.other_arenas.items()}
    pairs = {name: both for name, both in pairs.items() if len(both[0]) >= MIN_SHARED}
    if not pairs:
        raise CannotRun(f"No other arena has rated {MIN_SHARED} of the variants that are rated here.")
    budget = case.budget("arena", 2 * sum(len(here) for _, here in pairs.values()))
    for arena, (there, here) in pairs.items():
        for found in departures(there.points, here.points, slope_sd=_ARENA_SLOPE_SD, level=budget.level):
            if abs(found.gap) < case.thresholds.gap_points:
                continue
            name = here.names[found.position]
            yield Finding(
                kind="benchmark_gap",
                sign=f"arena:{arena}",
                subject=Subject(variants=[name]),
                severity="warning",
                summary=f"{name} does {abs(found.gap):.0f} points {'better' if found.gap > 0 else 'worse'} here than "
                f"its rating in {arena} predicts." + _ranks(name, here, "here", there, "there"),
                evidence=gap_evidence(f"Points better here than {arena} predicts", here.names, found, budget),
                next_step="Do not carry its rating from one arena to the other. Check whether it was tuned on the "
                "one where it does well.",
            )


def check_benchmarks(case: Case) -> Iterator[Finding]:
    if not (benchmarks := {name: each for name, each in case.inputs.benchmarks.items() if is_score(name)}):
        raise CannotRun("No scores from outside benchmarks have been imported.")
    pairs = {name: paired(Ratings.of_scores(each), case.ratings) for name, each in benchmarks.items()}
    pairs = {name: both for name, both in pairs.items() if _can_predict(both[0])}
    if not pairs:
        raise CannotRun(f"No outside benchmark tells apart {MIN_SCORED} of the variants that are rated here.")
    budget, least = case.budget("benchmark", sum(len(here) for _, here in pairs.values())), case.thresholds.gap_points
    unclear = []
    for benchmark, (scores, here) in pairs.items():
        if (in_points := _in_points(scores.points.value, here.points.value, direction_of(benchmark))) is None:
            unclear.append(benchmark)
            continue
        there = Ratings(here.names, Measured.exact(in_points))
        for found in departures(
            here.points, there.points, slope_sd=_BENCHMARK_SLOPE_SD, level=budget.level, least_scatter=_SCATTER
        ):
            name = here.names[found.position]
            if found.slope < _MIN_SLOPE or found.gap / found.slope < least or there.rank(name) >= here.rank(name):
                continue
            yield Finding(
                kind="benchmark_gap",
                sign=f"benchmark:{benchmark}",
                subject=Subject(variants=[name]),
                severity="warning",
                summary=f"The score of {name} on {benchmark} would suit a variant rated {found.gap / found.slope:.0f} "
                f"points higher. Of {len(here)} variants it ranks {there.rank(name)} there, "
                f"and {here.rank(name)} here.",
                evidence=gap_evidence(
                    f"Points by which {benchmark} overrates each variant",
                    here.names,
                    found,
                    budget,
                    scale=1 / found.slope,
                ),
                next_step="Trust the votes over this score, and check whether the benchmark reached its training.",
            )
    if unclear:
        raise CannotRun(
            f"These do not follow the ratings here clearly enough to hold a variant against them: {listed(unclear)}. "
            "An ↑ or ↓ in a benchmark's name says whether higher or lower is better."
        )


def runs_backwards(benchmark: str, scores: Ratings, ratings: Ratings) -> bool:
    """Whether lower is better: by its name, or else because it plainly falls as the ratings rise."""
    if named := direction_of(benchmark):
        return named == "lower"
    scores, ratings = paired(scores, ratings)
    in_points = _in_points(scores.points.value, ratings.points.value, None) if _can_predict(scores) else None
    return in_points is not None and bool(in_points @ (scores.points.value - scores.points.value.mean()) < 0)


def _can_predict(scores: Ratings) -> bool:
    return len(scores) >= MIN_SCORED and bool(np.ptp(scores.points.value) > 0)


def _in_points(scores: Floats, ratings: Floats, named: Direction | None) -> Floats | None:
    """With the ratings' spread, and higher for better. None where the scores do not tell which way they run.

    The variant that fits least has no say in the scale or the direction, or a wild score would hide itself.
    """
    rests = ~np.eye(len(scores), dtype=bool)
    fits = [
        (_rank_correlation(scores[rest], ratings[rest]), _correlation(scores[rest], ratings[rest])) for rest in rests
    ]
    rising, falling = max(fits), min(fits)
    if named != "lower" and rising[0] >= _FOLLOWS and (named or rising > (-falling[0], -falling[1])):
        sign, rest = 1, rests[fits.index(rising)]
    elif (named == "lower" and -falling[0] >= _FOLLOWS) or (named is None and _plainly_falls(scores, ratings)):
        sign, rest = -1, rests[fits.index(falling)]
    else:
        return None
    in_points: Floats = sign * (scores - scores[rest].mean()) / scores[rest].std() * ratings[rest].std()
    return in_points


def _plainly_falls(scores: Floats, ratings: Floats) -> bool:
    """Over all variants, since a few of them are easily in the reverse order by chance."""
    return len(scores) > MIN_SCORED and _rank_correlation(scores, ratings) <= -_PLAINLY


def _rank_correlation(x: Floats, y: Floats) -> float:
    return round(rank_correlation(x, y) or 0.0, 9)


def _correlation(x: Floats, y: Floats) -> float:
    return round(float(np.corrcoef(x, y)[0, 1]), 9) if np.ptp(x) and np.ptp(y) else 0.0


def _ranks(name: str, first: Ratings, first_place: str, second: Ratings, second_place: str) -> str:
    if first.rank(name) == second.rank(name):
        return ""
    return (
        f" Of {len(first)} variants it ranks {first.rank(name)} {first_place}, and {second.rank(name)} {second_place}."
    )
