"""Which addresses a request can be sent to, and by which way."""

import ipaddress
from contextlib import suppress

import httpx


def web_address(url: str) -> httpx.URL | None:
    with suppress(httpx.InvalidURL, UnicodeError):
        parts = httpx.URL(url)
        if parts.scheme in ("http", "https") and parts.host and 0 <= (parts.port or 0) < 2**16:
            return parts
    return None


def direct_to_loopback(url: str) -> dict[str, None]:
    """For a client's `mounts`. httpx would send even a request for this machine to `HTTP_PROXY`."""
    host = httpx.URL(url).host
    try:
        address = ipaddress.ip_address(host)
        is_local = address.is_loopback or address.is_unspecified
    except ValueError:
        is_local = host.rstrip(".").rpartition(".")[2] == "localhost"
    return {f"all://[{host}]" if ":" in host else f"all://{host}": None} if is_local else {}
