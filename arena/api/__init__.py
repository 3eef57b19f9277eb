"""The JSON API. It takes bearer tokens only, so another site cannot ride on a browser's sign-in."""

from http import HTTPStatus

import msgspec
from litestar import Response, Router
from litestar.handlers import BaseRouteHandler
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme

from arena.api import arenas, contents, evaluators, imports, people, standings, voting
from arena.config import Settings
from arena.doors import DEPENDENCIES, Connection, Request, runtime_of
from arena.errors import NotSignedIn
from arena.ops import tokens

_PREFIX = "/api/v1"


def router(settings: Settings) -> Router:
    uploads = Router("/", route_handlers=imports.UPLOADS, request_max_body_size=settings.max_upload_bytes)
    modules = (arenas, contents, evaluators, imports, people, standings, voting)
    return Router(
        _PREFIX,
        route_handlers=[uploads, *(route for module in modules for route in module.ROUTES)],
        guards=[_needs_token],
        dependencies=DEPENDENCIES,
    )


def openapi_config(version: str) -> OpenAPIConfig:
    return OpenAPIConfig(
        title="Arena",
        version=version,
        openapi_router=Router(_PREFIX, route_handlers=[], guards=[_needs_token], include_in_schema=False),
        render_plugins=[JsonRenderPlugin()],
        components=Components(security_schemes={"token": SecurityScheme(type="http", scheme="bearer")}),
        security=[{"token": []}],
        use_handler_docstrings=True,
    )


def failure(_: Request, status: int, detail: str) -> Response[bytes]:
    return Response(
        msgspec.json.encode({"title": HTTPStatus(status).phrase, "status": status, "detail": detail}),
        status_code=status,
        media_type="application/problem+json",
        headers={"WWW-Authenticate": "Bearer"} if status == 401 else None,
    )


async def _needs_token(connection: Connection, _: BaseRouteHandler) -> None:
    scheme, _space, secret = connection.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise NotSignedIn("Send a token in the header `Authorization: Bearer TOKEN`.")
    connection.state.caller = await tokens.identify(runtime_of(connection), secret.strip())
