"""Markers that one variant has and the others lack, by which a voter can learn to know it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.sparse import csc_array, hstack

from arena.audit.content.sample import LEVEL, MIN_PROMPTS, Contrast, Sample, chart
from arena.audit.findings import Evidence, Finding, Outcomes, Skipped, Subject
from arena.base.arrays import Ints
from arena.media.inspection import Markers
from arena.media.text.shingles import Hashes, among, distinct, joined, recurring

_MIN_SHARE = 0.15  # Of a variant's prompts. A rarer marker is hard to learn.
_WARNING_SHARE = 0.25
_TIMES_NEXT = 5  # As often as any variant of another family.


def signatures(sample: Sample) -> Outcomes:
    tested = {variant: rows for variant, rows in sample.answered.items() if len(rows) >= MIN_PROMPTS}
    if len(set(sample.family[list(tested)])) < 2:
        lack = f"two variants that are not of one series, with outputs on {MIN_PROMPTS} prompts each"
        return [Skipped("identity_leak", f"Looking for signatures needs {lack}.")]
    return [finding for markers in sample.inspection.markers() for finding in _findings(sample, tested, markers)]


def _findings(sample: Sample, tested: dict[int, Ints], markers: Markers) -> Iterator[Finding]:
    shown = [[markers.by_output[row] for row in rows] for rows in tested.values()]
    frequent = [recurring(sets, max(_MIN_SHARE * len(sets), 3)) for sets in shown]
    marker_counts = _MarkerCounts(shown, frequent)
    variants, sizes = np.array(list(tested)), np.array([len(sets) for sets in shown])
    for place, variant in enumerate(tested):
        rivals = sample.family[variants] != sample.family[variant]
        counts = marker_counts.counts(frequent[place])
        shares = counts / sizes
        alone = shares[:, place] >= _TIMES_NEXT * shares[:, rivals].max(axis=1)
        if not alone.any():
            continue
        best = np.where(alone, shares[:, place], 0).argmax()
        marker = frequent[place][best : best + 1]
        contrast = Contrast(
            int(counts[best, place]), int(sizes[place]), int(counts[best, rivals].sum()), int(sizes[rivals].sum())
        )
        if (p_value := contrast.p_value(marker_counts.tests)) > LEVEL:
            continue
        name, runner_up = sample.names[variant], shares[best, rivals].max()
        rows = [row for row in tested[variant] if among(markers.by_output[row], marker).any()]
        yield Finding(
            kind="identity_leak",
            sign=markers.sign,
            subject=Subject(variants=[name]),
            severity="warning" if contrast.share >= _WARNING_SHARE else "info",
            summary=(
                f"{name} can be known by {markers.describe(int(marker[0]))}, on {contrast}. "
                f"No other variant has that{f' on more than {runner_up:.0%}' if runner_up else ''}."
            ),
            evidence=Evidence(
                measure="Outputs that have it (%)",
                chart=chart(dict(zip((sample.names[each] for each in tested), shares[best], strict=True)), name),
                examples=sample.examples(rows, partial(markers.excerpt, int(marker[0]))),
                p_value=p_value,
            ),
            next_step=markers.next_step,
        )


class _MarkerCounts:
    """How often each variant shows each marker that is frequent in any."""

    def __init__(self, shown: list[list[Hashes]], frequent: list[Hashes]) -> None:
        self._markers = distinct(joined(frequent))
        self.tests = 0  # Every marker that a variant shows twice could have been its signature.
        columns = []
        for sets in shown:
            markers, counts = np.unique(joined(sets), return_counts=True)
            self.tests += int((counts > 1).sum())
            wanted = among(markers, self._markers)
            rows = np.searchsorted(self._markers, markers[wanted])
            columns.append(csc_array((counts[wanted], rows, np.array([0, len(rows)])), shape=(len(self._markers), 1)))
        self._counts = hstack(columns).tocsr()

    def counts(self, markers: Hashes) -> Ints:
        """By marker and variant."""
        return np.asarray(self._counts[np.searchsorted(self._markers, markers)].toarray(), np.int64)
