"""Let a script that polls skip an answer that it already has."""

import hashlib
from typing import TypeVar

import msgspec
from litestar import Response

from arena.doors import Request

_Body = TypeVar("_Body")


def tagged(request: Request, body: _Body) -> Response[_Body]:
    """The tag is a hash of the body, so all servers agree on it and no cause of a change can be missed."""
    tag = f'"{hashlib.blake2b(msgspec.json.encode(body), digest_size=16).hexdigest()}"'
    # A proxy that compresses marks the tag as weak.
    known = {each.strip().removeprefix("W/") for each in request.headers.get("If-None-Match", "").split(",")}
    if known & {tag, "*"}:
        return Response(None, status_code=304, headers={"ETag": tag})  # type: ignore[arg-type]
    return Response(body, headers={"ETag": tag})
