"""Model servers, variants that are made from them, and runs of calls."""

from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from arena.arenas.structs import Changes
from arena.base.wording import counted

RunState = Literal["running", "done", "cancelled", "failed"]
Concurrency = Annotated[int, Meta(ge=1, le=64)]

# Finish reasons. Any other, such as a filter's or a tool call's, means that there is no answer.
WHOLE = {"stop", "eos", "eos_token", "stop_sequence", "end_turn"}
CUT_OFF = {"length", "model_length", "max_tokens", "max_output_tokens"}


class NewEndpoint(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    url: str  # Up to and including `/v1`.
    key_variable: str | None = None


class Endpoint(msgspec.Struct, frozen=True):
    id: int
    name: str
    url: str | None  # This and `key_variable` are for admins.
    key_variable: str | None


class EndpointTest(msgspec.Struct, frozen=True):
    works: bool
    detail: str
    models: list[str]


class Sampling(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """What is left out is left to the server."""

    temperature: Annotated[float, Meta(ge=0, le=10)] | None = None
    top_p: Annotated[float, Meta(gt=0, le=1)] | None = None
    max_tokens: Annotated[int, Meta(ge=1, le=10**7)] | None = None
    seed: Annotated[int, Meta(ge=0, lt=2**31)] | None = None
    extra: dict[str, Any] = {}  # Further fields of the request, such as `top_k`.


class Recipe(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    variant: str
    endpoint: str | None  # None once an admin has removed it.
    model: str
    system_prompt: str = ""
    sampling: Sampling = msgspec.field(default_factory=Sampling)
    live: bool = True  # It takes part in live battles while its variant is active.


class NewRecipe(Recipe, frozen=True, kw_only=True):
    endpoint: str
    series: str | None = None
    waiting: bool = False
    same_model: bool = False  # The variant exists, and its outputs and votes are this model's.


class RecipeChanges(Changes, frozen=True):
    """The rest never changes: a changed model is a new variant."""

    endpoint: str | UnsetType = UNSET
    live: bool | UnsetType = UNSET


class Completion(msgspec.Struct, frozen=True, kw_only=True):
    """A whole answer. Any reasoning stands before it, in a `<think>` block."""

    text: str
    cut_off: bool
    latency_ms: float
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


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
        if self.state == "done" and not self.calls:
            return "There was nothing to ask for."
        progress = f"{self.done:,} of {counted(self.calls, 'verdict' if self.judge else 'output')} stored"
        if self.failed:
            progress += f", {self.failed:,} {'abstained' if self.judge else 'failed'}"
        endings = {"running": "", "done": ".", "cancelled": ". Cancelled.", "failed": f". Stopped: {self.error}"}
        return progress + endings[self.state]


class GenerationStatus(msgspec.Struct, frozen=True):
    """Of a variant, over all its runs."""

    state: RunState  # Of the last run.
    failed: int  # Outputs that were asked for in vain, and are still missing.
    samples: int  # What a run must ask for to get those.


class Failure(msgspec.Struct, frozen=True):
    id: int
    prompt_id: str
    sample: int
    cause: str
