"""Ask an OpenAI-compatible server for an answer, and accept nothing less than a whole one."""

import asyncio
import os
import random
import re
import ssl
import time
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, Self

import httpx2
import msgspec

from arena.base.addresses import direct_to_loopback, web_address
from arena.config import Settings, variable_of
from arena.endpoints.chat_stream import body_of, complaint_in, read_answer
from arena.endpoints.structs import Completion, NewEndpoint, Sampling
from arena.errors import CallFailed, InvalidInput

Messages = Sequence[Mapping[str, Any]]

OWN_FIELDS = ("model", "messages", "stream", "stream_options", "n")

_KEY_VARIABLE = re.compile(r"ARENA_KEY_[A-Z0-9_]{1,100}")
_MODERATED = re.compile(rb"moderation|flagged|content.(policy|filter|violat)|guardrail|prompt.injection", re.IGNORECASE)
_FIRST_WAIT_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 900
_LONGEST_CAUSE = 300
_SECONDS_TO_CONNECT = 10
_JSON = {"Content-Type": "application/json"}


def checked_endpoint(endpoint: NewEndpoint) -> NewEndpoint:
    """No message repeats what was given, which could be a key in the wrong box."""
    variable = (endpoint.key_variable or "").strip() or None
    if variable and not _KEY_VARIABLE.fullmatch(variable):
        raise InvalidInput("Give the name of an environment variable that begins with ARENA_KEY_, and not the key.")
    url = endpoint.url.strip().rstrip("/").removesuffix("/chat/completions")
    if (address := web_address(url)) is None:
        raise InvalidInput("An endpoint needs an address such as http://localhost:11434/v1.")
    if address.userinfo or "?" in url or "#" in url:
        raise InvalidInput("The address may hold no password and no query. Put a key into an ARENA_KEY_ variable.")
    return NewEndpoint(endpoint.name, url, variable)


class Chat:
    """One endpoint, for any number of calls at once. When it asks one of them to wait, all wait."""

    def __init__(self, client: httpx2.AsyncClient, key: str | None, settings: Settings) -> None:
        self._client, self._key, self._settings = client, key, settings
        self._quiet_until = 0.0

    @classmethod
    @asynccontextmanager
    async def at(cls, endpoint: NewEndpoint | None, settings: Settings) -> AsyncIterator[Self]:
        """Redirects are not followed, so the key and the prompts go only where an admin said."""
        if endpoint is None:
            raise CallFailed("Its endpoint has been removed.", fatal=True)
        key = _key_in(endpoint.key_variable)
        async with httpx2.AsyncClient(
            base_url=endpoint.url,
            headers={"Authorization": f"Bearer {key}"} if key else None,
            timeout=httpx2.Timeout(None, connect=_SECONDS_TO_CONNECT),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            verify=_certificates(),
            mounts=direct_to_loopback(endpoint.url),
        ) as client:
            yield cls(client, key, settings)

    async def models(self) -> list[str]:
        with self._explaining():
            async with asyncio.timeout(_SECONDS_TO_CONNECT), self._client.stream("GET", "models") as response:
                await self._check(response)
                listing = msgspec.json.decode(await body_of(response), type=_Listing)
        return [self._without_key(model.id) for model in listing.data or ()]

    async def complete(
        self, model: str, messages: Messages, sampling: Sampling, *, optional: Sequence[str] = ()
    ) -> Completion:
        """Raises `CallFailed` once there is no point in trying again. `optional` fields are left out if refused."""
        given = msgspec.to_builtins(sampling)
        request = given.pop("extra", {}) | given | {"model": model, "messages": messages, "stream": True}
        request["stream_options"] = {"include_usage": True}
        attempts = 0
        while True:
            while (wait := self._quiet_until - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            try:
                return await self._attempt(request)
            except CallFailed as failure:
                if _adapt(request, str(failure), ("stream_options", *optional)):
                    continue
                attempts += 1
                if not failure.passing or attempts >= self._settings.endpoint_attempts:
                    raise
            await asyncio.sleep(min(_FIRST_WAIT_SECONDS * 2 ** (attempts - 1), 60) * random.uniform(0.75, 1.25))

    async def _attempt(self, request: dict[str, Any]) -> Completion:
        began, body = time.perf_counter(), msgspec.json.encode(request)
        with self._explaining():
            async with (
                asyncio.timeout(self._settings.endpoint_timeout_seconds),
                self._client.stream("POST", "chat/completions", content=body, headers=_JSON) as response,
            ):
                await self._check(response)
                return await read_answer(response, self._settings, began)

    async def _check(self, response: httpx2.Response) -> None:
        status = response.status_code
        if response.is_success:
            return
        body = await body_of(response)
        if status == 403 and _MODERATED.search(body):
            raise CallFailed(f"The endpoint's moderation refused this input. {complaint_in(body)}".strip())
        if status in (401, 403):  # Their own words may quote a part of the key.
            raise CallFailed(f"The endpoint refused the key, or wants one (status {status}).", fatal=True)
        cause = f"The endpoint answered with status {status}. {complaint_in(body)}".strip()
        if (wait := _seconds_in(response.headers.get("Retry-After", ""))) > _LONGEST_WAIT_SECONDS:
            raise CallFailed(f"The endpoint asks for a wait of {wait / 60:,.0f} minutes. {cause}", fatal=True)
        self._quiet_until = max(self._quiet_until, time.monotonic() + wait)
        raise CallFailed(
            cause, passing=status in (408, 429) or status >= 500, fatal=status in (402, 404, 405) or status < 400
        )

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            cause = f"The endpoint did not finish in time ({variable_of('endpoint_timeout_seconds')})."
            raise CallFailed(cause, passing=True) from None
        except (httpx2.SSEError, msgspec.DecodeError, UnicodeError, RecursionError):
            raise CallFailed("The answer is not that of an OpenAI-compatible server.") from None
        except httpx2.HTTPError as error:
            raise CallFailed(f"The connection to the endpoint failed ({type(error).__name__}).", passing=True) from None
        except CallFailed as failure:
            cause = self._without_key(str(failure))[:_LONGEST_CAUSE]
            raise CallFailed(cause, passing=failure.passing, fatal=failure.fatal) from None

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


class _Model(msgspec.Struct):
    id: str


class _Listing(msgspec.Struct):
    data: list[_Model] | None


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _key_in(variable: str | None) -> str | None:
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip() if _KEY_VARIABLE.fullmatch(variable) else ""
    if not key:
        raise CallFailed(f"{variable} is not set. Set it wherever Arena's servers and workers run.", fatal=True)
    if not (key.isascii() and key.isprintable()):  # The HTTP library's own complaint would quote it.
        raise CallFailed(f"{variable} holds characters that no key has.", fatal=True)
    return key


def _adapt(request: dict[str, Any], cause: str, optional: Sequence[str]) -> bool:
    """Ollama reads only `max_tokens`, and some hosted models refuse it. False if the refusal is of nothing here."""
    if "max_completion_tokens" in cause and "max_tokens" in request:
        request["max_completion_tokens"] = request.pop("max_tokens")
        return True
    return any(field in cause and request.pop(field, None) is not None for field in optional)


def _seconds_in(retry_after: str) -> float:
    """It is a number of seconds, or a date."""
    if re.fullmatch(r"\d{1,12}(\.\d+)?", retry_after.strip()):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(retry_after)
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return 0
