"""Messages in OpenAI's chat and Responses layouts and in Anthropic's content blocks, as steps that all look alike."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from arena.base.wording import quoted
from arena.config import Limits
from arena.errors import InvalidInput
from arena.imports.validation import cells
from arena.records import Step, Steps

_MALFORMED = 'must be a list such as [{"role": "user", "content": "Hello"}]'
_HIDDEN = ("reasoning", "thinking", "redacted_thinking", "compaction", "mcp_list_tools", "additional_tools")
_RESULTS = ("tool_result", "_call_output")
_CALLS = ("tool_use", "_call")
TOOL_USE = _CALLS + _RESULTS
_IDS = ("call_id", "tool_call_id", "tool_use_id", "id")
_ARGUMENTS = ("arguments", "input", "action", "queries", "code", "operation")
_OUTCOMES = ("content", "output", "outputs", "results", "error")
_VENDOR_KEYS = re.compile(r"type|(tool_use|file|container)_id|encrypted_\w+|cache_control|page_age")
_VENDOR_ID = re.compile(r"\b(?:call|fc|ws|(?:srv|mcp)?toolu|tooluse|chatcmpl-tool)[_-][\w-]+")
_ERROR = re.compile(
    r"\s*(?:[\w.]{0,60}(?:error|exception)(?: executing [^:\n]{1,80})?:|traceback \(most)", re.IGNORECASE
)


class NotText(InvalidInput):
    pass


def read(limits: Limits, cell: Any) -> Steps | None:
    if cells.is_missing(cell) or (isinstance(cell, str) and not cell.strip()):
        return None
    steps = steps_in(cell)
    size = sum(len(f"{step.content or ''}{step.tool or ''}{step.arguments}".encode()) for step in steps)
    limits.check("max_text_bytes", size, "text")
    limits.check("max_transcript_steps", len(steps), "has a step count that")
    return steps or None


def steps_in(items: Any) -> Steps:
    """A call and its result are one step. Ids and reasoning are left out."""
    if not cells.is_list(items) or not all(isinstance(item, Mapping) for item in items):
        raise InvalidInput(_MALFORMED)
    reader = _Reader()
    for item in items:
        reader.add({str(key).strip().lower(): value for key, value in item.items()})
    return reader.finished()


class _Reader:
    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._open: dict[str | None, list[int]] = {}  # By their id, the places of the calls that await a result.
        self._ids: set[str | None] = set()

    def add(self, item: Mapping[str, Any]) -> None:
        role = (cells.name(item.get("role")) or "").lower()
        if _kind(item) in _HIDDEN or _kind(item).startswith("mcp_approval"):
            return
        if not role:
            if not self._add_tool_use(item):
                raise InvalidInput(_MALFORMED)
        elif role in ("tool", "function"):
            self._add_result(item)
        else:
            self._add_message(role, item)

    def finished(self) -> Steps:
        def without_ids(text: str) -> str:
            return _VENDOR_ID.sub(lambda found: "…" if found[0] in self._ids else found[0], text)

        if not any(self._ids):
            return tuple(self._steps)
        return tuple(
            replace(step, content=step.content and without_ids(step.content), arguments=without_ids(step.arguments))
            for step in self._steps
        )

    def _add_message(self, role: str, item: Mapping[str, Any]) -> None:
        content, listed = _first(item, "content", "refusal"), _first(item, "tool_calls", "function_call")
        calls = list(listed) if cells.is_list(listed) else [listed] if listed else []
        if (content is None and not calls) or not all(isinstance(call, Mapping) for call in calls):
            raise InvalidInput(_MALFORMED)
        texts, uses_tools, blocks = list[str](), bool(calls), content if cells.is_list(content) else [content]
        # An answer with citations is cut into blocks in mid-sentence.
        is_cut = any(isinstance(block, Mapping) and cells.is_list(block.get("citations")) for block in blocks)
        for block in blocks:
            if _kind(block).endswith(TOOL_USE):
                self._say(role, texts)
                uses_tools = self._add_tool_use(block)
            elif _kind(block) not in _HIDDEN:
                texts.append((texts.pop() if is_cut and texts else "") + _said(block))
        if uses_tools:
            self._say(role, texts)
        else:
            self._steps.append(Step(role, "\n\n".join(texts)))
        for call in calls:
            inner = _first(call, "function", "custom")
            self._add_call({**call, **inner} if isinstance(inner, Mapping) else call)

    def _say(self, role: str, texts: list[str]) -> None:
        if (said := "\n\n".join(texts)).strip():
            self._steps.append(Step(role, said))
        texts.clear()

    def _add_tool_use(self, item: Mapping[str, Any]) -> bool:
        if _kind(item).endswith(_RESULTS):
            self._add_result(item)
        elif _kind(item).endswith(_CALLS):
            item = {**item} | {key: _without_vendor_keys(item[key]) for key in ("action", "results") if key in item}
            self._add_call(item)
            if _first(item, *_OUTCOMES) is not None or item.get("status") == "failed":  # The vendor ran the tool.
                self._add_result(item)
        return _kind(item).endswith(TOOL_USE)

    def _add_call(self, call: Mapping[str, Any]) -> None:
        kind = _kind(call)
        built_in = kind.removesuffix("_call") if kind.endswith("_call") and kind != "function_call" else None
        if not (name := cells.name(call.get("name")) or built_in):
            raise InvalidInput("has a tool call with no name")
        self._ids.update(cells.text(call.get(key)) for key in _IDS)
        self._open.setdefault(cells.text(_first(call, *_IDS)), []).append(len(self._steps))
        self._steps.append(Step("tool", None, name, _arguments(_first(call, *_ARGUMENTS))))

    def _add_result(self, item: Mapping[str, Any]) -> None:
        call_id, outcome = cells.text(_first(item, *_IDS)), _first(item, *_OUTCOMES)
        text = _result(outcome)
        failed = bool(cells.flag(item.get("is_error")) or item.get("error")) or _tells_of_failure(text)
        failed |= item.get("status") in ("failed", "error") or _kind(outcome).endswith("_error")
        waiting = self._open.get(call_id) or self._open.get(None)
        if call_id is None and not waiting:
            waiting = next(filter(None, self._open.values()), None)
        if waiting:
            place = waiting.pop(0)
            self._steps[place] = replace(self._steps[place], content=text, failed=failed)
        elif call_id and any(self._ids):
            raise InvalidInput(f"has a tool result for {quoted(call_id)}, and no call before it awaits one")
        else:  # The log has kept no calls.
            self._steps.append(Step("tool", text, cells.name(item.get("name")) or "tool", failed=failed))


def _kind(block: Any) -> str:
    return str(block.get("type") or "") if isinstance(block, Mapping) else ""


def _first(item: Mapping[str, Any], *keys: str) -> Any:
    return next((item[key] for key in keys if not cells.is_missing(item.get(key))), None)


def _said(block: Any) -> str:
    if not isinstance(block, Mapping):
        return cells.text(block) or ""
    if (text := _first(block, "text", "refusal")) is not None:
        return cells.text(text) or ""
    if _kind(block):
        raise NotText(f"has a part that is not text ({quoted(_kind(block))}). A prompt's image goes in prompt_image")
    raise InvalidInput(_MALFORMED)


def _arguments(given: Any) -> str:
    """One layout has them as JSON in a text, and another as an object. Text that is no JSON stays as it is."""
    if isinstance(given, str):
        with suppress(ValueError):
            return _as_json(json.loads(given))
        return given
    return "" if given is None else _as_json(given)


def _result(outcome: Any) -> str:
    if cells.is_list(outcome) and len(outcome) and all(map(_kind, outcome)):
        return "\n\n".join(map(_result, outcome))
    if not (kind := _kind(outcome)):
        return outcome if isinstance(outcome, str) else "" if outcome is None else _as_json(outcome)
    if kind.endswith(("image", "image_url", "screenshot")):
        return "[image]"
    if kind.endswith("text") and isinstance(outcome.get("text"), str):
        return str(outcome["text"])
    is_vendors = kind.endswith(("_result", "_error", "logs", "document"))
    return _as_json(_without_vendor_keys(outcome) if is_vendors else outcome)


def _without_vendor_keys(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: each for key, each in value.items() if not _VENDOR_KEYS.fullmatch(key)}
    return list(map(_without_vendor_keys, value)) if cells.is_list(value) else value


def _as_json(value: Any) -> str:
    def plain(other: Any) -> Any:
        return list(other) if cells.is_list(other) else float(other) if isinstance(other, Decimal) else str(other)

    return str(cells.storable(json.dumps(value, ensure_ascii=False, default=plain)))


def _tells_of_failure(result: str) -> bool:
    """OpenAI's layouts have no flag for it."""
    if result.lstrip().startswith("{"):
        with suppress(ValueError):
            told = json.loads(result)
            has_error = bool(told.get("error") or told.get("isError"))
            return has_error or told.get("success") is False or told.get("status") == "error"
    return bool(_ERROR.match(result))


def written(steps: Steps, answer: str) -> list[dict[str, Any]]:
    """In OpenAI's chat layout, with `is_error` on a result that failed."""
    messages: list[dict[str, Any]] = []
    for number, step in enumerate(steps, start=1):
        if not step.tool:
            messages.append({"role": step.role, "content": step.content})
            continue
        call = {
            "id": f"step-{number}",
            "type": "function",
            "function": {"name": step.tool, "arguments": step.arguments},
        }
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        if step.content is not None:
            flag = {"is_error": True} if step.failed else {}
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": step.content, **flag})
    return [*messages, {"role": "assistant", "content": answer}]
