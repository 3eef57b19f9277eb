"""The part of an output that voters see, and fingerprints for telling texts apart."""

import hashlib
import re
from typing import NamedTuple

from arena.records import Conversation

_TAGS = "think|thinking|reasoning"
# Some chat templates put the opening tag into the prompt, so the output holds only the closing one.
_LONE_CLOSING = re.compile(r"^[ \t]*</think>[ \t]*\r?$", re.IGNORECASE | re.MULTILINE)
_OPENING = re.compile(rf"\s*<({_TAGS})>", re.IGNORECASE)


class Answer(NamedTuple):
    text: str
    cut_off: bool = False


def answer_of(output: str) -> Answer:
    """An output without its leading reasoning. Reasoning that never ends leaves a blank, cut-off answer."""
    start = 0
    while opening := _OPENING.match(output, start):
        closing = re.compile(f"</{opening[1]}>", re.IGNORECASE).search(output, opening.end())
        if closing is None:
            return Answer("", cut_off=True)
        start = closing.end()
    if not start and (closing := _LONE_CLOSING.search(output)):
        before = output[: closing.start()].lower()
        start = 0 if "<think>" in before or "```" in before else closing.end()
    if not start:
        return Answer(output)
    answer = output[start:].lstrip()
    gap = output[start : len(output) - len(answer)]
    return Answer(gap.rpartition("\n")[2] + answer if answer and "\n" in gap else answer)  # It may be indented code.


def replies(later_turns: Conversation | None, output: str) -> str:
    """All that a voter read from one side: its answer, after any that it gave in earlier turns."""
    earlier = [message.content for message in later_turns or () if message.role == "assistant"]
    return "\n\n".join(answer_of(text).text for text in (*earlier, output))


def with_unix_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def fingerprint(text: str) -> bytes:
    """Equal for texts that differ only in line ends, which editors and spreadsheets change unasked."""
    return hashlib.blake2b(with_unix_line_ends(text).encode(), digest_size=16).digest()


def conversation_fingerprint(conversation: Conversation) -> bytes:
    turns = (f"{message.role}\0{message.content.strip()}" for message in conversation)
    return fingerprint("\0".join(turns))
