"""Variants whose outputs are nearly the same on most prompts where the others' differ."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from arena.audit.content.sample import MIN_PROMPTS, Sample, chart, grouped
from arena.audit.findings import Evidence, Finding, Outcomes, Skipped, Subject
from arena.base.arrays import Bools, Floats, Ints, rows_by_label
from arena.base.wording import listed

_MIN_SHARE = 0.6  # Of the prompts that tell.


def clones(sample: Sample, likeness: float) -> Outcomes:
    size = len(sample.names)
    telling, alike = np.zeros((2, size, size), np.int64)
    twins = np.zeros((len(sample.variant), size), dtype=bool)  # By output, the variants that have its like.
    for rows in grouped(np.flatnonzero(sample.first), sample.prompt).values():
        if len(rows) > 1:
            variants, (could_tell, is_copy) = sample.variant[rows], sample.inspection.copies(rows, likeness)
            telling[np.ix_(variants, variants)] += could_tell
            alike[np.ix_(variants, variants)] += is_copy
            twins[np.ix_(rows, variants)] = is_copy
    comparable = (telling >= MIN_PROMPTS) & (sample.family[:, None] != sample.family)
    if not comparable.any():
        lack = f"{MIN_PROMPTS} prompts in common, with outputs that are neither very short nor the same for all"
        return [Skipped("clone", f"It needs two variants that are not of one series and have {lack}.")]
    shares = np.where(comparable, alike / np.maximum(telling, 1), np.nan)
    _, component = connected_components(shares >= _MIN_SHARE, directed=False)
    groups = rows_by_label(component.astype(np.int64))
    return [_finding(sample, group, shares, telling, twins) for group in groups.values() if len(group) > 1]


def _finding(sample: Sample, group: Ints, shares: Floats, telling: Ints, twins: Bools) -> Finding:
    within = shares[np.ix_(group, group)]
    one, other = group[list(np.unravel_index(np.nanargmax(within), within.shape))]
    names = sorted(sample.names[variant] for variant in group)
    closest = (
        f"{sample.names[one]} and {sample.names[other]} are the closest, alike" if len(group) > 2 else "They are alike"
    )
    with_one = {name: share for name, share in zip(sample.names, shares[one], strict=True) if not np.isnan(share)}
    rows = sample.answered[one]
    return Finding(
        kind="clone",
        subject=Subject(variants=names),
        severity="warning",
        summary=(
            f"{listed(names)} give nearly the same outputs. {closest} on {shares[one, other]:.0%} of "
            f"{telling[one, other]:,} prompts, leaving aside what most variants have in common."
        ),
        evidence=Evidence(
            measure=f"Prompts with nearly the same output as {sample.names[one]} (%)",
            chart=chart(with_one, sample.names[other]),
            examples=sample.examples(rows[twins[rows, other]]),
        ),
        next_step=(
            "Check whether one wraps or copies another. If so, retire all but one, or put them in one series: "
            "votes between them say little, and each copy is one more chance to come first by luck."
        ),
    )
