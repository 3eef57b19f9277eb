"""An arena and what it holds."""

from datetime import datetime
from typing import Any, Literal, get_args

import msgspec
from msgspec import UNSET, UnsetType

from arena.base.roles import Role
from arena.base.wording import counted, listed
from arena.media.text.support import Sentence
from arena.records import DEFAULT_CRITERION, Conversation, Steps

Status = Literal["active", "waiting", "retired"]
Target = Literal["arena", "import", "variant", "prompt", "judge", "snapshot"]
STATUSES: tuple[Status, ...] = get_args(Status)
MAX_REASONS, MAX_REASON_LENGTH = 5, 40  # Their keys are 5 to 9.


class Arena(msgspec.Struct, frozen=True):
    id: int
    name: str
    role: Role  # The caller's.
    guidelines: str
    reveal: bool
    live_standings: bool  # False shows voters only the last report.
    simulated: bool
    baseline: str | None
    voter_cap: float | None  # The largest share of the weight that one voter may have.
    reasons: list[str]  # A voter can give one with a tap.
    show_reference: bool  # To voters.


class Changes(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Fields that are left out stay as they are."""

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in msgspec.structs.asdict(self).items() if value is not UNSET}


class ArenaChanges(Changes, frozen=True):
    guidelines: str | UnsetType = UNSET
    reveal: bool | UnsetType = UNSET
    live_standings: bool | UnsetType = UNSET
    baseline: str | UnsetType | None = UNSET
    voter_cap: float | UnsetType | None = UNSET
    reasons: list[str] | UnsetType = UNSET
    show_reference: bool | UnsetType = UNSET


class Criterion(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    question: str = ""
    asked: bool = True  # Of voters. One that is not asked keeps its votes and its standings.


OVERALL = Criterion(DEFAULT_CRITERION, "Which output is better?")


class Variant(msgspec.Struct, frozen=True):
    id: int
    name: str
    status: Status
    series: str | None
    author: str | None
    aliases: list[str]
    former_names: list[str]
    factors: dict[str, str]  # The level of each.
    created_at: datetime
    outputs: int
    self_naming: int  # Outputs in which its name or an alias had to be masked.
    cut_off: int
    completion_tokens: int | None  # In all, of the outputs that were generated here.
    prompt_tokens: int | None


class VariantChanges(Changes, frozen=True):
    name: str | UnsetType = UNSET
    status: Status | UnsetType = UNSET
    series: str | UnsetType | None = UNSET
    author: str | UnsetType | None = UNSET
    aliases: list[str] | UnsetType = UNSET
    former_names: list[str] | UnsetType = UNSET
    factors: dict[str, str] | UnsetType = UNSET


class Prompt(msgspec.Struct, frozen=True):
    id: int
    prompt_id: str
    messages: Conversation | None  # None while only votes have mentioned it.
    category: str | None
    reference: str | None
    sealed: bool
    outputs: int
    live: bool  # Typed by a voter, and not yet promoted by sealing or opening it.
    retired: bool  # No longer dealt. Its votes still count.
    image: str | None  # Its address in the API,
    audio: str | None  # or that of its recording.
    revision_of: str | None  # For an earlier text, which is no longer dealt, the `prompt_id` of the present one.
    revised_at: datetime | None  # When another text took its place.
    other_texts: list[int]  # The ids of the prompt's other texts, the latest first.


class NewText(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One of the two."""

    prompt: str | None = None
    messages: Conversation | None = None


class PromptChanges(Changes, frozen=True):
    sealed: bool | UnsetType = UNSET
    retired: bool | UnsetType = UNSET
    category: str | UnsetType | None = UNSET
    reference: str | UnsetType | None = UNSET


class ShownOutput(msgspec.Struct, frozen=True):
    """An output as a voter sees it: no reasoning and no names."""

    output: str
    html: str
    cut_off: bool
    image: str | None  # The address of its file in the API. The texts are then empty.
    audio: str | None  # The same, for a recording.
    medium: str
    steps: Steps  # Of a transcript, before the final answer that is `output`.
    contexts: list[str]  # Retrieved passages. In a pair, those that both sides share are the pair's.
    support: list[Sentence]  # Empty without passages.


class NamedOutput(ShownOutput, frozen=True):
    variant: str
    sample: int


class SideBySide(msgspec.Struct, frozen=True):
    prompt: Prompt
    outputs: list[NamedOutput]  # By sample, and the candidate's first.


class Snapshot(msgspec.Struct, frozen=True):
    id: int
    name: str
    taken_at: datetime
    version: str  # Of Arena.
    purged_at: datetime | None  # When a purge last took something that it held.


class Purge(msgspec.Struct, frozen=True):
    """What a purge deleted, or would delete."""

    target: Target
    name: str  # To be repeated as the confirmation.
    outputs: int
    votes: int
    cast_votes: int  # Of `votes`, those cast here, which no file can bring back.
    verdicts: int  # A judge's, results included.
    prompts: int
    references: int
    categories: int  # Prompts that lose theirs.
    scores: int
    reports: int
    variants: list[str]
    judges: list[str]
    files: list[str]  # Of an import, as are the next two.
    restored_votes: int  # Which it had corrected, and which are as before again.
    kept_outputs: int  # Which stay, since members have voted on them.
    snapshots: list[str]  # Those that keep what a rollback deletes, or that lose what a purge deletes.

    def in_words(self) -> str:
        amounts = {"output": self.outputs, "vote": self.votes, "judgment": self.verdicts, "prompt": self.prompts}
        amounts |= {"reference": self.references, "benchmark score": self.scores, "report": self.reports}
        parts = [counted(amount, noun) for noun, amount in amounts.items() if amount]
        if self.categories:
            parts.append(f"the category of {counted(self.categories, 'prompt')}")
        for noun, names in (("variant", self.variants), ("judge", self.judges)):
            if names:
                parts.append(f"the {noun}{'s' if len(names) > 1 else ''} {listed(names)}")
        if self.target == "snapshot":
            parts.append(f"the snapshot {self.name}")
        return listed(parts, len(parts)) or "no records"


class LogEntry(msgspec.Struct, frozen=True):
    id: int
    at: datetime
    actor: str
    action: str
    subject: str


class Member(msgspec.Struct, frozen=True):
    id: int  # The user's.
    email: str
    role: Role


class SeriesRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    keep_active: int | None
