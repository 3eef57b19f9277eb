"""Prompts and outputs as they arrive and leave, and the words a vote can be."""

from collections.abc import Callable
from typing import Literal, get_args

import msgspec

Winner = Literal["a", "b", "tie", "both_bad"]
A_WINS, B_WINS, TIE, BOTH_BAD = range(4)
DEFAULT_CRITERION = "overall"
Medium = Literal["text", "image"]  # All the outputs of an arena have the same.
# Columns and tables hold a winner as its position here, so the order is part of the stored format.
WINNERS: tuple[Winner, ...] = get_args(Winner)


class Message(msgspec.Struct, frozen=True):
    role: str
    content: str


Conversation = tuple[Message, ...]


def is_plain(conversation: Conversation) -> bool:
    return len(conversation) == 1 and conversation[0].role == "user"


def transcript(conversation: Conversation) -> str:
    if is_plain(conversation):
        return conversation[0].content
    return "\n\n".join(f"{message.role}: {message.content}" for message in conversation)


class ImageSource(msgspec.Struct, frozen=True):
    """An image that has not been read yet."""

    name: str  # For messages.
    claimed: str  # Its file's extension, or its media type.
    read: Callable[[], bytes]


class OutputRecord(msgspec.Struct, frozen=True, kw_only=True):
    row: int
    prompt_id: str | None
    conversation: Conversation | None
    variant: str
    output: str  # Empty for an image.
    image: ImageSource | None = None
    prompt_image: ImageSource | None = None
    sample: int = 0
    sealed: bool | None = None
    leaked: bool | None = None  # Its prompt was found in training text.
    category: str | None = None
    reference: str | None = None
    series: str | None = None
    cost: float | None = None
    latency_ms: float | None = None
    cut_off: bool | None = None
    later_turns: Conversation | None = None  # Between the prompt and the output.

    @property
    def medium(self) -> Medium:
        return "image" if self.image else "text"


class ShownMessage(Message, frozen=True):
    html: str
