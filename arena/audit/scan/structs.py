"""What a scan of training text looks for, and what it found. A scan is posted and stored, so its size is bounded."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

MAX_HITS = 5000
MAX_LISTED = 1000  # Of file names and of prompts that were too short.
MAX_NAME_LENGTH = 300
MAX_EXCERPT_LENGTH = 160

Part = Literal["prompt", "reference", "canary"]
Match = Literal["canary", "verbatim", "reworded", "paraphrase"]

_NO_NUL = r"^[^\x00]*$"  # Postgres cannot store one.
_Name = Annotated[str, Meta(max_length=MAX_NAME_LENGTH, pattern=_NO_NUL)]
_PromptId = Annotated[str, Meta(max_length=1000, pattern=_NO_NUL)]
_Count = Annotated[int, Meta(ge=0, le=2**53)]


class _Record(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Secret(_Record, frozen=True, kw_only=True):
    prompt_id: str
    prompt: str
    reference: str | None = None


class Secrets(_Record, frozen=True, kw_only=True):
    """An arena's sealed prompts, and the string that marks their exports."""

    canary: str
    prompts: list[Secret]


class Hit(_Record, frozen=True, kw_only=True):
    """The closest match of one prompt or reference, or the first canary in one file."""

    prompt_id: _PromptId | None  # None for the canary.
    part: Part
    match: Match
    share: Annotated[float, Meta(ge=0, le=1)]  # Of its own words. For a paraphrase, the cosine of the embeddings.
    file: _Name
    line: _Count
    excerpt: Annotated[str, Meta(max_length=MAX_EXCERPT_LENGTH, pattern=_NO_NUL)]


class Scan(_Record, frozen=True, kw_only=True):
    """A list may be cut short. The count beside it never is."""

    files: Annotated[list[_Name], Meta(max_length=MAX_LISTED)]
    file_count: _Count
    bytes_read: _Count  # After unpacking.
    unreadable: _Count = 0  # Characters that could not be decoded.
    prompts: _Count  # Those that were looked for, by their text or their reference.
    too_short: Annotated[list[_PromptId], Meta(max_length=MAX_LISTED)] = []  # Their text was not looked for.
    too_short_count: _Count = 0
    embeddings: _Name | None = None  # The model, if paraphrases were looked for.
    hits: list[Hit]  # The surest first. Beyond `MAX_HITS`, only those of prompts, and with no excerpt.
    hit_count: _Count
