"""Let a script that polls skip an answer that it already has."""

import hashlib
from typing import TypeVar

import msgspec
from litestar import MediaType, Response

from arena.web.requests import Request

_Body = TypeVar("_Body")

_MAX_RECENT = 16
_recent: dict[int, tuple[object, bytes, str]] = {}


def tagged(request: Request, body: _Body) -> Response[_Body]:
    """The tag is a hash of the body, so all servers agree on it and no cause of a change can be missed."""
    content, tag = _encoded(body)
    # A proxy that compresses marks the tag as weak.
    known = {each.strip().removeprefix("W/") for each in request.headers.get("If-None-Match", "").split(",")}
    if known & {tag, "*"}:
        return Response(None, status_code=304, headers={"ETag": tag})  # type: ignore[arg-type]
    return Response(content, headers={"ETag": tag}, media_type=MediaType.JSON)  # type: ignore[arg-type]


def _encoded(body: object) -> tuple[bytes, str]:
    """A kept result is the same frozen object for every reader. Holding on to it keeps its id from being reused."""
    if id(body) not in _recent:
        if len(_recent) == _MAX_RECENT:
            del _recent[next(iter(_recent))]
        content = msgspec.json.encode(body)
        _recent[id(body)] = (body, content, f'"{hashlib.blake2b(content, digest_size=16).hexdigest()}"')
    return _recent[id(body)][1:]
