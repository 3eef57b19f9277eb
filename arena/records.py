"""Conversations, the steps of a transcript, and the words that a vote can be."""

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


class Step(msgspec.Struct, frozen=True, omit_defaults=True):
    """Of a transcript: a message, or a tool call with its result. Its JSON is part of the stored format."""

    role: str
    content: str | None  # None for a call that got no result.
    tool: str | None = None
    arguments: str = ""
    failed: bool = False


Conversation = tuple[Message, ...]
Steps = tuple[Step, ...]
SYSTEM_ROLES = ("system", "developer")


def as_steps(conversation: Conversation) -> Steps:
    return tuple(Step(message.role, message.content) for message in conversation)


def as_messages(steps: Steps) -> Conversation:
    """A call is written out with its result."""

    def text(step: Step) -> str:
        if not step.tool or (step.tool == "tool" and not step.arguments):
            return step.content or ""
        result = "no result" if step.content is None else step.content
        return f"{step.tool}({step.arguments}) {'failed' if step.failed else 'gave'}: {result}"

    return tuple(Message(step.role, text(step)) for step in steps)


def split_system(conversation: Conversation) -> tuple[str, Conversation]:
    """The system messages that it begins with, and the rest."""
    start = next((place for place, message in enumerate(conversation) if message.role not in SYSTEM_ROLES), 0)
    return "\n\n".join(message.content for message in conversation[:start]), conversation[start:]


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
