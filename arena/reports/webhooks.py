"""Post to a webhook. Signatures follow the Standard Webhooks specification."""

import asyncio
import base64
import hmac
import secrets
import time

import httpx2

from arena.base.addresses import direct_to_loopback, web_address
from arena.errors import InvalidInput, Unavailable

_TIMEOUT_SECONDS = 15
_SECRET_PREFIX = "whsec_"


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def host_of(url: str) -> str:
    if address := web_address(url):
        return address.host
    raise InvalidInput("A webhook needs an address such as https://example.org/hook.")


async def post(url: str, key: str, body: bytes, secret: str | None) -> None:
    """Redirects are not followed: only the address that an admin gave is contacted."""
    headers = {"Content-Type": "application/json"} | (_signature(key, body, secret) if secret else {})
    try:
        async with (
            asyncio.timeout(_TIMEOUT_SECONDS),
            httpx2.AsyncClient(timeout=None, mounts=direct_to_loopback(url)) as client,
            client.stream("POST", url, content=body, headers=headers) as response,
        ):
            status = response.status_code
    except (httpx2.HTTPError, TimeoutError) as error:
        # The error's own words may hold the address, which owners must not see.
        raise Unavailable(f"The webhook could not be reached ({type(error).__name__}).") from None
    if not 200 <= status < 300:
        raise Unavailable(f"The webhook answered with status {status}.")


def _signature(key: str, body: bytes, secret: str) -> dict[str, str]:
    now = str(int(time.time()))
    digest = hmac.digest(
        base64.b64decode(secret.removeprefix(_SECRET_PREFIX)), f"{key}.{now}.".encode() + body, "sha256"
    )
    return {"Webhook-Id": key, "Webhook-Timestamp": now, "Webhook-Signature": f"v1,{base64.b64encode(digest).decode()}"}
