"""Background runs of calls to an endpoint: a variant's outputs, or a judge's verdicts."""

from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from arena.model.wording import counted

RunState = Literal["running", "done", "cancelled", "failed"]
Concurrency = Annotated[int, Meta(ge=1, le=64)]


class GenerationOrder(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    samples: Annotated[int, Meta(ge=1, le=100)] = 1  # Outputs wanted on each prompt.
    concurrency: Concurrency = 8


class JudgingOrder(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    max_calls: Annotated[int, Meta(ge=2, le=10**6)] = 1000
    concurrency: Concurrency = 8


class JudgingPlan(msgspec.Struct, frozen=True):
    calls: int  # What a run would make now.
    beyond_cap: int
    cached: int

    def in_words(self) -> str:
        kept = f" {counted(self.cached, 'verdict')} from earlier runs will not be asked for." if self.cached else ""
        if not self.calls:
            return f"There is nothing to judge.{kept}"
        beyond = f" The cap leaves {self.beyond_cap:,} more for later." if self.beyond_cap else ""
        return f"A run makes {counted(self.calls, 'call')}: each pair in both orders.{beyond}{kept}"


class Run(msgspec.Struct, frozen=True):
    id: int
    variant: str | None
    judge: str | None
    state: RunState
    calls: int  # Planned. Retries are not counted.
    done: int
    failed: int
    error: str | None  # Why it stopped early.
    created_at: datetime
    finished_at: datetime | None

    @property
    def percent(self) -> int:
        return 100 * (self.done + self.failed) // self.calls if self.calls else 100

    def in_words(self) -> str:
        progress = f"{self.done:,} of {counted(self.calls, 'verdict' if self.judge else 'output')} stored"
        if self.failed:
            progress += f", {self.failed:,} {'abstained' if self.judge else 'failed'}"
        endings = {"running": "", "done": ".", "cancelled": ". Cancelled.", "failed": f". Stopped: {self.error}"}
        return progress + endings[self.state]


class Failure(msgspec.Struct, frozen=True):
    id: int
    prompt_id: str
    sample: int
    cause: str
