"""Model servers, and variants that are made from them."""

from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, UnsetType

from arena.model.arenas import Changes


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
