"""Conversations and their content, in the shapes that chat tools write."""

from collections.abc import Iterator, Mapping
from typing import Any

from arena.errors import InvalidInput
from arena.imports.tools import tool
from arena.imports.tools.tool import Battle, Fields, Item, Note, Skipped
from arena.records import Conversation, Message

_ROLES = {"human": "user", "gpt": "assistant"}
_TEXT_KEYS = ("answer", "text", "content")
_HIDDEN_PARTS = ("reasoning", "thinking")


def content(value: Any, what: str) -> str | None:
    """Text, an object that holds it, or a list of parts. None if there is no content at all."""
    if isinstance(value, list):
        parts = [content(part, what) for part in value if tool.at(part, "type") not in _HIDDEN_PARTS]
        texts = [part for part in parts if part is not None]
        return "\n\n".join(texts) if texts else None
    if not isinstance(value, Mapping):
        return tool.text(value, what)
    for key in _TEXT_KEYS:
        if value.get(key) is not None:
            return content(value[key], what)
    if value.get("type") not in (None, "text"):
        raise Skipped(f"{what} holds an image, or another part that is not text.")
    if value.keys().isdisjoint(_TEXT_KEYS):
        raise InvalidInput(f"{what} must be text, or an object with 'text' or 'answer'.")
    return None


def is_chat(value: Any) -> bool:
    return tool.first(tool.at(value, 0), "role", "from") is not None


def conversation(value: Any, what: str) -> Conversation:
    messages = []
    for item in tool.items(value, what):
        role = tool.name(tool.first(item, "role", "from"), f"a role in {what}")
        if role is None or item.keys().isdisjoint(("content", "value")):
            raise InvalidInput(f'{what} must be a list such as [{{"role": "user", "content": "Hello"}}].')
        said = content(item.get("content", item.get("value")), what)
        if said is None:
            raise Skipped(f"a message in {what} has no text.")
        messages.append(Message(_ROLES.get(role.lower(), role.lower()), said))
    return tuple(messages)


def asked(*turns: str | None) -> Conversation:
    return tuple(Message("user", turn) for turn in turns if turn and turn.strip())


def prompt(value: Any, what: str) -> Conversation:
    """Plain text, or a conversation."""
    return conversation(value, what) if is_chat(tool.decoded(value)) else asked(content(value, what))


def battle(a: Conversation, b: Conversation, variants: tuple[Any, Any], winner: Any, **details: Any) -> Iterator[Item]:
    """The answers are the last replies. The prompt is what both sides have in common before them."""
    if not (a and b and a[-1].role == b[-1].role == "assistant"):
        raise Skipped("one side has no answer.")
    of_a, of_b = ([turn.content.strip() for turn in side if turn.role == "user"] for side in (a, b))
    if of_a != of_b:
        raise Skipped("the two sides were asked different things.")
    in_b = set(b[:-1])
    shared = tuple(turn for turn in a[:-1] if turn.role == "user" or turn in in_b)
    if not shared:
        raise InvalidInput("there is no prompt.")
    if len(shared) < max(len(a), len(b)) - 1:
        yield Note("the sides differ before their last replies. Only those replies are stored as outputs.")
    yield Battle(shared, variants, (a[-1].content, b[-1].content), winner, details)


def instruction(record: Fields) -> Conversation:
    """Alpaca's data gives the task and its material apart."""
    parts = (tool.text(record.get(key), key) for key in ("instruction", "input"))
    return asked("\n\n".join(part for part in parts if part))
