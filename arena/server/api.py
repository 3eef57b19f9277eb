"""The JSON API. It takes bearer tokens only, so another site cannot ride on a browser's sign-in."""

from http import HTTPStatus

import litestar
import msgspec
from litestar import Response, Router
from litestar.handlers import BaseRouteHandler
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme, Tag
from litestar.types import ASGIApp, Receive, Scope, Send

from arena.config import Settings
from arena.errors import InvalidInput
from arena.imports.formats.json_records import depth
from arena.server.handlers import handlers_in, with_size_limits
from arena.web import openapi
from arena.web.requests import DEPENDENCIES, Connection, Request, runtime_of, token_holder

_PREFIX = "/api/v1"
_TOPICS = {
    "Arenas": "arenas",
    "Imports and exports": "imports",
    "Overview": "overview",
    "Standings": "ratings",
    "Verdicts": "verdicts",
    "Explanations": "explanations",
    "Taste": "taste",
    "Reports": "reports",
    "Evaluator": "evaluator",
    "Voting": "voting",
    "Endpoints and runs": "endpoints",
    "Judges": "judges",
    "Audit": "audit",
    "People": "accounts",
}


def router(settings: Settings) -> Router:
    topics = []
    for topic, part in _TOPICS.items():
        for handler in (handlers := handlers_in(f"{part}.api")):
            openapi.describe(handler)
        topics.append(Router("/", route_handlers=with_size_limits(handlers, settings), tags=[topic]))
    return Router(
        _PREFIX,
        route_handlers=topics,
        guards=[_guard],
        middleware=[_without_empty_parameters],
        dependencies=DEPENDENCIES,
    )


def openapi_config(version: str) -> OpenAPIConfig:
    # The framework answers every unknown path below this router with a page of its own, so keep it narrow.
    served_by = Router(f"{_PREFIX}/openapi.json", route_handlers=[], guards=[_guard], include_in_schema=False)
    return OpenAPIConfig(
        title="Arena",
        version=version,
        description="Send a token as `Authorization: Bearer TOKEN`. An empty query parameter counts as not given.",
        tags=[Tag(topic) for topic in _TOPICS],
        openapi_router=served_by,
        render_plugins=[JsonRenderPlugin(path=["/", "/openapi.json"])],
        components=Components(security_schemes={"token": SecurityScheme(type="http", scheme="bearer")}),
        security=[{"token": []}],
        use_handler_docstrings=True,
        operation_id_creator=lambda handler, _method, _path: handler.handler_name,
    )


def failure(_: Request, status: int, detail: str) -> Response[bytes]:
    return Response(
        msgspec.json.encode(openapi.Problem(HTTPStatus(status).phrase, status, detail)),
        status_code=status,
        media_type="application/problem+json",
        headers={"WWW-Authenticate": "Bearer"} if status == 401 else None,
    )


def _without_empty_parameters(app: ASGIApp) -> ASGIApp:
    """`?since=&wait=`, as a script with unset variables sends it, means that neither is given."""

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        scope["query_string"] = b"&".join(each for each in scope["query_string"].split(b"&") if each.partition(b"=")[2])
        await app(scope, receive, send)

    return handle


async def _guard(connection: Connection, handler: BaseRouteHandler) -> None:
    connection.state.caller = await token_holder(connection)
    if "data" in handler.parsed_fn_signature.parameters and isinstance(connection, litestar.Request):
        await _check_body(connection)


async def _check_body(request: Request) -> None:
    settings = runtime_of(request).settings
    if not (body := await request.body()):
        raise InvalidInput("This request needs a JSON body.")
    try:
        nesting = depth(msgspec.json.decode(body))
    except RecursionError:
        nesting = settings.max_json_depth + 1
    except msgspec.DecodeError as error:
        raise InvalidInput(f"The body is not valid JSON: {error}") from None
    settings.check("max_json_depth", nesting, "The nesting of the JSON")
