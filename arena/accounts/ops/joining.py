"""One link that lets colleagues into an arena, as voters. An address that is only typed proves nothing."""

import re
from typing import Literal, NamedTuple
from uuid import uuid4

import idna
from msgspec.structs import replace

from arena.accounts.credentials import checked_email, hashed, new_secret, password_hash
from arena.accounts.mail import Mail, send_mail
from arena.accounts.ops import sign_in
from arena.accounts.queries import joining, links, users
from arena.accounts.queries.joining import Applicant, Working
from arena.accounts.structs import JoinLimits, JoinLink, JoinRequest, NewLink
from arena.arenas.ops.access import found, reading, writing
from arena.arenas.queries import log, members
from arena.base.addresses import spellings
from arena.base.logs import log_failure
from arena.base.roles import User
from arena.base.wording import quoted
from arena.db import locks
from arena.db.connection import Connection
from arena.errors import Conflict, Forbidden, InvalidInput, NotFound, TooManyAttempts, Unavailable
from arena.runtime import Caller, Runtime

MAX_REQUESTS = 200  # Bounds the mail that one link can cause in a day.

_DOMAIN = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)+")
_GONE = "This link has expired, is used up or was revoked. Ask the arena's owner for a new one."
_HAS_ACCOUNT = "This address has an account here. Sign in first, then open the link again."


class Offer(NamedTuple):
    """What the link's page shows."""

    arena: str
    domain: str | None
    is_member: bool
    confirmed_email: str | None  # By the code in a mail.


class Outcome(NamedTuple):
    state: Literal["joined", "mailed", "waiting"]
    arena: str
    email: str
    sign_in: str | None = None  # The secret of a new account's sign-in.


async def make_link(caller: Caller, name: str, limits: JoinLimits) -> NewLink:
    """It replaces the arena's earlier one."""
    async with writing(caller, name, "owner") as (db, arena):
        limits, secret = replace(limits, domain=_checked_domain(limits.domain)), new_secret()
        await locks.roles(db)
        await joining.remove(db, arena.id)
        await joining.add(db, arena.id, hashed(secret), limits, caller.account_id)
        await log.add(db, arena.id, caller.user, "made a join link for", limits.domain or "any address")
        made = found(await joining.of_arena(db, arena.id), "join link")
        return NewLink(caller.settings.link(f"/join/{secret}"), made.expires_at)


async def link_of(caller: Caller, name: str) -> JoinLink | None:
    async with reading(caller, name, "owner") as (db, arena):
        return await joining.of_arena(db, arena.id)


async def revoke_link(caller: Caller, name: str) -> None:
    async with writing(caller, name, "owner") as (db, arena):
        await locks.roles(db)
        if await joining.remove(db, arena.id):
            await log.add(db, arena.id, caller.user, "revoked", "the join link")


async def requests(caller: Caller, name: str) -> list[JoinRequest]:
    async with reading(caller, name, "owner") as (db, arena):
        link = await joining.working(db, arena_id=arena.id)
        return await joining.for_owners(db, link.id) if link else []


async def decide(caller: Caller, name: str, request_id: int, *, approved: bool) -> None:
    async with writing(caller, name, "owner") as (db, arena):
        await locks.roles(db)
        link = found(await joining.working(db, arena_id=arena.id), "join link that still works")
        applicant = found(await joining.take_request(db, link.id, request_id), "such request")
        if approved:
            if not applicant.user_id and await _has_account(db, applicant.email):
                raise Conflict("This address has got an account since. Decline this, and let them open the link again.")
            await _admit(db, link, applicant, verified=False)
            await log.add(db, arena.id, caller.user, "approved", applicant.email)


async def describe(runtime: Runtime, secret: str, user: User | None, code: str = "") -> Offer:
    async with runtime.database.connection() as db:
        link = await _working(db, secret)
        is_member = bool(user and await members.find(db, link.arena_id, user.id))
        return Offer(link.arena, link.domain, is_member, None if is_member else await _confirmed(db, link, code))


async def awaits(db: Connection, secret: str, email: str) -> bool:
    """Whether this link would take someone whose address a sign-on provider has verified."""
    link = await joining.working(db, secret_hash=hashed(secret))
    return link is not None and _is_in(link.domain, email)


async def join(
    runtime: Runtime, secret: str, user: User | None, *, email: str = "", password: str = "", code: str = ""
) -> Outcome:
    """It signs in to no account but the one that it makes, and changes no member's role."""
    has_mail = bool(runtime.settings.smtp_url)
    async with runtime.database.connection() as db:
        link = await _working(db, secret)
        if user and await members.find(db, link.arena_id, user.id):
            return Outcome("joined", link.arena, user.email)
        confirmed = await _confirmed(db, link, code)
        email = await users.as_stored(db, confirmed or (user.email if user else checked_email(email)))
        await _check(db, runtime, link, email, user)
        is_proven = bool(confirmed or (user and await users.is_verified(db, user.id)))
        # Somebody else must not take the address that an invitation is waiting for.
        may_enter = is_proven or not (link.domain or (not user and (has_mail or await links.awaits(db, email))))

    new_code = new_secret() if has_mail and not may_enter else None
    # After a mail, the password is chosen by whoever received it.
    applicant = Applicant(email, user.id if user else None, None if user or new_code else await password_hash(password))
    async with runtime.database.transaction() as db:
        await locks.roles(db)
        link = await _working(db, secret)
        await _check(db, runtime, link, email, user)
        if may_enter:
            user_id = await _admit(db, link, applicant, verified=is_proven)
            return Outcome("joined", link.arena, email, None if user else await sign_in.begin(db, user_id))
        request_id = await _add_request(db, link, applicant, new_code)
    if new_code:
        await _mail(runtime, link, request_id, email, f"/join/{secret}?code={new_code}")
    return Outcome("mailed" if new_code else "waiting", link.arena, email)


async def _working(db: Connection, secret: str) -> Working:
    if link := await joining.working(db, secret_hash=hashed(secret)):
        return link
    raise NotFound(_GONE)


async def _confirmed(db: Connection, link: Working, code: str) -> str | None:
    if not code:
        return None
    if email := await joining.mailed_to(db, link.id, hashed(code)):
        return email
    raise NotFound("The link in this mail has been used, has expired or was replaced. Open the join link again.")


async def _check(db: Connection, runtime: Runtime, link: Working, email: str, user: User | None) -> None:
    if not _is_in(link.domain, email):
        raise Forbidden(f"This link is for addresses at {link.domain}, and {email} is not one.")
    if user and user.email != email:
        raise Forbidden(f"This mail was for {email}, and you are signed in as {user.email}. Sign out first.")
    if user and user.id in link.barred:
        raise Forbidden("You were removed from this arena after this link was made. Ask its owner for an invitation.")
    if not (user or runtime.settings.passwords):
        raise Forbidden("Sign in first, by single sign-on.")
    if not user and await _has_account(db, email):
        raise Conflict(_HAS_ACCOUNT)


async def _has_account(db: Connection, email: str) -> bool:
    return await users.by_email(db, await users.as_stored(db, email)) is not None


async def _admit(db: Connection, link: Working, applicant: Applicant, *, verified: bool) -> int:
    """Call with the lock on roles held."""
    user_id = applicant.user_id or await users.add(db, applicant.email, applicant.password_hash, verified=verified)
    if user_id is None:
        raise Conflict(_HAS_ACCOUNT)
    if not await members.find(db, link.arena_id, user_id):
        await members.set_role(db, link.arena_id, user_id, "voter")
        await joining.note_use(db, link.id, applicant.email)
        await log.add(db, link.arena_id, found(await users.by_id(db, user_id), "such user"), "used", "the join link")
    return user_id


async def _add_request(db: Connection, link: Working, applicant: Applicant, code: str | None) -> int:
    if await joining.count_requests(db, link.id) >= MAX_REQUESTS:
        raise TooManyAttempts("Too many people are waiting to join by this link. Tell the arena's owner.")
    if request_id := await joining.add_request(db, link.id, applicant, hashed(code) if code else None):
        return request_id
    if code:
        raise Conflict("A mail has just been sent to this address. Look for it, or try again in five minutes.")
    raise Conflict("This address is waiting for approval already. If that was not you, tell the arena's owner.")


async def _mail(runtime: Runtime, link: Working, request_id: int, email: str, path: str) -> None:
    text = (
        f"Open this link within a day to confirm your address and start voting in {link.arena}:\n\n"
        f"{runtime.settings.link(path)}\n\nIf you did not ask to join, ignore this mail.\n"
    )
    try:
        await send_mail(runtime.settings, Mail(str(uuid4()), email, f"Join {link.arena}", text))
    except Unavailable as error:
        log_failure(error)
        async with runtime.database.connection() as db:
            await joining.take_request(db, link.id, request_id, mailed=True)
        # The cause may name the mail server, which is not for strangers.
        raise Unavailable("The mail could not be sent. Check the address, or ask for an invitation.") from None


def _is_in(domain: str | None, email: str) -> bool:
    return domain is None or email.endswith(tuple(spellings(f"@{domain}")))


def _checked_domain(typed: str | None) -> str | None:
    if not (domain := (typed or "").strip().removeprefix("@").lower()):
        return None
    try:
        if _DOMAIN.fullmatch(idna.encode(domain, uts46=True).decode()):
            return domain
    except UnicodeError:
        pass
    raise InvalidInput(f"{quoted(domain)} is not a mail domain. Give one, such as example.org.")
