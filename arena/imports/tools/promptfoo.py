"""promptfoo's results. A variant is a provider with a prompt template, and a prompt is a test's variables."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from arena.base.wording import quoted
from arena.errors import InvalidInput
from arena.imports.tools import chats, tool
from arena.imports.tools.tool import Answer, Fields, Skipped, Tool
from arena.imports.validation import cells
from arena.records import Conversation

_MAX_LABEL = 60


def _read(record: Fields) -> Iterator[Answer]:
    # A failed assertion fills `error` too, so only a missing output means that the request failed.
    output = tool.at(record, "response", "output")
    if output is None:
        error = tool.at(record, "response", "error") or record.get("error") or "no output"
        raise Skipped(f"the request failed ({quoted(error)}).")
    details = {"cost": record.get("cost"), "latency_ms": record.get("latencyMs")}
    name = _variant(record)
    columns = record["columns"].get(name, [])
    variant = f"{name} #{columns.index(_column(record)) + 1}" if len(columns) > 1 else name
    if chats.uses_tools(messages := _as_messages(output)):
        steps, text = chats.answered(chats.turns(messages, "the output"))
        yield Answer(text, variant, _prompt(record), details=details | {"output": _as_text(output)}, steps=steps)
    else:
        yield Answer(_as_text(output), variant, _prompt(record), details=details)


def _as_messages(output: Any) -> list[Any]:
    """Where a model calls tools, the output is its message, the calls alone, or its content blocks."""
    if tool.at(output, "role"):
        return [output]
    parts = output if isinstance(output, list) else [output]
    return [{"role": "assistant", "tool_calls" if tool.at(parts, 0, "function", "name") else "content": parts}]


def _variant(record: Fields) -> str:
    provider = tool.name(tool.first(record["provider"], "label", "id") or record["provider"], "provider")
    if provider is None:
        raise InvalidInput("provider is empty.")
    label = tool.text(tool.first(record["prompt"], "label", "display"), "the prompt's label") or ""
    raw = tool.at(record, "prompt", "raw")
    # A template that was given no label is its own label. Viewers see a variant's name, and must not see a prompt.
    is_template = re.search(r"\{[{%]|\n", label.strip()) or (isinstance(raw, str) and raw and raw.strip() in label)
    short = " ".join(label.split())
    if len(short) > _MAX_LABEL:
        digest = hashlib.blake2b(label.encode(errors="replace"), digest_size=3).hexdigest()
        short, is_template = f"{short[: _MAX_LABEL - 8]}… {digest}", True
    if is_template:  # Migration 11 gave stored variants the same name.
        short = f"prompt {hashlib.md5(short.encode(errors='replace'), usedforsecurity=False).hexdigest()[:6]}"
    return f"{provider} / {short}" if short else provider


def _column(record: Fields) -> int:
    return cells.sample(record.get("promptIdx"))


def _survey(records: Iterable[Fields]) -> Fields:
    """The columns that go by each name. One provider may stand twice, with other settings."""
    columns: defaultdict[str, set[int]] = defaultdict(set)
    for record in records:
        with suppress(InvalidInput):  # It is reported with its row.
            columns[_variant(record)].add(_column(record))
    return {"columns": {name: sorted(numbers) for name, numbers in columns.items()}}


def _prompt(record: Fields) -> Conversation:
    variables = tool.at(record, "testCase", "vars") or record.get("vars")
    if not variables:
        return chats.prompt(tool.at(record, "prompt", "raw"), "prompt")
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
    # `promptId` is the template's, so it is held back.
    takes=("response", "error", "cost", "latencyMs", "promptId", "promptIdx"),
    survey=_survey,
)
