"""A variant that does better on the prompts that it may have been trained on."""

from collections.abc import Iterator

from arena.audit.case import CannotRun, Case, gap_evidence
from arena.audit.findings import Finding, Subject
from arena.audit.ratings import paired
from arena.audit.regressions import departures
from arena.ratings.sequential import MIN_PROMPTS

_SLOPE_SD = 0.15  # Open and sealed prompts are of one kind, so they spread the variants much alike.


def check_overfit(case: Case) -> Iterator[Finding]:
    open_prompts = case.inputs.open_prompts
    if not open_prompts:
        raise CannotRun("It compares open prompts with sealed ones, and no prompt is open.")
    exposed = open_prompts | case.dataset.leaked_prompts
    on_sealed, on_open = paired(case.ratings_on(exposed, invert=True), case.ratings_on(open_prompts))
    if len(on_open) < 2:
        raise CannotRun(f"It needs two variants with votes on {MIN_PROMPTS} open and {MIN_PROMPTS} sealed prompts.")

    budget = case.budget("overfit", len(on_open))
    for found in departures(on_sealed.points, on_open.points, slope_sd=_SLOPE_SD, level=budget.level):
        if found.gap < case.thresholds.gap_points:
            continue
        name = on_open.names[found.position]
        yield Finding(
            kind="overfit",
            subject=Subject(variants=[name]),
            severity="critical" if on_open.rank(name) == 1 < on_sealed.rank(name) else "warning",
            summary=f"{name} does {found.gap:.0f} points better on open prompts than its results on sealed ones "
            f"predict. Of {len(on_open)} variants it ranks {on_open.rank(name)} on open prompts, and "
            f"{on_sealed.rank(name)} on sealed ones.",
            evidence=gap_evidence(
                "Points better on open prompts than sealed ones predict", on_open.names, found, budget
            ),
            next_step="Find out whether it was trained or tuned on the open prompts. The standings leave them out.",
        )
