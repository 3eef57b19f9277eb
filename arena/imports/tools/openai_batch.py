"""The input and output files of OpenAI's Batch API, for chat completions, completions and responses."""

from collections.abc import Iterator
from typing import Any

from arena.base.wording import quoted
from arena.errors import InvalidInput
from arena.imports.tools import chats, values
from arena.imports.tools.tool import Answer, Fields, Item, Note, Question, Skipped, Tool
from arena.records import Message


def _requests(record: Fields) -> Iterator[Question]:
    body = values.decoded(record["body"])
    prompt = chats.prompt(values.first(body, "messages", "input", "prompt"), "body")
    if not prompt:
        raise InvalidInput("body has no messages, input or prompt.")
    if instructions := values.text(values.at(body, "instructions"), "instructions"):
        prompt = (Message("system", instructions), *prompt)
    yield Question(values.identifier(record, "custom_id"), prompt)


def _responses(record: Fields) -> Iterator[Item]:
    response = values.decoded(record["response"])
    body = values.at(response, "body")
    error = values.decoded(record.get("error")) or values.at(body, "error")
    status = values.at(response, "status_code")
    if error or not response or str(status or 200) != "200":
        cause = values.first(error, "code", "type", "message") or error or status or "no response"
        raise Skipped(f"the request failed ({quoted(cause)}).")
    for reply in _replies(body):
        if (output := chats.content(reply, "the response")) is None:
            yield Note("a response holds no text, so it is left out.")
        else:
            yield Answer(output, values.at(body, "model"), prompt_id=values.identifier(record, "custom_id"))


def _replies(body: Any) -> list[Any]:
    if (output := values.at(body, "output")) is not None:
        messages = [item for item in values.items(output, "output") if values.at(item, "type") == "message"]
        return [[message.get("content") for message in messages]]
    choices = values.items(values.at(body, "choices"), "the response's choices")
    return [_reply(choice) for choice in choices] or [None]


def _reply(choice: Any) -> Any:
    message = values.at(choice, "message")
    if message is None:
        return values.at(choice, "text")
    return values.at(message, "refusal") or values.at(message, "content")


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
