"""Variants whose outputs are nearly the same on most prompts where the others' differ."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from arena.audit.content.contrast import chart
from arena.audit.content.phrases import FEWEST_PHRASES, least_overlap
from arena.audit.content.sample import FEWEST_PROMPTS, Sample, grouped
from arena.audit.findings import Evidence, Finding, Outcomes, Skipped, Subject
from arena.base.arrays import Bools, Floats, Ints
from arena.base.kernels import rows_by_label
from arena.base.wording import listed
from arena.media.text.shingles import Hashes, among, distinct, incidence, joined, recurring

_LEAST_SHARE = 0.6  # Of the prompts that tell.
_STOCK_SHARE = 0.25  # A phrase that a variant uses on so many prompts is wrapping, not answer.


class _Comparison(NamedTuple):
    """Of every two outputs on one prompt: whether they could tell a clone, and whether they are alike."""

    rows: Ints
    telling: Bools
    alike: Bools


def clones(sample: Sample, likeness: float) -> Outcomes:
    size = len(sample.names)
    telling, alike = np.zeros((2, size, size), np.int64)
    twins = np.zeros((len(sample.variant), size), dtype=bool)  # By output, the variants that have its like.
    for comparison in _comparisons(sample, likeness):
        variants = sample.variant[comparison.rows]
        telling[np.ix_(variants, variants)] += comparison.telling
        alike[np.ix_(variants, variants)] += comparison.alike
        twins[np.ix_(comparison.rows, variants)] = comparison.alike
    comparable = (telling >= FEWEST_PROMPTS) & (sample.family[:, None] != sample.family)
    if not comparable.any():
        lack = f"{FEWEST_PROMPTS} prompts in common, with outputs that are neither very short nor the same for all"
        return [Skipped("clone", f"It needs two variants that are not of one series and have {lack}.")]
    shares = np.where(comparable, alike / np.maximum(telling, 1), np.nan)
    _, component = connected_components(shares >= _LEAST_SHARE, directed=False)
    groups = rows_by_label(component.astype(np.int64))
    return [_finding(sample, group, shares, telling, twins) for group in groups.values() if len(group) > 1]


def _comparisons(sample: Sample, likeness: float) -> Iterator[_Comparison]:
    stock = _stock_phrases(sample) if sample.is_text else {}
    for rows in grouped(np.flatnonzero(sample.first), sample.prompt).values():
        if len(rows) > 1:
            yield _of_texts(sample, rows, stock, likeness) if sample.is_text else _of_images(sample, rows, likeness)


def _stock_phrases(sample: Sample) -> dict[int, Hashes]:
    return {
        variant: recurring([sample.phrases[row] for row in rows], max(_STOCK_SHARE * len(rows), 3))
        for variant, rows in sample.answered.items()
    }


def _of_texts(sample: Sample, rows: Ints, stock: dict[int, Hashes], likeness: float) -> _Comparison:
    """Overlap is a share of the shorter text, so that a preamble hides nothing."""
    families = rows_by_label(sample.family[sample.variant[rows]]).values()
    said = [distinct(joined([sample.phrases[row] for row in rows[members]])) for members in families]
    obvious = recurring(said, _crowd(len(said)))
    own = []
    for row in rows:
        phrases = sample.phrases[row]
        own.append(phrases[~among(phrases, obvious) & ~among(phrases, stock[sample.variant[row]])])
    table = incidence(own)
    shared = (table @ table.T).toarray()
    smaller = np.minimum.outer(shared.diagonal(), shared.diagonal())
    telling = smaller >= FEWEST_PHRASES
    return _Comparison(rows, telling, telling & (shared >= least_overlap(likeness) * smaller))


def _of_images(sample: Sample, rows: Ints, likeness: float) -> _Comparison:
    alike = sample.same_pictures(rows, likeness)
    family = sample.family[sample.variant[rows]]
    unusual = np.array([len(set(family[twins])) for twins in alike]) < _crowd(len(set(family)))
    telling = np.logical_or.outer(unusual, unusual)
    return _Comparison(rows, telling, telling & alike)


def _crowd(families: int) -> int:
    """A pair and more than half of the rest. What so many say follows from the prompt."""
    return 2 + (families - 2) // 2 + 1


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
