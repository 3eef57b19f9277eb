"""What an audit notices. Findings are stored, so a new field needs a default."""

from typing import Literal, get_args

import msgspec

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
KINDS: tuple[Kind, ...] = get_args(Kind)
ABOUT_OUTPUTS: tuple[Kind, ...] = ("clone", "low_diversity", "identity_leak")  # Their examples quote outputs.
Severity = Literal["info", "warning", "critical"]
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
