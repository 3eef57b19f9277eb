"""The audit's findings, for a report. It reaches voters and viewers, who may not see all that owners do."""

from datetime import datetime

from arena.model.health import KnownFinding
from arena.model.wording import counted

_MOST_TOLD = 8
_WITHHELD = {
    "identity_leak": "Some outputs may give their variant away.",
    "contamination": "Sealed material was found in training data.",
}


def about_findings(findings: list[KnownFinding], since: datetime) -> list[str]:
    pressing = [each for each in findings if each.severity != "info" and not each.dismissal]
    new = [each for each in pressing if each.first_seen > since]
    sentences = list(dict.fromkeys(f"New: {_fit_for_all(each)}" for each in new[:_MOST_TOLD]))
    if len(new) > _MOST_TOLD:
        sentences.append(f"{len(new) - _MOST_TOLD:,} more are new.")
    if older := len(pressing) - len(new):
        sentences.append(f"Still open from before: {counted(older, 'finding')}.")
    return [*sentences, "Owners have the evidence and the next steps under Health."] if sentences else []


def _fit_for_all(finding: KnownFinding) -> str:
    """It names no voter, no other arena and no file, and does not teach how to tell a variant."""
    if finding.subject.voters:
        return "One voter's votes need a look."
    if finding.sign.startswith("arena:"):
        return "A variant does not place here as it does in another arena."
    return _WITHHELD.get(finding.kind, finding.summary)
