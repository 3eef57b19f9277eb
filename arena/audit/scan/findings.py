"""A scan's result as findings: one for each way in which something matched."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, get_args

from msgspec.structs import replace

from arena.audit.findings import Evidence, Example, Finding, Mark, Outcomes, Severity, Skipped, Subject
from arena.audit.scan.structs import MAX_HITS, Hit, Match, Scan
from arena.base.wording import counted, listed

_EXAMPLES = 10
_MATCHES = get_args(Match)  # The surest first.
_RETIRE = (
    "The standings now leave these prompts out. Retire them and write new ones. If a match is mistaken, "
    "count its prompt again under Remedies."
)


class _Sign(NamedTuple):
    severity: Severity
    how: str
    next_step: str


_SIGNS: dict[Match, _Sign] = {
    "verbatim": _Sign("critical", "word for word", _RETIRE),
    "reworded": _Sign("critical", "lightly reworded or in large part", _RETIRE),
    "paraphrase": _Sign(
        "warning",
        "in other words, as it seems",
        "Read the passages: a model judged them alike, and it can mistake one topic for one question. "
        "Retire the prompts that they really repeat, and the standings will leave those out.",
    ),
}


def findings_of(scans: Sequence[Scan]) -> Outcomes:
    """Of several corpora as one. The first scan is the newest, and says what could not be looked for."""
    if not scans:
        return [Skipped("contamination", "No training text has been scanned. Run `arena scan` where it lies.")]
    hits = [hit for scan in scans for hit in scan.hits]
    surest = {
        (hit.prompt_id or hit.file, hit.part): hit
        for hit in sorted(hits, key=lambda hit: (-_MATCHES.index(hit.match), hit.share))
    }
    unlisted = sum(scan.hit_count > max(MAX_HITS, len(scan.hits)) for scan in scans)
    scan = replace(
        scans[0],
        file_count=sum(scan.file_count for scan in scans),
        prompts=max(scan.prompts for scan in scans),
        hits=sorted(surest.values(), key=lambda hit: (_MATCHES.index(hit.match), -hit.share)),
        hit_count=len(surest) + unlisted,
    )
    outcomes: Outcomes = []
    if canaries := [hit for hit in scan.hits if hit.match == "canary"]:
        outcomes.append(_canary(scan, canaries))
    for match in _SIGNS:
        if hits := [hit for hit in scan.hits if hit.match == match]:
            outcomes.append(_copies(scan, match, hits))
    if scan.too_short_count:
        prompts = counted(scan.too_short_count, "sealed prompt")
        outcomes.append(Skipped("contamination", f"The scan left out {prompts}, as too short or all template."))
    return outcomes


def _canary(scan: Scan, hits: list[Hit]) -> Finding:
    places = listed([f"{hit.file} (line {hit.line:,})" for hit in hits], 3)
    return Finding(
        kind="contamination",
        sign="canary",
        subject=Subject(),
        severity="critical",
        summary=(
            f"The canary string that marks exports of sealed prompts is in {len(hits):,} of "
            f"{counted(scan.file_count, 'scanned file')}: {places}."
        ),
        evidence=Evidence(measure="Matches", chart=_by_file(hits)),
        next_step=(
            "An export has reached the training data. The log shows who exported what. Take it out of the corpus, "
            "and treat its prompts as open for any variant that was trained on it."
        ),
    )


def _copies(scan: Scan, match: Match, hits: list[Hit]) -> Finding:
    sign, prompts = _SIGNS[match], sorted({hit.prompt_id for hit in hits if hit.prompt_id is not None})
    parts = listed([counted(count, part) for part, count in sorted(Counter(hit.part for hit in hits).items())])
    cut_short = hits[-1] is scan.hits[-1] and scan.hit_count > len(scan.hits)
    return Finding(
        kind="contamination",
        sign=match,
        subject=Subject(prompts=prompts),
        severity=sign.severity,
        summary=(
            f"The training text holds {'at least ' if cut_short else ''}{parts} {sign.how}, which touches "
            f"{len(prompts):,} of the {counted(scan.prompts, 'sealed prompt')} looked for."
        ),
        evidence=Evidence(measure="Matches", chart=_by_file(hits), examples=list(map(_example, hits[:_EXAMPLES]))),
        next_step=sign.next_step,
    )


def _by_file(hits: list[Hit]) -> list[Mark]:
    return [Mark(file, count) for file, count in Counter(hit.file for hit in hits).most_common(_EXAMPLES)]


def _example(hit: Hit) -> Example:
    closeness = f"likeness {hit.share:.2f}" if hit.match == "paraphrase" else f"{hit.share:.0%} of its words"
    return Example(hit.prompt_id or "", f"{hit.file}, line {hit.line:,} ({hit.part}, {closeness}): {hit.excerpt}")
