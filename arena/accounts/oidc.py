"""Sign someone in at an OpenID Connect provider: the code flow, with PKCE."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration
from authlib.integrations.base_client.async_app import AsyncOAuth2Mixin
from authlib.integrations.base_client.async_openid import AsyncOpenIDMixin
from authlib.integrations.httpx_client import AsyncOAuth2Client

from arena.accounts.structs import Identity
from arena.base.addresses import direct_to_loopback
from arena.config import Settings
from arena.errors import Forbidden, Unavailable

RETURN_PATH = "/sign-on/return"

_TIMEOUT_SECONDS = 10
_VERIFYING_CLAIMS = {"email_verified", "xms_edov"}  # Microsoft Entra has only the second, and only in the ID token.


class Challenge(NamedTuple):
    """What ties the provider's answer to the browser that asked."""

    state: str
    nonce: str
    code_verifier: str


class _Client(AsyncOAuth2Mixin[Any], AsyncOpenIDMixin, BaseApp[Any]):
    client_cls = AsyncOAuth2Client


async def begin(settings: Settings) -> tuple[str, Challenge]:
    """Where to send the browser, and what it must bring back."""
    with _explaining():
        made = await (await _client(settings)).create_authorization_url(settings.link(RETURN_PATH))
    return made["url"], Challenge(*(made[field] for field in Challenge._fields))


async def finish(settings: Settings, code: str, challenge: Challenge) -> Identity:
    with _explaining():
        client = await _client(settings)
        token = await client.fetch_access_token(
            settings.link(RETURN_PATH), code=code, code_verifier=challenge.code_verifier
        )
        if (claims := await client.parse_id_token(token, nonce=challenge.nonce)) is None:
            raise Forbidden("The provider sent no ID token.")
        if not claims.keys() & _VERIFYING_CLAIMS and "userinfo_endpoint" in client.server_metadata:
            claims = await client.userinfo(token={**token, "userinfo": claims})
    verified = {claims[name] in (True, "true", "1") for name in _VERIFYING_CLAIMS if name in claims} == {True}
    return Identity(f"{client.server_metadata['issuer']} {claims['sub']}", str(claims.get("email", "")), verified)


async def _client(settings: Settings) -> _Client:
    """Made anew for each sign-in, so that the provider may change its keys at any time."""
    issuer = (settings.oidc_issuer or "").rstrip("/")
    client = _Client(
        FrameworkIntegration("arena"),
        client_id=settings.oidc_client_id,
        client_secret=settings.oidc_client_secret,
        server_metadata_url=f"{issuer}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid email",
            "code_challenge_method": "S256",
            "timeout": _TIMEOUT_SECONDS,
            "mounts": direct_to_loopback(issuer),
        },
    )
    if str((await client.load_server_metadata()).get("issuer")).rstrip("/") != issuer:
        raise Unavailable("The provider calls itself by another issuer than ARENA_OIDC_ISSUER.")
    return client


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except AuthlibBaseError as error:
        raise Forbidden(f"The provider's answer was not accepted ({error.error}). Try again.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, RuntimeError) as error:
        raise Unavailable(f"The sign-on provider did not answer as one ({type(error).__name__}).") from None
