"""The one place where the application is assembled."""

from importlib.metadata import version

from litestar import Litestar, Response, get
from litestar.datastructures import MutableScopeHeaders, State
from litestar.static_files import create_static_files_router
from litestar.types import Message, Scope

from arena import api, web
from arena.assets import asset_folder
from arena.doors import Request, explain, runtime_of
from arena.ops.runtime import Runtime, check_health
from arena.worker import working

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
_MOST_FILES = 20_000  # A folder of images comes as one part for each.


def create_app(runtime: Runtime, *, with_worker: bool = True) -> Litestar:
    static = create_static_files_router("/static", [asset_folder("static")], include_in_schema=False)
    return Litestar(
        [health, static, *web.routers(runtime.settings), api.router(runtime.settings)],
        state=State({"runtime": runtime}),
        exception_handlers={Exception: _failure, 500: _failure},
        before_send=[_add_headers],
        request_max_body_size=runtime.settings.max_request_bytes,
        multipart_form_part_limit=_MOST_FILES,
        openapi_config=api.openapi_config(version("arena")),
        lifespan=[lambda _app: working(runtime)] if with_worker else [],
        logging_config=None,
    )


@get("/healthz", include_in_schema=False)
async def health(request: Request) -> dict[str, str]:
    await check_health(runtime_of(request))
    return {"status": "ok"}


def _failure(request: Request, error: Exception) -> Response[bytes]:
    door = api if request.url.path.startswith(("/api/", "/healthz")) else web
    response: Response[bytes] = door.failure(request, *explain(request, error))
    return response


async def _add_headers(message: Message, scope: Scope) -> None:
    if message["type"] == "http.response.start":
        headers = MutableScopeHeaders.from_message(message)
        for name, value in _HEADERS.items():
            headers.setdefault(name, value)
        is_static = scope["raw_path"].startswith(b"/static/")
        headers["Cache-Control"] = "max-age=3600" if is_static else "no-store"
