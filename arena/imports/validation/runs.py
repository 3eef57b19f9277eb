"""Where a row's prompt ends and its output begins."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from arena.errors import InvalidInput
from arena.imports.validation import cells
from arena.records import SYSTEM_ROLES, Conversation, Message, Steps, as_messages, as_steps


class Run(NamedTuple):
    conversation: Conversation | None
    steps: Steps
    answer: str | None


def run_of(prompt: Conversation | None, messages: Steps | None, transcript: Steps | None, output: str | None) -> Run:
    """Messages that hold the reply too give their first turn as the prompt."""
    asked = messages or as_steps(prompt or ())
    if transcript:
        lead = transcript[: first_turn(transcript)]
        repeats_prompt = _said_by_user(transcript)[: len(_said_by_user(asked))] == _said_by_user(asked)
        if not (_said_by_user(lead) and repeats_prompt):
            system = tuple(step for step in lead if step.role in SYSTEM_ROLES)
            if lead and not asked:
                raise InvalidInput("transcript begins with a system message, so the row needs its prompt too.")
            asked = (*system, *asked, *(step for step in lead if step not in system))
            return _ended(asked, transcript[len(lead) :], output)
        if len(asked) > len(lead):
            lead = transcript[: _after_user_turn(transcript, len(_said_by_user(asked)))]
        own_system = () if lead[0].role in SYSTEM_ROLES else tuple(s for s in asked[:1] if s.role in SYSTEM_ROLES)
        return _ended((*own_system, *lead), transcript[len(lead) :], output)
    first_call = next((place for place, step in enumerate(asked) if step.tool), None)
    if not output and _said_by_user(asked[: first_turn(asked)]) and asked[-1].role in ("assistant", "tool"):
        cut = first_turn(asked)
    elif first_call is not None and output is not None and _said_by_user(asked[:first_call]):
        cut = _after_user_turn(asked, len(_said_by_user(asked[:first_call])))
    else:
        return Run(as_messages(asked) or None, (), output)
    return _ended(asked[:cut], asked[cut:], output)


def first_turn(turns: Steps) -> int:
    """How many come before the first reply or call."""
    return next((place for place, step in enumerate(turns) if step.role in ("assistant", "tool")), len(turns))


def _said_by_user(turns: Steps) -> list[str]:
    return [(step.content or "").strip() for step in turns if step.role == "user"]


def _after_user_turn(turns: Steps, number: int) -> int:
    return [place + 1 for place, step in enumerate(turns) if step.role == "user"][number - 1]


def _ended(asked: Steps, rest: Steps, output: str | None) -> Run:
    """A run that stops at a call, or at the user's turn, has a blank answer."""
    if rest and rest[-1].role == "assistant" and (not output or output.strip() == (rest[-1].content or "").strip()):
        rest, output = rest[:-1], output or rest[-1].content
    return Run(as_messages(asked) or None, rest, output or "")


def without_calls(cell: Any) -> Conversation | None:
    """The prompt that releases before transcripts made of messages with tool calls, if they took them."""
    with suppress(InvalidInput):
        items: list[Mapping[str, Any]] = list(cells.decoded(cell))
        if all(isinstance(item.get("content"), str) and isinstance(item.get("role"), str) for item in items):
            return tuple(Message(item["role"].strip().lower(), cells.storable(item["content"])) for item in items)
    return None
