"""The pages. They take a sign-in cookie only, and refuse changes that another site asks for."""

from urllib.parse import quote, urlsplit

from litestar import Response, Router
from litestar.handlers import BaseRouteHandler

from arena.config import Settings
from arena.doors import DEPENDENCIES, Connection, Request, runtime_of
from arena.errors import Forbidden
from arena.ops import sign_in
from arena.web import (
    accounts,
    arenas,
    audits,
    battles,
    endpoints,
    entrance,
    evaluators,
    images,
    imports,
    judges,
    members,
    prompts,
    purges,
    reference,
    reports,
    runs,
    standings,
    variants,
    verdicts,
    voting,
)
from arena.web.rendering import SIGN_IN_COOKIE, from_htmx, page, redirect


def routers(settings: Settings) -> list[Router]:
    uploads = Router("/", route_handlers=imports.UPLOADS, request_max_body_size=settings.max_upload_bytes)
    modules = (
        *(accounts, arenas, audits, battles, endpoints, evaluators, images, imports, judges, members, prompts),
        *(purges, reference, reports, runs, standings, variants, verdicts, voting),
    )
    return [
        Router("/", route_handlers=entrance.ROUTES, guards=[_same_origin], include_in_schema=False),
        Router(
            "/",
            route_handlers=[uploads, *(route for module in modules for route in module.ROUTES)],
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
        return page(request, "failure.html", status=status, detail=detail)
    # Shown beside the form, which keeps what was typed into it.
    response = page(request, "parts/problem.html", status=status, detail=detail)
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
