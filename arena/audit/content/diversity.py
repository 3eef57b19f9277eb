"""Variants that repeat themselves where the others do not: across prompts, or across samples on one prompt."""

from typing import NamedTuple

import numpy as np

from arena.audit.content.sample import LEVEL, MIN_PROMPTS, Contrast, Sample, chart
from arena.audit.findings import Evidence, Finding, Outcomes, Skipped, Subject
from arena.base.arrays import Bools, Ints, rows_by_label

_MIN_EXCESS = 0.15  # Over the others' share of the same prompts.


class _Sign(NamedTuple):
    name: str
    fault: str
    measure: str
    next_step: str


_ACROSS_PROMPTS = _Sign(
    "across_prompts",
    "gives much the same output as on some other prompt",
    "Outputs that are nearly the same as one on another prompt (%)",
    "Read the examples. Look for a stock refusal, a blank or an error stored as an output, or a model that has "
    "collapsed. Import mended outputs as a new variant.",
)
_ACROSS_SAMPLES = _Sign(
    "across_samples",
    "gives samples that are nearly the same",
    "Prompts on which the samples are nearly the same (%)",
    "Check its temperature and seed. If it is meant to be deterministic, one sample for each prompt is enough.",
)


def low_diversity(sample: Sample, likeness: float) -> Outcomes:
    tested = [rows for rows in sample.answered.values() if len(rows) >= MIN_PROMPTS]
    if len(tested) < 2:
        return [Skipped("low_diversity", f"It needs two variants with outputs on {MIN_PROMPTS} prompts each.")]
    has_twin = np.concatenate([_twins(sample, rows, likeness).any(axis=1) for rows in tested])
    return [
        *_findings(sample, _ACROSS_PROMPTS, np.concatenate(tested), has_twin),
        *_findings(sample, _ACROSS_SAMPLES, *_repeated_samples(sample, likeness)),
    ]


def _twins(sample: Sample, rows: Ints, likeness: float) -> Bools:
    alike = sample.inspection.alike(rows, likeness)
    np.fill_diagonal(alike, False)
    return alike


def _repeated_samples(sample: Sample, likeness: float) -> tuple[Ints, Bools]:
    """The first of each set of samples, and whether all have a twin. A very short answer may well be the only one."""
    sets = [
        rows
        for rows in np.split(np.arange(len(sample.first)), np.flatnonzero(sample.first))
        if len(rows) > 1 and sample.inspection.could_differ(rows[0])
    ]
    repeated = [_twins(sample, rows, likeness).any(axis=1).all() for rows in sets]
    return np.array([rows[0] for rows in sets], np.int64), np.array(repeated, dtype=bool)


def _findings(sample: Sample, sign: _Sign, rows: Ints, repeats: Bools) -> list[Finding]:
    places = rows_by_label(sample.variant[rows])
    contrasts = {variant: _contrast(sample, rows, repeats, own) for variant, own in places.items()}
    shares = {sample.names[variant]: contrast.share for variant, contrast in contrasts.items()}
    findings = []
    for variant, contrast in contrasts.items():
        if contrast.among < MIN_PROMPTS or contrast.share - contrast.usual < _MIN_EXCESS:
            continue
        name, own = sample.names[variant], places[variant]
        # With nobody to compare with, only a plain majority of repeats is worth a word.
        p_value = contrast.p_value(len(contrasts)) if contrast.among_others else None
        if contrast.share <= 0.5 if p_value is None else p_value > LEVEL:
            continue
        others = "" if p_value is None else f" Other variants do so on {contrast.usual:.0%} of the same prompts."
        findings.append(
            Finding(
                kind="low_diversity",
                sign=sign.name,
                subject=Subject(variants=[name]),
                severity="info" if p_value is None else "warning",
                summary=f"{name} {sign.fault} on {contrast}.{others}",
                evidence=Evidence(
                    measure=sign.measure,
                    chart=chart(shares, name),
                    expected=None if p_value is None else round(100 * contrast.usual, 1),
                    examples=sample.examples(rows[own[repeats[own]]]),
                    p_value=p_value,
                ),
                next_step=sign.next_step,
            )
        )
    return findings


def _contrast(sample: Sample, rows: Ints, repeats: Bools, own: Ints) -> Contrast:
    """Against other families on the same prompts, since some prompts do have the same answer."""
    family, prompt = sample.family[sample.variant[rows]], sample.prompt[rows]
    others = repeats[(family != family[own[0]]) & np.isin(prompt, prompt[own])]
    return Contrast(int(repeats[own].sum()), len(own), int(others.sum()), len(others))
