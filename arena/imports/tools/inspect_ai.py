"""The samples of an Inspect log. A variant is the log's model, and a prompt is a sample's input."""

from collections.abc import Iterator, Mapping
from typing import Any

from arena.base.wording import quoted
from arena.errors import InvalidInput
from arena.imports.tools import chats, tool
from arena.imports.tools.tool import Answer, Fields, Skipped, Tool
from arena.imports.validation import cells
from arena.imports.validation.runs import first_turn
from arena.records import Conversation, Message, Steps, split_system

_CUT_OFF = ("max_tokens", "model_length")


def _read(record: Fields) -> Iterator[Answer]:
    if error := record["error"]:
        raise Skipped(f"the sample failed ({quoted(tool.at(error, 'message') or error)}).")
    prompt, messages = _prompt(record), [_as_openai(each) for each in tool.items(record["messages"], "messages")]
    run = chats.turns(messages, "messages")
    given = max((place for place, each in enumerate(messages, 1) if each.get("source") == "input"), default=0)
    own = chats.turns(messages[given:], "messages")
    steps, text = _answered(own[first_turn(own) :])
    try:
        epoch, seconds = cells.sample(record["epoch"]), cells.amounts(list)(record["working_time"])
    except InvalidInput as fault:
        raise InvalidInput(f"the epoch or the time {fault}.") from None
    targets = record["target"] if isinstance(record["target"], list) else [record["target"]]
    details = {
        "sample": max(epoch - 1, 0),
        "reference": "\n".join(tool.text(each, "target") or "" for each in targets) or None,
        "category": tool.at(record, "metadata", "category"),
        "system_prompt": None if split_system(prompt)[0] else chats.system_prompt(run) or None,
        "cut_off": bool(record["limit"]) or tool.at(record, "output", "choices", 0, "stop_reason") in _CUT_OFF or None,
        "latency_ms": seconds and 1000 * seconds,
    }
    prompt_id = f"{tool.identifier(record, 'task')}/{tool.identifier(record, 'id')}"
    yield Answer(text, record["model"], prompt, prompt_id, details, steps)


def _answered(steps: Steps) -> tuple[Steps, str]:
    """An agent may give its answer by calling `submit`."""
    if not steps:
        raise Skipped("the sample has no answer.")
    if steps[-1].tool == "submit" and not steps[-1].failed:
        return steps[:-1], steps[-1].content or ""
    return (steps[:-1], steps[-1].content or "") if steps[-1].role == "assistant" else (steps, "")


def _prompt(record: Fields) -> Conversation:
    given = record["input"]
    prompt = chats.prompt(list(map(_as_openai, given)) if isinstance(given, list) else given, "input")
    if not (prompt and record["choices"]):
        return prompt
    choices = (f"{chr(65 + place % 26)}) {each}" for place, each in enumerate(tool.items(record["choices"], "choices")))
    return (*prompt[:-1], Message(prompt[-1].role, "\n".join([prompt[-1].content, "", *choices])))


def _as_openai(message: Any) -> dict[str, Any]:
    if not isinstance(message, Mapping):
        raise InvalidInput("a message must be an object.")
    calls = [
        {"id": tool.at(call, "id"), "name": tool.at(call, "function"), "arguments": tool.at(call, "arguments")}
        for call in tool.items(message.get("tool_calls") or [], "tool_calls")
    ]
    failure = tool.at(message, "error", "message")
    return {**message, "tool_calls": calls, "content": failure or message.get("content")}


SAMPLES = Tool(
    "Inspect",
    _read,
    needs=(),
    takes=(
        *("task", "model", "id", "epoch", "input", "choices", "target", "messages", "output", "metadata"),
        *("working_time", "limit", "error"),
    ),
)
