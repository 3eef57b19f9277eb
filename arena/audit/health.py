"""An arena's audit as people get it, and the remedies that an owner can take."""

from datetime import datetime

import msgspec

from arena.audit.findings import SEVERITIES, Finding, Severity, Skipped
from arena.base.wording import counted


class Reason(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    reason: str


class Dismissal(msgspec.Struct, frozen=True, kw_only=True):
    """It is stored, so a new field needs a default."""

    reason: str
    actor: str
    at: datetime
    severity: Severity  # This and `prompts` are the finding's, as they were then.
    prompts: list[str]

    def covers(self, finding: Finding) -> bool:
        """Not once the finding has grown worse, or has spread to other prompts."""
        is_worse = SEVERITIES.index(finding.severity) > SEVERITIES.index(self.severity)
        return not is_worse and set(finding.subject.prompts) <= set(self.prompts)


class KnownFinding(Finding, frozen=True, kw_only=True):
    id: int
    first_seen: datetime
    new: bool  # First seen in the last week.
    dismissal: Dismissal | None


class Audit(msgspec.Struct, frozen=True, kw_only=True):
    criterion: str
    made_at: datetime
    findings: list[KnownFinding]  # The worst first.
    dismissed: list[KnownFinding]
    skipped: list[Skipped]

    def in_words(self) -> str:
        pressing = [each for each in self.findings if each.severity != "info"]
        if not pressing:
            return "The checks that could run found nothing to worry about."
        new = sum(each.new for each in pressing)
        which = f", {new} of them new" if 0 < new < len(pressing) else ""
        return f"{counted(len(pressing), 'finding needs', 'findings need')} a look{which}."


class NewExclusion(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Of a voter's votes, or of those on a prompt."""

    voter: str | None = None
    prompt_id: str | None = None
    reason: str


class Exclusion(msgspec.Struct, frozen=True):
    id: int
    voter: str | None
    prompt_id: str | None
    reason: str
    actor: str
    at: datetime
    lifted_at: datetime | None
