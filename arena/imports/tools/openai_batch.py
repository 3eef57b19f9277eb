"""The input and output files of OpenAI's Batch API, for chat completions, completions and responses."""

from collections.abc import Iterator
from typing import Any

from arena.base.wording import quoted
from arena.endpoints.structs import CUT_OFF, WHOLE
from arena.errors import InvalidInput
from arena.imports.tools import chats, tool
from arena.imports.tools.tool import Answer, Fields, Item, Note, Question, Skipped, Tool
from arena.records import Message


def _requests(record: Fields) -> Iterator[Question]:
    body = tool.decoded(record["body"])
    prompt = chats.prompt(tool.first(body, "messages", "input", "prompt"), "body")
    if not prompt:
        raise InvalidInput("body has no messages, input or prompt.")
    if instructions := tool.text(tool.at(body, "instructions"), "instructions"):
        prompt = (Message("system", instructions), *prompt)
    yield Question(tool.identifier(record, "custom_id"), prompt)


def _responses(record: Fields) -> Iterator[Item]:
    response = tool.decoded(record["response"])
    body = tool.at(response, "body")
    error = tool.decoded(record.get("error")) or tool.at(body, "error")
    status = tool.at(response, "status_code")
    if error or not response or str(status or 200) != "200":
        cause = tool.first(error, "code", "type", "message") or error or status or "no response"
        raise Skipped(f"the request failed ({quoted(cause)}).")
    for reply, ending, items in _replies(body):
        calls = (
            tuple(step for step in chats.turns(items, "the response") if step.tool) if chats.uses_tools(items) else ()
        )
        finish = str(ending or "stop").lower()
        if (output := chats.content(reply, "the response")) is None and not calls:
            yield Note("a response holds no text, so it is left out.")
        elif finish not in WHOLE | CUT_OFF and not (calls and finish in ("tool_calls", "function_call")):
            yield Note(f"a response is not whole ({quoted(finish)}), so it is left out.")
        else:
            details = {"cut_off": finish in CUT_OFF or None}
            yield Answer(output or "", tool.at(body, "model"), (), tool.identifier(record, "custom_id"), details, calls)


def _replies(body: Any) -> list[tuple[Any, Any, Any]]:
    """Each with its finish reason, and the messages that it is from."""
    if (output := tool.at(body, "output")) is not None:
        messages = [item for item in tool.items(output, "output") if tool.at(item, "type") == "message"]
        return [
            ([message.get("content") for message in messages], tool.at(body, "incomplete_details", "reason"), output)
        ]
    choices = tool.items(tool.at(body, "choices"), "the response's choices")
    return [(_reply(choice), tool.at(choice, "finish_reason"), [tool.at(choice, "message")]) for choice in choices] or [
        (None, None, None)
    ]


def _reply(choice: Any) -> Any:
    message = tool.at(choice, "message")
    if message is None:
        return tool.at(choice, "text")
    return tool.at(message, "refusal") or tool.at(message, "content")


INPUT = Tool("OpenAI batch input", _requests, needs=("custom_id", "body"))
OUTPUT = Tool(
    "OpenAI batch output",
    _responses,
    needs=("custom_id", "response"),
    takes=("error",),
    unless=("prompt", "prompt_id", "messages"),
    questions=INPUT,
    local_ids=True,
)
