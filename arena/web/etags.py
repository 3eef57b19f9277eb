"""Let a script that polls skip an answer that it already has."""

import hashlib
from typing import TypeVar

import msgspec
from litestar import MediaType, Response

from arena.web.requests import Request

_Value = TypeVar("_Value")


def tagged(request: Request, body: _Value) -> Response[_Value]:
    """The tag is a hash of the body, so all servers agree on it and no cause of a change can be missed."""
    content = msgspec.json.encode(body)
    tag = f'"{hashlib.blake2b(content, digest_size=16).hexdigest()}"'
    # A proxy that compresses marks the tag as weak.
    known = {each.strip().removeprefix("W/") for each in request.headers.get("If-None-Match", "").split(",")}
    if known & {tag, "*"}:
        return Response(None, status_code=304, headers={"ETag": tag})  # type: ignore[arg-type]
    return Response(content, headers={"ETag": tag}, media_type=MediaType.JSON)  # type: ignore[arg-type]
