"""Which addresses a request can be sent to, and by which way."""

import ipaddress
from contextlib import suppress

import httpx2
import idna


def web_address(url: str) -> httpx2.URL | None:
    with suppress(httpx2.InvalidURL, UnicodeError):
        parts = httpx2.URL(url)
        if parts.scheme in ("http", "https") and parts.host and 0 <= (parts.port or 0) < 2**16:
            return parts
    return None


def direct_to_loopback(url: str) -> dict[str, None]:
    """For a client's `mounts`. httpx2 would send even a request for this machine to `HTTP_PROXY`."""
    host = httpx2.URL(url).host
    try:
        address = ipaddress.ip_address(host)
        is_local = address.is_loopback or address.is_unspecified
    except ValueError:
        is_local = host.rstrip(".").rpartition(".")[2] == "localhost"
    return {f"all://[{host}]" if ":" in host else f"all://{host}": None} if is_local else {}


def with_ascii_domain(email: str) -> str:
    """As mail servers and DNS spell it. Raises a `UnicodeError` if the domain cannot be one."""
    name, _, domain = email.rpartition("@")
    return email if domain.isascii() else f"{name}@{idna.encode(domain, uts46=True).decode()}"


def spellings(email: str) -> list[str]:
    """Some browsers send `müller.de` as it is typed, and others as `xn--mller-kva.de`."""
    name, _, domain = email.rpartition("@")
    with suppress(UnicodeError):
        return [email, with_ascii_domain(email), f"{name}@{idna.decode(domain)}"]
    return [email]
