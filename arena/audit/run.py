"""Run every check, and put what they say in order."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from arena.audit.case import CannotRun, Case
from arena.audit.checks.benchmark_gap import check_arenas, check_benchmarks, check_categories
from arena.audit.checks.careless_voter import check_agreement, check_speed
from arena.audit.checks.favouritism import check_favourites
from arena.audit.checks.fragile_lead import check_lead_on_prompts, check_lead_on_voters
from arena.audit.checks.many_tries import check_tries
from arena.audit.checks.overfit import check_overfit
from arena.audit.checks.proxy_gap import check_evaluator, check_judges
from arena.audit.checks.side_bias import check_sides
from arena.audit.checks.stale_prompts import check_balance, check_overuse, check_separation
from arena.audit.checks.style_reliance import check_style
from arena.audit.content.clones import clones
from arena.audit.content.diversity import low_diversity
from arena.audit.content.duplicates import duplicate_prompts
from arena.audit.content.names import name_leaks
from arena.audit.content.sample import sample_of
from arena.audit.content.signatures import signatures
from arena.audit.findings import ABOUT_OUTPUTS, KINDS, SEVERITIES, Finding, Kind, Mark, Outcomes, Skipped
from arena.audit.scan.findings import findings_of
from arena.audit.structs import AuditInputs, Thresholds
from arena.evaluator.structs import Corpus

Check = Callable[[Case], Iterable[Finding]]
_ON_THE_RANKING = ("style_reliance", "benchmark_gap", "proxy_gap", "many_tries", "fragile_lead")

_CHECKS: dict[Kind, tuple[Check, ...]] = {
    "style_reliance": (check_style,),
    "overfit": (check_overfit,),
    "benchmark_gap": (check_categories, check_arenas, check_benchmarks),
    "proxy_gap": (check_judges, check_evaluator),
    "many_tries": (check_tries,),
    "stale_prompts": (check_separation, check_overuse, check_balance),
    "side_bias": (check_sides,),
    "careless_voter": (check_speed, check_agreement),
    "favouritism": (check_favourites,),
    "fragile_lead": (check_lead_on_voters, check_lead_on_prompts),
}


def audit(inputs: AuditInputs, thresholds: Thresholds | None = None) -> Outcomes:
    """Findings, worst first, and then the checks that could not run. A kind with several checks can be in both."""
    thresholds = thresholds or Thresholds()
    corpus = inputs.corpus
    names = {variant: inputs.names.get(variant, [variant]) for variant in corpus.dataset.variants}
    of_content = check_content(corpus, names, likeness=thresholds.likeness, retired=inputs.retired_prompts)
    return _in_order(check_votes(inputs, thresholds) + of_content + findings_of(inputs.scans))


def check_votes(inputs: AuditInputs, thresholds: Thresholds, kinds: Iterable[Kind] = KINDS) -> Outcomes:
    """The checks that read no text. What one kind finds does not depend on which others run."""
    case = Case(inputs, thresholds)
    outcomes: Outcomes = []
    for kind in kinds:
        for check in _CHECKS.get(kind, ()):
            try:
                outcomes += check(case.ranking if kind in _ON_THE_RANKING else case)
            except CannotRun as reason:
                outcomes.append(Skipped(kind, str(reason)))
    return outcomes


def _in_order(outcomes: Outcomes) -> Outcomes:
    findings = [_storable(each) for each in outcomes if isinstance(each, Finding)]
    skipped = list(dict.fromkeys(each for each in outcomes if isinstance(each, Skipped)))
    findings.sort(key=lambda each: (-SEVERITIES.index(each.severity), KINDS.index(each.kind)))
    skipped.sort(key=lambda each: KINDS.index(each.kind))
    return [*findings, *skipped]


def _storable(finding: Finding) -> Finding:
    """JSON takes neither NumPy's numbers nor an infinite one."""

    def number(value: float | None) -> float | None:
        return float(value) if value is not None and math.isfinite(value) else None

    evidence = finding.evidence
    chart = [
        Mark(mark.label, float(mark.value), number(mark.low), number(mark.high), bool(mark.stressed))
        for mark in evidence.chart
        if math.isfinite(mark.value)
    ]
    plain = replace(evidence, chart=chart, expected=number(evidence.expected), p_value=number(evidence.p_value))
    return replace(finding, evidence=plain)


def check_content(
    corpus: Corpus, names: Mapping[str, Sequence[str]], *, likeness: float = 0.9, retired: Collection[int] = ()
) -> Outcomes:
    """`names` has each variant's names and aliases, which the mask hides. `retired` prompts are left out.

    `likeness` is the share of their words that two texts must have in common to be nearly the same.
    """
    retired = set(retired)
    duplicates = duplicate_prompts(corpus, likeness, retired)
    sample = sample_of(corpus, retired)
    if sample is None:
        return [*(Skipped(kind, "It needs outputs of two variants or more.") for kind in ABOUT_OUTPUTS), *duplicates]
    return [
        *clones(sample, likeness),
        *low_diversity(sample, likeness),
        *name_leaks(sample, names),
        *signatures(sample),
        *duplicates,
    ]
