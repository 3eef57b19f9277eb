"""Outputs that say whose they are: by their variant's own name, or by a maker's or model's that no alias covers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from arena.audit.content.sample import LEVEL, Contrast, Sample, chart
from arena.audit.findings import Evidence, Finding, Severity, Subject
from arena.base.arrays import Ints
from arena.media.text.masking import Masker, introductions
from arena.media.text.shingles import one_line

_WARNING_SHARE = 0.02
_OTHERS_READ = 10  # For each of a variant's own outputs.
_TIMES_USUAL = 5


def name_leaks(sample: Sample, names: Mapping[str, Sequence[str]]) -> list[Finding]:
    masker = Masker([*sample.names, *(name for aliases in names.values() for name in aliases)])
    return [*_own_names(sample, names), *_unmasked_names(sample, masker)]


def _own_names(sample: Sample, names: Mapping[str, Sequence[str]]) -> Iterator[Finding]:
    """Against the others' outputs, because a variant may be called `base` or `command`."""
    for variant, rows in sample.answered.items():
        name = sample.names[variant]
        masker = Masker([name, *names.get(name, ())])
        if not (naming := _naming(sample, rows, masker)):
            continue
        others = _rivals(sample, variant)
        contrast = Contrast(len(naming), len(rows), len(_naming(sample, others, masker)), len(others))
        if contrast.share < _TIMES_USUAL * contrast.usual:
            continue
        if (p_value := contrast.p_value(len(sample.answered))) <= LEVEL:
            yield Finding(
                kind="identity_leak",
                sign="own_name",
                subject=Subject(variants=[name]),
                severity=_severity(contrast.times, contrast.among),
                summary=f"{name} names itself on {contrast}. The name is masked, but voters can see that it is.",
                evidence=Evidence(examples=sample.examples(naming, partial(_around_name, masker)), p_value=p_value),
                next_step="Take the name out of its system prompt or its outputs, and import them as a new variant.",
            )


def _naming(sample: Sample, rows: Ints, masker: Masker) -> list[int]:
    named = [row for row in rows.tolist() if masker.finds_name(sample.texts[row])]
    return [row for row in named if not masker.finds_name(sample.prompt_text(row))]


def _rivals(sample: Sample, variant: int) -> Ints:
    """Other families' outputs on the same prompts, thinned so that many variants do not mean quadratic work."""
    own = sample.answered[variant]
    apart = sample.family[sample.variant] != sample.family[variant]
    rows = np.flatnonzero(sample.first & apart & np.isin(sample.prompt, sample.prompt[own]))
    return np.random.default_rng(0).permutation(rows)[: _OTHERS_READ * len(own)]


def _unmasked_names(sample: Sample, masker: Masker) -> Iterator[Finding]:
    telling = _introductions(sample, masker)
    shares = {sample.names[variant]: len(telling[variant]) / len(rows) for variant, rows in sample.answered.items()}
    for variant, rows in sample.answered.items():
        if found := sorted(telling[variant]):
            name = sample.names[variant]
            yield Finding(
                kind="identity_leak",
                sign="unmasked_name",
                subject=Subject(variants=[name]),
                severity=_severity(len(found), len(rows)),
                summary=(
                    f"{name} introduces itself by a maker's or a model's name on {len(found):,} of {len(rows):,} "
                    "prompts. The name is masked there, but voters can see that it is."
                ),
                evidence=Evidence(
                    measure="Outputs that name their maker or model (%)",
                    chart=chart(shares, name),
                    examples=sample.examples(found, _from_introduction),
                ),
                next_step="Add the name in the examples to this variant's aliases, so that it is masked elsewhere too.",
            )


def _introductions(sample: Sample, masker: Masker) -> dict[int, set[int]]:
    """By variant, its outputs that give a name which at most half of the families give."""
    uses: dict[str, list[int]] = defaultdict(list)
    for row in np.flatnonzero(sample.first).tolist():
        text = sample.texts[row]
        for start, end, name, _ in introductions(text):
            if not (masker.finds_name(text[start:end]) or name.lower() in sample.prompt_text(row).lower()):
                uses[name.lower()].append(row)
    families = len(set(sample.family[sample.variant]))
    telling: dict[int, set[int]] = defaultdict(set)
    for rows in uses.values():
        if 2 * len(set(sample.family[sample.variant[rows]])) <= families:
            for row in rows:
                telling[sample.variant[row]].add(row)
    return telling


def _severity(count: int, among: int) -> Severity:
    return "warning" if count >= max(_WARNING_SHARE * among, 2) else "info"


def _from_introduction(text: str) -> str:
    start = next((found.start for found in introductions(text)), 0)
    return one_line(text[max(start - 40, 0) :])


def _around_name(masker: Masker, text: str) -> str:
    pairs = enumerate(zip(text, masker.mask(text), strict=False))
    start = next((place for place, (plain, masked) in pairs if plain != masked), 0)
    return one_line(text[max(start - 40, 0) :])
