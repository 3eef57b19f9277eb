"""Chatbot Arena's battles: two whole conversations, or a prompt and two responses.

Their ids belong to a battle and not to its prompt, so prompts match by their text.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from arena.errors import InvalidInput
from arena.imports.tools import chats, tool
from arena.imports.tools.tool import FIRST_WINS, SECOND_WINS, Fields, Item, Note, Skipped, Tool
from arena.imports.validation import cells
from arena.records import Conversation, Message, Steps, as_steps

_ONE_HOT = {"winner_model_a": FIRST_WINS, "winner_model_b": SECOND_WINS, "winner_tie": "tie"}


def _conversations(record: Fields) -> Iterator[Item]:
    a, b = (_up_to_turn(record, side) for side in ("conversation_a", "conversation_b"))
    return _battle(record, a, b)


def _responses(record: Fields) -> Iterator[Item]:
    prompt, *replies = (tool.decoded(record[key]) for key in ("prompt", "response_a", "response_b"))
    if not _is_turns(prompt) and all(map(_is_turns, replies)):
        yield Note("the responses look like lists of turns and the prompt does not, so all are kept as they stand.")
    yield from _battle(record, *(as_steps(_exchange(record, side)) for side in ("response_a", "response_b")))


def _battle(record: Fields, a: Steps, b: Steps) -> Iterator[Item]:
    variants = tool.first(record, "variant_a", "model_a"), tool.first(record, "variant_b", "model_b")
    time = tool.first(record, "tstamp", "timestamp")
    return chats.battle(a, b, variants, _winner(record), voter=record.get("judge"), time=time)


def _up_to_turn(record: Fields, side: str) -> Steps:
    """MT-Bench's human judgments hold both turns, whichever of them was voted on."""
    messages = chats.turns(record[side], side)
    roles = [*(message.role for message in messages), "user"]
    ends = [end for end in range(1, len(roles)) if roles[end - 1] == "assistant" and roles[end] != "tool"]
    try:
        turn = cells.sample(record.get("turn"))
    except InvalidInput as error:
        raise InvalidInput(f"turn {error}.") from None
    return messages[: ends[turn - 1]] if 0 < turn <= len(ends) else messages


def _exchange(record: Fields, side: str) -> Conversation:
    turns = tool.decoded(record["prompt"])
    # The prompt decides, because a plain answer may well look like a list.
    if not _is_turns(turns):
        return (*chats.prompt(record["prompt"], "prompt"), _reply(record[side], side))
    replies = _replies(record[side], side)
    if len(turns) != len(replies):
        raise InvalidInput(f"prompt and {side} differ in their number of turns.")
    return tuple(
        message
        for turn, reply in zip(turns, replies, strict=True)
        for message in (*chats.asked(chats.content(turn, "prompt")), _reply(reply, side))
    )


def _is_turns(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(turn, str) for turn in value)


def _replies(cell: Any, side: str) -> list[Any]:
    if cell in (None, ""):
        raise Skipped("one side has no answer.")
    is_plain = isinstance(cell, str) and not cell.lstrip().startswith("[")
    return [cell] if is_plain else tool.items(cell, side)


def _reply(value: Any, side: str) -> Message:
    if (text := chats.content(value, side)) is None:
        raise Skipped("one side has no answer.")
    return Message("assistant", text)


def _winner(record: Fields) -> Any:
    if "winner" in record:
        return record["winner"]
    with suppress(InvalidInput):
        marked = [winner for header, winner in _ONE_HOT.items() if _is_set(record.get(header))]
        if len(marked) == 1:
            return marked[0]
    raise InvalidInput("exactly one of winner_model_a, winner_model_b and winner_tie must be 1, and the others 0.")


def _is_set(cell: Any) -> bool:
    with suppress(InvalidInput):  # A spreadsheet may write 1 as 1,00 or 1.0E+00.
        if (number := cells.sample(cell)) <= 1:
            return number == 1
    return bool(cells.flag(cell))


_WINNER = "winner|winner_model_a"
_DETAILS = ("model_a", "model_b", "variant_a", "variant_b", "judge", "tstamp", "timestamp", "turn", *_ONE_HOT)
_OWN_SAMPLES = ("sample_a", "sample_b")  # Such votes point at outputs that are stored already.

CONVERSATIONS = Tool(
    "Chatbot Arena conversations", _conversations, ("conversation_a", "conversation_b", _WINNER), _DETAILS, _OWN_SAMPLES
)
RESPONSES = Tool(
    "Chatbot Arena responses", _responses, ("prompt", "response_a", "response_b", _WINNER), _DETAILS, _OWN_SAMPLES
)
