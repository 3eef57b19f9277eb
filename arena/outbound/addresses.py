"""Which addresses a request can be sent to."""

from contextlib import suppress

import httpx


def web_address(url: str) -> httpx.URL | None:
    with suppress(httpx.InvalidURL, UnicodeError):
        parts = httpx.URL(url)
        if parts.scheme in ("http", "https") and parts.host and 0 <= (parts.port or 0) < 2**16:
            return parts
    return None
