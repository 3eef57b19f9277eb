"""What an audit notices, and what an owner does about it. Findings are stored, so a new field needs a default."""

from datetime import datetime
from typing import Literal, get_args

import msgspec

from arena.base.wording import counted

Kind = Literal[
    "style_reliance",
    "overfit",
    "benchmark_gap",
    "proxy_gap",
    "many_tries",
    "contamination",
    "clone",
    "low_diversity",
    "identity_leak",
    "stale_prompts",
    "side_bias",
    "careless_voter",
    "favouritism",
    "fragile_lead",
]
Severity = Literal["info", "warning", "critical"]
KINDS: tuple[Kind, ...] = get_args(Kind)
ABOUT_OUTPUTS: tuple[Kind, ...] = ("clone", "low_diversity", "identity_leak")  # Their examples quote outputs.
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


class Subject(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    variants: list[str] = []
    voters: list[str] = []
    prompts: list[str] = []  # By `prompt_id`.
    categories: list[str] = []


class Mark(msgspec.Struct, frozen=True):
    """One row of a chart: a dot, and a bar where there is an interval."""

    label: str
    value: float
    low: float | None = None
    high: float | None = None
    stressed: bool = False


class Example(msgspec.Struct, frozen=True):
    """`text` is a short excerpt, or a remark on the prompt."""

    prompt_id: str
    text: str


class Evidence(msgspec.Struct, frozen=True, kw_only=True):
    measure: str = ""  # What the chart's axis shows, with its unit.
    chart: list[Mark] = []
    expected: float | None = None  # Where the marks would stand if nothing were wrong.
    examples: list[Example] = []
    p_value: float | None = None  # After allowing for the number of tests.


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    kind: Kind
    sign: str = ""  # Which of its kind's signs this is, such as "too_fast".
    subject: Subject
    severity: Severity
    summary: str  # It quotes no prompt and no output, since reports carry it.
    evidence: Evidence
    next_step: str


class Skipped(msgspec.Struct, frozen=True):
    """A check that could not run, and what it lacks."""

    kind: Kind
    reason: str


Outcomes = list[Finding | Skipped]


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


class Drop(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    prompt_ids: list[str]
    reason: str


class Exclusion(msgspec.Struct, frozen=True):
    id: int
    voter: str | None
    prompt_id: str | None
    reason: str
    actor: str
    at: datetime
    lifted_at: datetime | None
