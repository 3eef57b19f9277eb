"""Conversations and their content, in the shapes that chat tools write."""

from collections.abc import Iterator, Mapping
from typing import Any

from arena.errors import InvalidInput
from arena.imports.tools import tool
from arena.imports.tools.tool import Battle, Fields, Item, Skipped
from arena.imports.validation import transcripts
from arena.imports.validation.runs import first_turn
from arena.records import SYSTEM_ROLES, Conversation, Message, Step, Steps, as_messages, is_plain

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


def uses_tools(items: Any) -> bool:
    """Whether any of these messages, or of their parts, is a tool call or its result."""
    return isinstance(items, list) and any(
        tool.first(item, "tool_calls", "function_call")
        or str(tool.at(item, "type")).endswith(transcripts.TOOL_USE)
        or uses_tools(tool.at(item, "content"))
        for item in items
    )


def conversation(value: Any, what: str) -> Conversation:
    return as_messages(turns(value, what))


def turns(value: Any, what: str) -> Steps:
    if uses_tools(items := tool.items(value, what)):
        try:
            return transcripts.steps_in(items)
        except transcripts.NotText:
            raise Skipped(f"{what} holds an image, or another part that is not text.") from None
        except InvalidInput as error:
            raise InvalidInput(f"{what} {error}.") from None
    messages = []
    for item in items:
        role = tool.name(tool.first(item, "role", "from"), f"a role in {what}")
        if role is None or item.keys().isdisjoint(("content", "value")):
            raise InvalidInput(f'{what} must be a list such as [{{"role": "user", "content": "Hello"}}].')
        said = content(item.get("content", item.get("value")), what)
        if said is None:
            raise Skipped(f"a message in {what} has no text.")
        messages.append(Step(_ROLES.get(role.lower(), role.lower()), said))
    return tuple(messages)


def asked(*turns: str | None) -> Conversation:
    return tuple(Message("user", turn) for turn in turns if turn and turn.strip())


def prompt(value: Any, what: str) -> Conversation:
    """Plain text, or a conversation."""
    return conversation(value, what) if is_chat(tool.decoded(value)) else asked(content(value, what))


def as_cell(conversation: Conversation) -> str | list[dict[str, str]] | None:
    if is_plain(conversation):
        return conversation[0].content
    return [{"role": message.role, "content": message.content} for message in conversation] or None


def answered(side: Steps) -> tuple[Steps, str]:
    """All before the last reply, and that reply. It is blank where the side ends in a tool call."""
    if not side or not (side[-1].role == "assistant" or side[-1].tool):
        raise Skipped("one side has no answer.")
    return (side, "") if side[-1].tool else (side[:-1], side[-1].content or "")


def system_prompt(side: Steps) -> str:
    return "\n\n".join(turn.content or "" for turn in side[: first_turn(side)] if turn.role in SYSTEM_ROLES)


def battle(a: Steps, b: Steps, variants: tuple[Any, Any], winner: Any, **details: Any) -> Iterator[Item]:
    """The answers are the last replies, and the prompt is what both sides share. Each keeps its own turns as steps."""
    (a, answer_a), (b, answer_b) = answered(a), answered(b)
    of_a, of_b = ([(turn.content or "").strip() for turn in side if turn.role == "user"] for side in (a, b))
    if of_a[:1] != of_b[:1]:
        raise Skipped("the two sides were asked different things.")
    in_b = set(b)
    if of_a == of_b:
        shared = tuple(turn for turn in a if turn.role == "user" or (turn in in_b and not turn.tool))
    else:
        shared = tuple(turn for turn in a[: first_turn(a)] if turn.role == "user" or turn in in_b)
    if not shared:
        raise InvalidInput("there is no prompt.")
    own_a, own_b = (side[first_turn(side) :] for side in (a, b))
    has_steps = of_a != of_b or any(turn.role != "user" and turn not in shared for turn in (*own_a, *own_b))
    systems = system_prompt(a), system_prompt(b)
    yield Battle(
        *(as_messages(shared), variants, (answer_a, answer_b), winner, details),
        steps=(own_a, own_b) if has_steps else ((), ()),
        system_prompts=systems if systems[0] != systems[1] else ("", ""),
    )


def instruction(record: Fields) -> Conversation:
    """Alpaca's data gives the task and its material apart."""
    parts = (tool.text(record.get(key), key) for key in ("instruction", "input"))
    return asked("\n\n".join(part for part in parts if part))
