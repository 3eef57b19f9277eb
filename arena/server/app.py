"""The one place where the application is assembled."""

from importlib.metadata import version

from litestar import Litestar, Response
from litestar.datastructures import State
from litestar.static_files import create_static_files_router
from litestar.types import Message, Scope

from arena.base.assets import asset_folder
from arena.runtime import Runtime
from arena.server import api as server_api
from arena.server import monitoring
from arena.server import pages as server_pages
from arena.server.handlers import handlers_in
from arena.server.worker import working
from arena.web.requests import Request, explain

_POLICY = (
    b"default-src 'self'; media-src blob:; "
    b"object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {
    b"content-security-policy": _POLICY,
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
}
_MAX_FILES = 20_000  # A folder of images comes as one part for each.


def create_app(runtime: Runtime, *, with_worker: bool = True) -> Litestar:
    static = create_static_files_router("/static", [asset_folder("static")], include_in_schema=False)
    app = Litestar(
        [
            *handlers_in("server.monitoring"),
            static,
            *server_pages.routers(runtime.settings),
            server_api.router(runtime.settings),
        ],
        state=State({"runtime": runtime}),
        exception_handlers={Exception: _failure, 500: _failure},
        before_send=[_add_headers],
        request_max_body_size=runtime.settings.max_request_bytes,
        multipart_form_part_limit=_MAX_FILES,
        openapi_config=server_api.openapi_config(version("arena")),
        lifespan=[lambda _app: working(runtime)] if with_worker else [],
        logging_config=None,
    )
    app.asgi_handler = monitoring.observed(app.asgi_handler, runtime.settings)  # Outside all that makes a status.
    return app


def _failure(request: Request, error: Exception) -> Response[bytes]:
    handlers = server_api if request.url.path.startswith(("/api/", *monitoring.PATHS)) else server_pages
    response: Response[bytes] = handlers.failure(request, *explain(request, error))
    return response


async def _add_headers(message: Message, scope: Scope) -> None:
    if message["type"] == "http.response.start":
        own = dict(message["headers"])
        added = {name: value for name, value in _HEADERS.items() if name not in own}
        if scope["litestar_app"].state.runtime.settings.is_secure:
            added[b"strict-transport-security"] = b"max-age=31536000"
        added[b"cache-control"] = b"max-age=3600" if scope["raw_path"].startswith(b"/static/") else b"no-store"
        message["headers"] = [*message["headers"], *added.items()]
