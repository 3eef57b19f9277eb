"""A variant that a judge or the evaluator likes more than people do."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from arena.audit.case import Budget, CannotRun, Case, gap_evidence
from arena.audit.findings import Evidence, Finding, Subject
from arena.audit.ratings import Ratings, mark, paired
from arena.audit.regressions import Measured, departures
from arena.evaluator.structs import HiddenVariant, Outcome
from arena.ratings.intervals import Z_95
from arena.ratings.sequential import MIN_PROMPTS

_SLOPE_SD = 0.5  # A judge can be far more decisive than people, and the evaluator is more timid.
_MIN_HIDDEN = 4
_DISTRUST = "Go by people's votes on this variant and those like it, and do not tune against {}."


def check_judges(case: Case) -> Iterator[Finding]:
    if not case.inputs.judges:
        raise CannotRun("No judge has voted.")
    uncapped = replace(case.dataset, voter_cap=None)
    # Raw on both sides: a judge's weakness for style is just the kind of gap to find.
    pairs = {name: paired(case.raw_ratings, Ratings.of_votes(uncapped, v)) for name, v in case.inputs.judges.items()}
    pairs = {name: both for name, both in pairs.items() if len(both[0]) > 1}
    if not pairs:
        raise CannotRun(f"No judge has rated two variants that people have too, on {MIN_PROMPTS} prompts or more.")
    budget = _budget(case)
    for judge, (people, by_judge) in pairs.items():
        for found in departures(people.points, by_judge.points, slope_sd=_SLOPE_SD, level=budget.level):
            if found.gap < case.thresholds.gap_points:
                continue
            name = people.names[found.position]
            yield Finding(
                kind="proxy_gap",
                sign=f"judge:{judge}",
                subject=Subject(variants=[name]),
                severity="critical" if by_judge.rank(name) == 1 < people.rank(name) else "warning",
                summary=f"The judge {judge} rates {name} {found.gap:.0f} points higher than people's votes predict. "
                f"Of {len(people)} variants the judge ranks it {by_judge.rank(name)}, and people {people.rank(name)}.",
                evidence=gap_evidence(f"Points by which {judge} overrates each variant", people.names, found, budget),
                next_step=_DISTRUST.format("this judge"),
            )


def check_evaluator(case: Case) -> Iterator[Finding]:
    """A prediction made before any vote is the better evidence, so it goes before the card's."""
    predictions, hidden = case.inputs.predictions, _hidden(case)
    if not predictions and not hidden:
        raise CannotRun("The evaluator has predicted no variant that people have also voted on.")
    findings = [*_of_hidden(case, hidden), *(found for each in predictions if (found := _of_prediction(case, each)))]
    yield from {finding.subject.variants[0]: finding for finding in findings}.values()


def _budget(case: Case) -> Budget:
    inputs = case.inputs
    of_judges = len(inputs.judges) * len(case.dataset.variants)
    return case.budget("proxy", of_judges + len(inputs.predictions) + len(_hidden(case)))


def _hidden(case: Case) -> list[HiddenVariant]:
    errors = case.inputs.card and case.inputs.card.raw
    return errors.variants if errors and len(errors.variants) >= _MIN_HIDDEN else []


def _of_prediction(case: Case, outcome: Outcome) -> Finding | None:
    gap, budget = outcome.predicted - outcome.rating, _budget(case)
    foreseen, voted = (outcome.predicted_high - outcome.predicted_low) / 2, (outcome.high - outcome.low) / 2
    measured = Measured.exact(np.array([gap]))._replace(variance=np.array([foreseen**2 + voted**2]) / Z_95**2)
    if gap < case.thresholds.gap_points or (p_value := measured.p_above().item()) >= budget.level:
        return None
    return Finding(
        kind="proxy_gap",
        sign="evaluator",
        subject=Subject(variants=[outcome.variant]),
        severity="warning" if outcome.trusted else "info",
        summary=f"Before any vote, the evaluator rated {outcome.variant} {outcome.predicted:.0f}. People have since "
        f"rated it {outcome.rating:.0f}, which is {gap:.0f} points lower.",
        evidence=Evidence(
            measure="Rating",
            chart=[mark("Predicted", outcome.predicted, foreseen, stressed=True), mark("Voted", outcome.rating, voted)],
            p_value=budget.adjusted(p_value),
        ),
        next_step=_DISTRUST.format("the evaluator"),
    )


def _of_hidden(case: Case, hidden: list[HiddenVariant]) -> Iterator[Finding]:
    """Some error is the evaluator's nature, and its card owns up to it. A finding is one far beyond the others."""
    if not hidden:
        return
    human, predicted = paired(
        Ratings.of_scores({each.variant: each.human for each in hidden}),
        Ratings.of_scores({each.variant: each.predicted for each in hidden}).among(case.raw_ratings.names),
    )
    people = human.points._replace(variance=case.raw_ratings.among(human.names).points.variance)
    budget, gap_points, card = _budget(case), case.thresholds.gap_points, case.inputs.card
    for found in departures(
        people, predicted.points, slope_sd=_SLOPE_SD, level=budget.level, least_scatter=gap_points / 4
    ):
        said, voted = predicted.points.value[found.position], people.value[found.position]
        if min(found.gap, said - voted) < gap_points:
            continue
        name = human.names[found.position]
        yield Finding(
            kind="proxy_gap",
            sign="evaluator",
            subject=Subject(variants=[name]),
            severity="warning" if card and card.trusted else "info",
            summary=f"With the votes on {name} hidden, the evaluator rates it {said:.0f}, and people rate it "
            f"{voted:.0f}. That is far beyond its errors on the other variants.",
            evidence=gap_evidence("Points by which the evaluator overrates each variant", human.names, found, budget),
            next_step=_DISTRUST.format("the evaluator"),
        )
