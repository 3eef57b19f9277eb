"""Read a chat completion, as the various servers write it."""

import json
import re
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any

import httpx2
import msgspec

from arena.config import MB, Limits
from arena.endpoints.structs import CUT_OFF, WHOLE, Completion
from arena.errors import CallFailed

MAX_EVENT_BYTES = 16 * MB
_BROKEN_OFF = {"error", "abort", "insufficient_system_resource"}  # Finish reasons that are worth a retry.

_Tokens = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class _Chunk(msgspec.Struct):
    """Mistral's content is a list of these, and its reasoning a list within one."""

    text: str | None = None
    thinking: "str | list[_Chunk] | None" = None


class _Part(msgspec.Struct):
    content: str | list[_Chunk] | None = None
    refusal: str | None = None
    reasoning: str | None = None  # vLLM and Ollama.
    reasoning_content: str | None = None  # llama.cpp.


class _Choice(msgspec.Struct):
    delta: _Part | None = None
    message: _Part | None = None  # From a server that does not stream.
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: _Tokens | None = None
    completion_tokens: _Tokens | None = None


class _Event(msgspec.Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None
    object: str | None = None


async def read_answer(response: httpx2.Response, limits: Limits, began: float) -> Completion:
    """An answer is whole only with a known good finish reason and no error, whatever the status was."""
    content, reasoning, size = [], [], 0
    endings, usage = set[str](), _Usage()
    async for data in _events(response):
        event = _decoded(data)
        if event.error or event.object == "error":
            raise CallFailed(f"The endpoint failed while it answered. {complaint_in(data)}", passing=True)
        usage = event.usage or usage
        for choice in (event.choices or [])[:1]:
            part = choice.delta or choice.message or _Part()
            if choice.finish_reason:
                endings.add(choice.finish_reason.lower())
            content.append(_text_of(part.content) or part.refusal or "")
            reasoning.append(part.reasoning or part.reasoning_content or _thinking_in(part.content))
            size += len((content[-1] + reasoning[-1]).encode(errors="replace"))
        if size > limits.max_text_bytes:
            raise CallFailed(f"The answer is over {limits.describe('max_text_bytes')}.")
    if not endings:
        raise CallFailed("The answer ended with no finish reason, so it may not be whole.", passing=True)
    if others := endings - WHOLE - CUT_OFF:
        cause = f"The endpoint gave no whole answer: its finish reason is {_storable(min(others))}."
        raise CallFailed(cause, passing=others <= _BROKEN_OFF)
    return Completion(
        text=_storable(_joined("".join(reasoning), "".join(content))),
        cut_off=bool(endings & CUT_OFF),
        latency_ms=round(1000 * (time.perf_counter() - began), 1),
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
    )


async def body_of(response: httpx2.Response) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_EVENT_BYTES:
            raise CallFailed("The answer is too large to be that of a model.")
    return bytes(body)


def complaint_in(body: str | bytes) -> str:
    """The message of a JSON error. A proxy's page of HTML says nothing that its status does not."""
    with suppress(ValueError, RecursionError):
        found = json.loads(body)
        while isinstance(found, dict) and (inner := found.get("error") or found.get("message") or found.get("detail")):
            found = inner
        return _storable(" ".join(str(found).split()))
    return ""


async def _events(response: httpx2.Response) -> AsyncIterator[str | bytes]:
    if response.headers.get("Content-Type", "").startswith("application/json"):
        yield await body_of(response)
        return
    async for event in httpx2.EventSource(response, MAX_EVENT_BYTES):
        if event.data.strip() not in ("", "[DONE]"):
            yield event.data


def _decoded(data: str | bytes) -> _Event:
    """By the standard library, which lets half a surrogate pair through: a token can end inside a character."""
    try:
        return msgspec.convert(json.loads(data), _Event)
    except json.JSONDecodeError:
        raise CallFailed("The answer broke off, or is not JSON.", passing=True) from None


def _text_of(content: str | list[_Chunk] | None) -> str:
    return content if isinstance(content, str) else "".join(chunk.text or "" for chunk in content or ())


def _thinking_in(content: str | list[_Chunk] | None) -> str:
    return "".join(_text_of(chunk.thinking) for chunk in content) if isinstance(content, list) else ""


def _joined(reasoning: str, content: str) -> str:
    if not reasoning.strip():
        return content
    # A closing tag within the reasoning would show the rest of it to voters.
    return f"<think>{re.sub('(?i)</think>', '</ think>', reasoning)}</think>\n{content}"


def _storable(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "\ufffd")
