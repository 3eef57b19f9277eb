"""Post to a webhook. Signatures follow the Standard Webhooks specification."""

import asyncio
import base64
import hmac
import html
import re
import secrets
import time
from itertools import accumulate
from typing import Any

import httpx2

from arena.base.addresses import direct_to_loopback, web_address
from arena.errors import InvalidInput, Unavailable
from arena.reports.structs import WebhookKind

KINDS: dict[WebhookKind, str] = {
    "slack": "Slack",
    "teams": "Microsoft Teams",
    "google_chat": "Google Chat",
    "discord": "Discord",
    "json": "Signed JSON",
}

# Teams accepts any body and then shows nothing, so a wrong choice would never come to light.
_CHAT_HOSTS: dict[WebhookKind, str] = {
    "slack": r"hooks\.slack\.com",
    "teams": r".*\.(logic\.azure|api\.powerplatform|webhook\.office)\.com",
    "google_chat": r"chat\.googleapis\.com",
    "discord": r"(.*\.)?discord(app)?\.com",
}
_MAX_CHAT_CHARACTERS = 3500  # Slack splits a message at 4,000.
_MAX_DISCORD_CHARACTERS = 2000
_DISCORD_NO_PREVIEWS = 1 << 2
_TIMEOUT_SECONDS = 15
_SECRET_PREFIX = "whsec_"


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def host_of(url: str) -> str:
    if address := web_address(url):
        return address.host
    raise InvalidInput("A webhook needs an address such as https://example.org/hook.")


def check_kind(kind: WebhookKind, url: str) -> None:
    """Signed JSON may go to a workflow of one's own at these hosts, and Discord reads Slack's body at `/slack`."""
    for other, hosts in _CHAT_HOSTS.items():
        if re.fullmatch(hosts, host_of(url)) and kind not in (other, "json") and not url.endswith("/slack"):
            raise InvalidInput(f"This address belongs to {KINDS[other]}. Choose that kind ({other}).")


def chat_message(kind: WebhookKind, lines: list[str], link: str) -> dict[str, Any]:
    """No name can format, link or mention anyone. Lines that do not fit are left to the link."""
    room = _MAX_DISCORD_CHARACTERS - len(link) - 100 if kind == "discord" else _MAX_CHAT_CHARACTERS
    fitting = max(2, sum(length <= room for length in accumulate(len(line) + 1 for line in lines)))
    lines = lines[:fitting] + ["The rest is in Arena."] * (fitting < len(lines))
    if kind == "teams":
        card = {
            "type": "AdaptiveCard",
            "version": "1.2",
            # Unlike a TextBlock, a TextRun is not Markdown.
            "body": [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": line}]} for line in lines],
            "actions": [{"type": "Action.OpenUrl", "title": "Open in Arena", "url": link}],
        }
        attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
        return {"type": "message", "attachments": [attachment]}
    text = "\n".join(lines).replace("@", "@\u200b").replace("://", ":\u200b//")
    if kind == "slack":
        return {"text": f"{html.escape(text, quote=False)}\n{link}", "mrkdwn": False, "unfurl_links": False}
    # These two cannot turn formatting off, except in a block of code.
    text, end = "```\n" + text.replace("`", "'").replace("<", "<\u200b"), f"\n```\n{link}"
    if kind == "google_chat":
        return {"text": text + end}
    content = text[: _MAX_DISCORD_CHARACTERS - len(end)] + end
    return {"content": content, "allowed_mentions": {"parse": []}, "flags": _DISCORD_NO_PREVIEWS}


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
