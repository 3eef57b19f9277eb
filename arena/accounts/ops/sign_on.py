"""Single sign-on. It proves who someone is; which arenas they may enter is still up to invitations."""

import secrets

from arena.accounts import oidc
from arena.accounts.credentials import checked_email
from arena.accounts.ops import joining, sign_in
from arena.accounts.queries import links, users
from arena.accounts.structs import Identity
from arena.base.addresses import spellings
from arena.config import Settings
from arena.errors import Forbidden, InvalidInput, NotFound
from arena.runtime import Runtime


async def begin(runtime: Runtime) -> tuple[str, str]:
    """The provider's address, and a secret for the browser to keep until it returns."""
    _require_provider(runtime.settings)
    address, challenge = await oidc.begin(runtime.settings)
    return address, ".".join(challenge)


async def finish(runtime: Runtime, code: str, state: str, kept: str, join_secret: str = "") -> str:
    """The secret of a new sign-in. `join_secret` is that of the join link which they came from."""
    _require_provider(runtime.settings)
    parts = kept.split(".")
    if len(parts) != 3 or not state or not secrets.compare_digest(parts[0].encode(), state.encode()):
        raise InvalidInput("This sign-on took too long, or began in another browser. Try again.")
    if not code:
        raise Forbidden("The provider did not sign you in.")
    identity = await oidc.finish(runtime.settings, code, oidc.Challenge(*parts))
    email = _admitted(runtime.settings, identity)
    async with runtime.database.transaction() as db:
        email = await users.as_stored(db, email)
        is_expected = await users.by_email(db, email) or await links.awaits(db, email)
        if not (is_expected or runtime.settings.oidc_domains or await joining.awaits(db, join_secret, email)):
            raise Forbidden(f"{email} has no account here. Ask an arena's owner for an invitation.")
        user_id = await users.ensure(db, email)
        if not await users.bind_subject(db, user_id, identity.subject):
            raise Forbidden(f"{email} belonged to somebody else at the provider. Ask an admin for a reset link.")
        await users.reclaim(db, user_id)
        return await sign_in.begin(db, user_id)


def _admitted(settings: Settings, identity: Identity) -> str:
    if not identity.verified:
        raise Forbidden(
            "The provider has not verified your e-mail address. "
            "With Microsoft Entra, an admin must add the claims email and xms_edov to the ID token."
        )
    email, domains = checked_email(identity.email), (settings.oidc_domains or "").lower().replace(",", " ").split()
    # Some other letters become Latin ones in lower case.
    is_plain = all(letter.isascii() or letter == letter.lower() for letter in identity.email)
    allowed = tuple(spelling for each in domains for spelling in spellings(f"@{each.lstrip('@')}"))
    if not is_plain or (allowed and not email.endswith(allowed)):
        raise Forbidden(f"{email} is not in a domain that may sign in here.")
    return email


def _require_provider(settings: Settings) -> None:
    if not settings.oidc_issuer:
        raise NotFound("This server has no single sign-on.")
