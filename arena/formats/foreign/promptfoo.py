"""promptfoo's results. A variant is a provider with a prompt template, and a prompt is a test's variables."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

from arena.errors import InvalidInput
from arena.formats.foreign import chats, values
from arena.formats.foreign.tool import Answer, Fields, Skipped, Tool
from arena.model.records import Conversation
from arena.model.wording import quoted

_LONGEST_LABEL = 60


def _read(record: Fields) -> Iterator[Answer]:
    # A failed assertion fills `error` too, so only a missing output means that the request failed.
    output = values.at(record, "response", "output")
    if output is None:
        error = values.at(record, "response", "error") or record.get("error") or "no output"
        raise Skipped(f"the request failed ({quoted(error)}).")
    details = {"cost": record.get("cost"), "latency_ms": record.get("latencyMs")}
    yield Answer(_as_text(output), _variant(record), _prompt(record), details=details)


def _variant(record: Fields) -> str:
    provider = values.name(values.first(record["provider"], "label", "id") or record["provider"], "provider")
    if provider is None:
        raise InvalidInput("provider is empty.")
    label = values.text(values.first(record["prompt"], "label", "display"), "the prompt's label") or ""
    template = " ".join(label.split())
    if len(template) > _LONGEST_LABEL:  # A template that was given no label is its own label.
        digest = hashlib.blake2b(label.encode(errors="replace"), digest_size=3).hexdigest()
        template = f"{template[: _LONGEST_LABEL - 8]}… {digest}"
    return f"{provider} / {template}" if template else provider


def _prompt(record: Fields) -> Conversation:
    variables = values.at(record, "testCase", "vars") or record.get("vars")
    if not variables:
        return chats.prompt(values.at(record, "prompt", "raw"), "prompt")
    if not isinstance(variables, Mapping):
        raise InvalidInput("vars must be an object.")
    if len(variables) == 1:
        return chats.asked(*map(_as_text, variables.values()))
    return chats.asked("\n\n".join(f"{name}: {_as_text(variables[name])}" for name in sorted(variables)))


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2, default=str)


RESULTS = Tool(
    "promptfoo",
    _read,
    needs=("provider", "prompt", "vars|testCase", "success"),
    unless=("output",),
    takes=("response", "error", "cost", "latencyMs", "promptId"),  # `promptId` is the template's, so it is held back.
)
