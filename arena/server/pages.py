"""The pages. They take a sign-in cookie only, and refuse changes that another site asks for."""

from urllib.parse import quote, urlsplit

from litestar import Response, Router
from litestar.handlers import BaseRouteHandler

from arena.accounts.ops import sign_in
from arena.config import Settings
from arena.errors import Forbidden
from arena.server.handlers import handlers_in, with_size_limits
from arena.web.rendering import SIGN_IN_COOKIE, from_htmx, page, redirect
from arena.web.requests import DEPENDENCIES, Connection, Request, runtime_of

_PARTS = (
    *("accounts", "arenas", "audit", "endpoints", "evaluator", "imports", "judges", "maintenance", "ratings"),
    *("explanations", "overview", "reports", "taste", "verdicts", "voting"),
)


def routers(settings: Settings) -> list[Router]:
    public = handlers_in("accounts.pages.sign_in")
    private = [each for part in _PARTS for each in handlers_in(f"{part}.pages") if each not in public]
    return [
        Router("/", route_handlers=public, guards=[_same_origin], include_in_schema=False),
        Router(
            "/",
            route_handlers=with_size_limits(private + handlers_in("server.reference"), settings),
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
