"""The pages. They take a sign-in cookie only, and refuse changes that another site asks for."""

from urllib.parse import quote, urlsplit

from litestar import Response, Router
from litestar.handlers import BaseRouteHandler

import arena.accounts.pages
import arena.arenas.pages
import arena.audit.pages
import arena.endpoints.pages
import arena.evaluator.pages
import arena.imports.pages
import arena.judges.pages
import arena.maintenance.pages
import arena.ratings.pages
import arena.reports.pages
import arena.taste.pages
import arena.verdicts.pages
import arena.voting.pages
from arena.accounts.ops import sign_in
from arena.config import Settings
from arena.errors import Forbidden
from arena.server import reference
from arena.web.rendering import SIGN_IN_COOKIE, from_htmx, page, redirect
from arena.web.requests import DEPENDENCIES, Connection, Request, runtime_of

_PARTS = (
    arena.accounts.pages,
    arena.arenas.pages,
    arena.audit.pages,
    arena.endpoints.pages,
    arena.evaluator.pages,
    arena.imports.pages,
    arena.judges.pages,
    arena.maintenance.pages,
    arena.ratings.pages,
    arena.reports.pages,
    arena.taste.pages,
    arena.verdicts.pages,
    arena.voting.pages,
    reference,
)


def routers(settings: Settings) -> list[Router]:
    uploads = Router("/", route_handlers=arena.imports.pages.UPLOADS, request_max_body_size=settings.max_upload_bytes)
    return [
        Router("/", route_handlers=arena.accounts.pages.PUBLIC_ROUTES, guards=[_same_origin], include_in_schema=False),
        Router(
            "/",
            route_handlers=[uploads, *(route for part in _PARTS for route in part.ROUTES)],
            guards=[_same_origin, _needs_sign_in],
            dependencies=DEPENDENCIES,
            include_in_schema=False,
        ),
    ]


def failure(request: Request, status: int, detail: str) -> Response[bytes]:
    if status == 401:
        is_page = request.method == "GET" and not from_htmx(request)
        came_for = request.url if is_page else urlsplit(request.headers.get("Referer", "/"))
        back = came_for.path + (f"?{came_for.query}" if came_for.query else "")
        return redirect(request, f"/sign-in?next={quote(back)}")
    if not from_htmx(request):
        return page(request, "web/failure.html", status=status, detail=detail)
    # Shown beside the form, which keeps what was typed into it.
    response = page(request, "web/problem.html", status=status, detail=detail)
    if request.headers.get("HX-Target") != "outcome":
        response.headers.update({"HX-Retarget": "#problem", "HX-Reswap": "innerHTML"})
    return response


async def _same_origin(connection: Connection, _: BaseRouteHandler) -> None:
    if connection.scope.get("method") in ("GET", "HEAD", "OPTIONS"):
        return
    site, origin = connection.headers.get("Sec-Fetch-Site"), connection.headers.get("Origin")
    if site:
        is_ours = site in ("same-origin", "none")
    else:  # Browsers send Sec-Fetch-Site to HTTPS and localhost only.
        ours = (connection.headers.get("Host"), urlsplit(runtime_of(connection).settings.public_url).netloc)
        is_ours = origin is None or origin.partition("://")[2] in ours
    if not is_ours:
        raise Forbidden("This request came from another site.")


async def _needs_sign_in(connection: Connection, _: BaseRouteHandler) -> None:
    connection.state.caller = await sign_in.identify(runtime_of(connection), connection.cookies.get(SIGN_IN_COOKIE))
