"""Chosen and rejected answers, as preference tuning takes them: texts, or conversations that end in them."""

import re
from collections.abc import Iterator

from arena.imports.tools import chats, tool
from arena.imports.tools.tool import FIRST_WINS, Fields, Item, Skipped, Tool
from arena.records import Conversation, Message, Steps, as_steps

_PROMPT = ("prompt", "question", "conversations", "messages")
_SPEAKER = re.compile(r"(?:^|\n\n)(Human|Assistant): ?")


def _read(record: Fields) -> Iterator[Item]:
    chosen, rejected = (_conversation(record, side) for side in ("chosen", "rejected"))
    variants = (
        tool.first(record, "variant_a", "chosen_variant", "chosen_model"),
        tool.first(record, "variant_b", "rejected_variant", "rejected_model"),
    )
    return chats.battle(chosen, rejected, variants, FIRST_WINS)


def _conversation(record: Fields, side: str) -> Steps:
    if chats.is_chat(given := tool.decoded(record[side])) or chats.uses_tools(given):
        messages = chats.turns(record[side], side)
        return messages if any(message.role == "user" for message in messages) else as_steps(_prompt(record)) + messages
    if (text := chats.content(record[side], side)) is None:
        raise Skipped("one side has no answer.")
    prompt = _prompt(record)
    if not prompt and text.lstrip().startswith("Human:"):
        return as_steps(_transcript(text))
    return as_steps((*prompt, Message("assistant", text)))


def _prompt(record: Fields) -> Conversation:
    prompt = chats.prompt(tool.first(record, *_PROMPT), "prompt") or chats.instruction(record)
    system = tool.text(record.get("system"), "system")
    return (Message("system", system), *prompt) if system and prompt else prompt


def _transcript(text: str) -> Conversation:
    """HH-RLHF writes a whole conversation as one text."""
    _, *parts = _SPEAKER.split(text.lstrip())
    turns = zip(parts[::2], parts[1::2], strict=True)
    return tuple(Message("user" if speaker == "Human" else "assistant", said) for speaker, said in turns)


PAIRS = Tool(
    "chosen and rejected pairs",
    _read,
    needs=("chosen", "rejected"),
    takes=(
        *(*_PROMPT, "instruction", "input", "system"),
        *("variant_a", "variant_b", "chosen_variant", "rejected_variant", "chosen_model", "rejected_model"),
    ),
    unless=("winner", "variant"),
    unnamed_sides=("chosen", "rejected"),
)
