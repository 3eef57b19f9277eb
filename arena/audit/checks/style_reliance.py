"""A variant whose place comes from the style of its outputs."""

from collections.abc import Iterator

import numpy as np

from arena.audit.case import CannotRun, Case
from arena.audit.findings import Evidence, Finding, Subject
from arena.audit.ratings import mark
from arena.audit.regressions import Measured
from arena.base.arrays import Floats
from arena.media import style_measure
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS


def check_style(case: Case) -> Iterator[Finding]:
    if not case.comparisons.terms:
        raise CannotRun("It needs the outputs that were voted on, and some difference in their style.")
    fit, size = case.fit, len(case.fit.variants)
    style_leads = _style_leads(case)
    gains = _gains(case, style_leads)
    # Style control also stretches the scale a little, so a gain counts only as far as the board shows it.
    shown = POINTS_PER_LOG_ODDS * _against_the_rest(fit.raw_strengths - fit.strengths)
    points, p_values, budget = np.minimum(gains.value, shown), gains.p_above(), case.budget("style", size)
    for variant in np.flatnonzero((p_values < budget.level) & (points >= case.thresholds.gap_points)).tolist():
        yield _finding(case, variant, style_leads[variant], budget.adjusted(p_values[variant]))


def _style_leads(case: Case) -> Floats:
    """Variants by terms: how far each raw strength rises, against the others, for one unit of each effect."""
    size, model = len(case.fit.variants), case.fit.uncertainty.model
    return _against_the_rest(-np.linalg.solve(model[size:, size:], model[size:, :size]).T.astype(np.float64))


def _gains(case: Case, style_leads: Floats) -> Measured:
    size, uncertainty = len(style_leads), case.fit.uncertainty
    clustered, floor = (
        ((style_leads @ covariance[size:, size:]) * style_leads).sum(axis=1)
        for covariance in (uncertainty.clustered, uncertainty.floor)
    )
    main_term = np.abs(style_leads * case.fit.effects).argmax(axis=1)
    freedom = np.maximum(np.minimum(uncertainty.prompts[:size], uncertainty.prompts[size + main_term]) - 1, 1)
    variance = np.maximum(clustered * (1 + 1 / freedom), floor)
    return Measured(POINTS_PER_LOG_ODDS * style_leads @ case.fit.effects, POINTS_PER_LOG_ODDS**2 * variance, freedom)


def _against_the_rest(values: Floats) -> Floats:
    ahead: Floats = (values - values.mean(axis=0)) * len(values) / (len(values) - 1)
    return ahead


def _finding(case: Case, variant: int, style_lead: Floats, p_value: float) -> Finding:
    fit, terms = case.fit, case.comparisons.terms
    name, by_term = fit.variants[variant], POINTS_PER_LOG_ODDS * style_lead * fit.effects
    margins = POINTS_PER_LOG_ODDS * np.abs(style_lead) * fit.uncertainty.of_effects().margin()
    on_board = fit.raw_strengths - fit.strengths
    points = POINTS_PER_LOG_ODDS * (on_board[variant] - on_board.mean())
    main = int(by_term.argmax())
    raw_rank, rank = (1 + int((each > each[variant]).sum()) for each in (fit.raw_strengths, fit.strengths))
    places = f"It ranks {raw_rank} on raw votes, and {rank} with style control."
    return Finding(
        kind="style_reliance",
        subject=Subject(variants=[name]),
        severity="critical" if raw_rank == 1 < rank else "warning",
        summary=f"{name} gains {points:.0f} points from style, above all from "
        f"{style_measure(terms[main]).less if style_lead[main] < 0 else style_measure(terms[main]).more}. "
        + (places if raw_rank != rank else f"It ranks {rank} with or without style control."),
        evidence=Evidence(
            measure="Points gained from each part of style",
            chart=[mark(term, by_term[n], margins[n], stressed=n == main) for n, term in enumerate(terms)],
            expected=0,
            p_value=p_value,
        ),
        next_step="Decide on the style-controlled standings. Style can carry substance, so look at a few of its "
        "wins and ask whether this is what you want to reward.",
    )
