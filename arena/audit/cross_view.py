"""One table of every variant's place by every ranking."""

from collections.abc import Iterable
from contextlib import suppress

from arena.audit.case import CannotRun, Case
from arena.audit.checks.benchmark_gap import runs_backwards
from arena.audit.findings import Finding
from arena.audit.ratings import Ratings
from arena.audit.structs import AuditInputs, CrossRow, CrossView, Placing, Ranking, RankingKind, Thresholds
from arena.imports.validation.scores import is_score
from arena.ratings.bradley_terry import CENTRE, POINTS_PER_LOG_ODDS


def cross_view(inputs: AuditInputs, findings: Iterable[Finding] = ()) -> CrossView:
    """Ranks are among this arena's variants. The `benchmark_gap` findings say which places to stress."""
    case = Case(inputs, Thresholds()).ranking
    variants = case.dataset.variants
    measured: dict[RankingKind, dict[str, Ratings]] = {
        "here": _here(case),
        "category": case.category_ratings if len(case.prompts_by_category) > 1 else {},
        "arena": {name: Ratings.of_standings(each) for name, each in inputs.other_arenas.items()},
        "benchmark": {name: Ratings.of_scores(each) for name, each in inputs.benchmarks.items() if is_score(name)},
    }
    columns = [
        (Ranking(kind, name, len(shared)), shared)
        for kind, by_name in measured.items()
        for name, ratings in sorted(by_name.items())
        if (shared := ratings.among(variants))
    ]
    stressed = {_place_of(finding) for finding in findings if finding.kind == "benchmark_gap"}
    here = next(iter(measured["here"].values()), Ratings.of_scores({}))
    placings = [_placings(ranking, ratings, here, stressed) for ranking, ratings in columns]
    rows = [CrossRow(name, [each.get(name) for each in placings]) for name in sorted(variants)]
    rows = [row for row in rows if any(row.placings)]
    rows.sort(key=lambda row: [placing.rank if placing else len(variants) + 1 for placing in row.placings])
    return CrossView(criterion=case.dataset.criterion, yardsticks=[ranking for ranking, _ in columns], rows=rows)


def _here(case: Case) -> dict[str, Ratings]:
    with suppress(CannotRun):
        points = CENTRE + POINTS_PER_LOG_ODDS * (case.fit.strengths - case.fit.strengths.mean())
        return {"This arena": Ratings.of_scores(dict(zip(case.fit.variants, points.tolist(), strict=True)))}
    return {}


def _place_of(finding: Finding) -> tuple[str, str]:
    variant, categories = finding.subject.variants[0], finding.subject.categories
    return variant, f"category:{categories[0]}" if categories else finding.sign


def _placings(ranking: Ranking, ratings: Ratings, here: Ratings, stressed: set[tuple[str, str]]) -> dict[str, Placing]:
    backwards = ranking.kind == "benchmark" and runs_backwards(ranking.name, ratings, here)
    order = Ratings(ratings.names, ratings.points.negated()) if backwards else ratings
    return {
        name: Placing(
            value if ranking.kind == "benchmark" else round(value, 1),
            order.rank(name),
            (name, f"{ranking.kind}:{ranking.name}") in stressed,
        )
        for name, value in zip(ratings.names, ratings.points.value.tolist(), strict=True)
    }
