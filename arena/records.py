"""Conversations, and the words that a vote can be."""

from typing import Literal, get_args

import msgspec

Winner = Literal["a", "b", "tie", "both_bad"]
A_WINS, B_WINS, TIE, BOTH_BAD = range(4)
DEFAULT_CRITERION = "overall"
# Columns and tables hold a winner as its position here, so the order is part of the stored format.
WINNERS: tuple[Winner, ...] = get_args(Winner)


class Message(msgspec.Struct, frozen=True):
    role: str
    content: str


Conversation = tuple[Message, ...]


def key_of_text(key: str, fingerprint: bytes) -> str:
    """The id of one text of a revised prompt. It is the same in every arena, and short enough to be a name."""
    return f"{key[:290]}@{fingerprint.hex()[:8]}"


def is_plain(conversation: Conversation) -> bool:
    return len(conversation) == 1 and conversation[0].role == "user"


def transcript(conversation: Conversation) -> str:
    if is_plain(conversation):
        return conversation[0].content
    return "\n\n".join(f"{message.role}: {message.content}" for message in conversation)


class ShownMessage(Message, frozen=True):
    html: str
