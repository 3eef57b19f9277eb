"""Templates, redirects and cookies."""

from datetime import UTC, datetime
from logging import WARNING
from typing import Any
from urllib.parse import quote, unquote, urlencode

import jinja2
from litestar import Response
from markupsafe import Markup

from arena.accounts.credentials import SHORTEST_PASSWORD
from arena.accounts.ops.sign_in import LIFETIME
from arena.arenas.ops.access import sees_live_standings
from arena.base.assets import asset_folder
from arena.base.logs import log_event
from arena.base.roles import ROLES
from arena.base.wording import counted, listed
from arena.config import VERSION
from arena.explanations import plain_words as why_words
from arena.media import MEDIA
from arena.media.text.rendering import render
from arena.ratings import plain_words
from arena.records import transcript
from arena.verdicts import plain_words as verdict_words
from arena.web import charts
from arena.web.navigation import navigation
from arena.web.requests import Request, runtime_of

SIGN_IN_COOKIE = "arena_sign_in"
_NOTICE_COOKIE = "arena_notice"

Html = Response[bytes]


def from_htmx(request: Request) -> bool:
    return "HX-Request" in request.headers


def page(request: Request, template: str, *, status: int = 200, **context: Any) -> Html:
    def with_query(**changes: Any) -> str:
        query = dict(request.query_params.items()) | changes
        return "?" + urlencode({name: value for name, value in query.items() if value is not None})

    caller = request.state.get("caller")
    notice = "" if from_htmx(request) else unquote(request.cookies.get(_NOTICE_COOKIE, ""))  # A part cannot show it.
    shared = {"user": caller and caller.user, "path": request.url.path, "notice": notice, "arena": None}
    settings = runtime_of(request).settings
    shared["ways_in"] = {"passwords": settings.passwords, "sign_on": bool(settings.oidc_issuer)}
    html = _TEMPLATES.get_template(template).render(shared | context, with_query=with_query)
    response = Response(html.encode(), status_code=status, media_type="text/html")
    if notice:
        response.delete_cookie(_NOTICE_COOKIE)
    return response


def redirect(request: Request, to: str, notice: str | None = None) -> Html:
    # htmx cannot see an ordinary redirect.
    header, status = ("HX-Redirect", 200) if from_htmx(request) else ("Location", 303)
    response = Response(b"", status_code=status, headers={header: to}, media_type="text/html")
    if notice:
        set_cookie(request, response, _NOTICE_COOKIE, quote(notice), 30)
    return response


def signed_in(request: Request, secret: str, to: str, notice: str | None = None) -> Html:
    response = redirect(request, to, notice)
    set_cookie(request, response, SIGN_IN_COOKIE, secret, int(LIFETIME.total_seconds()))
    return response


def set_cookie(request: Request, response: Html, name: str, value: str, seconds: int) -> None:
    secure = request.url.scheme == "https" or runtime_of(request).settings.is_secure
    response.set_cookie(name, value, max_age=seconds, httponly=True, secure=secure)


def address_of(request: Request) -> str:
    """For the rate limit on sign-ins."""
    address = request.client.host if request.client else ""
    if (forwarded := request.headers.getall("X-Forwarded-For", [])) and address not in ",".join(forwarded):
        log_event("proxy not in ARENA_TRUSTED_PROXIES, so its clients share one rate limit", WARNING, proxy=address)
    return address


def _moment(time: datetime) -> Markup:
    """In UTC, until the page's script puts it into the reader's own zone."""
    time = time.astimezone(UTC)
    return Markup('<time datetime="{}">{:%Y-%m-%d %H:%M} UTC</time>').format(time.isoformat(), time)


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(asset_folder("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    counted=counted,
    listed=listed,
    moment=_moment,
    transcript=transcript,
    markdown=lambda text: Markup(render(text)),
    for_pages=lambda address: address.removeprefix("/api/v1"),
    number="{:,.0f}".format,
    percent="{:.0%}".format,
)
_TEMPLATES.globals.update(roles=ROLES, shortest_password=SHORTEST_PASSWORD, version=VERSION)
_TEMPLATES.globals.update(words=plain_words, verdict_words=verdict_words, why_words=why_words, geometry=charts)
_TEMPLATES.globals.update(media=MEDIA, sees_live_standings=sees_live_standings, navigation=navigation)
