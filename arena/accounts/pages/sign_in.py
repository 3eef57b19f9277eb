"""The pages that need no sign-in: the sign-in form, one-time links, the join link, and the link that unsubscribes."""

import re
from typing import Literal
from urllib.parse import quote, unquote
from uuid import UUID

from litestar import get, post
from litestar.params import FromPath, FromQuery

from arena.accounts.ops import joining, links, sign_in, sign_on
from arena.accounts.structs import Link
from arena.base.roles import User
from arena.errors import NotSignedIn
from arena.reports.ops import deliveries, vote_requests
from arena.web.forms import Form
from arena.web.rendering import SIGN_IN_COOKIE, Html, address_of, page, redirect, set_cookie, signed_in
from arena.web.requests import Request, runtime_of

_LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]*")
_SIGN_ON_COOKIE = "arena_sign_on"
_SECONDS_TO_SIGN_ON = 600


@get("/sign-in")
async def sign_in_form(request: Request, next: FromQuery[str] = "/") -> Html:
    return page(request, "accounts/sign_in.html", next=next)


@post("/sign-in")
async def enter(request: Request) -> Html:
    form = await Form.of(request)
    secret = await sign_in.sign_in(runtime_of(request), form["email"], form["password"], address_of(request))
    return signed_in(request, secret, _local(form["next"]))


@get("/sign-on")
async def begin_sign_on(request: Request, next: FromQuery[str] = "/") -> Html:
    address, secret = await sign_on.begin(runtime_of(request))
    response = redirect(request, address)
    set_cookie(request, response, _SIGN_ON_COOKIE, f"{secret}:{quote(_local(next), safe='')}", _SECONDS_TO_SIGN_ON)
    return response


@get("/sign-on/return")
async def finish_sign_on(request: Request) -> Html:
    kept, _, next = request.cookies.get(_SIGN_ON_COOKIE, "").partition(":")
    code, state = (request.query_params.get(name, "") for name in ("code", "state"))
    to = _local(unquote(next))
    secret = await sign_on.finish(runtime_of(request), code, state, kept, to.removeprefix("/join/"))
    response = signed_in(request, secret, to)
    response.delete_cookie(_SIGN_ON_COOKIE)
    return response


@get("/link/{secret:str}")
async def open_link(request: Request, secret: FromPath[str]) -> Html:
    """Chat programs open links to preview them, so only the demo's link is spent by looking at it."""
    link = await links.describe(runtime_of(request), secret)
    if link.purpose == "sign_in":
        return signed_in(request, await links.use(runtime_of(request), secret), _destination(link))
    return page(request, "accounts/link.html", link=link, signed_in_as=await _current_email(request))


@post("/link/{secret:str}")
async def use_link(request: Request, secret: FromPath[str]) -> Html:
    form, runtime = await Form.of(request), runtime_of(request)
    link = await links.describe(runtime, secret)
    new_sign_in = await links.use(
        runtime,
        secret,
        email=form["email"],
        password=form["password"],
        address=address_of(request),
        signed_in_as=await _current_email(request),
    )
    return signed_in(request, new_sign_in, _destination(link))


@get("/join/{secret:str}")
async def open_join_link(request: Request, secret: FromPath[str], code: FromQuery[str] = "") -> Html:
    runtime, visitor = runtime_of(request), await _current_user(request)
    offer = await joining.describe(runtime, secret, visitor, code)
    if offer.is_member:
        return redirect(request, f"/arenas/{offer.arena}")
    has_mail = bool(runtime.settings.smtp_url)
    return page(request, "accounts/join.html", offer=offer, visitor=visitor, code=code, has_mail=has_mail)


@post("/join/{secret:str}")
async def join(request: Request, secret: FromPath[str]) -> Html:
    form, visitor = await Form.of(request), await _current_user(request)
    outcome = await joining.join(
        runtime_of(request), secret, visitor, email=form["email"], password=form["password"], code=form["code"]
    )
    if outcome.state != "joined":
        return page(request, "accounts/join_asked.html", outcome=outcome)
    to = f"/arenas/{outcome.arena}/vote"
    return signed_in(request, outcome.sign_in, to) if outcome.sign_in else redirect(request, to)


@get("/unsubscribe/{key:uuid}")
async def offer_to_unsubscribe(request: Request, only: FromQuery[Literal["reminders"] | None] = None) -> Html:
    return page(request, "accounts/unsubscribe.html", done=False, only=only)


@post("/unsubscribe/{key:uuid}")
async def unsubscribe(
    request: Request, key: FromPath[UUID], only: FromQuery[Literal["reminders"] | None] = None
) -> Html:
    """Mail programs post here by themselves when their reader asks them to (RFC 8058)."""
    await (vote_requests.stop_reminders if only else deliveries.unsubscribe)(runtime_of(request), key)
    return page(request, "accounts/unsubscribe.html", done=True, only=only)


async def _current_user(request: Request) -> User | None:
    try:
        return (await sign_in.identify(runtime_of(request), request.cookies.get(SIGN_IN_COOKIE))).user
    except NotSignedIn:
        return None


async def _current_email(request: Request) -> str:
    return user.email if (user := await _current_user(request)) else ""


def _local(path: str) -> str:
    return path if _LOCAL_PATH.fullmatch(path) else "/"


def _destination(link: Link) -> str:
    return f"/arenas/{link.arena}" if link.arena else "/"
