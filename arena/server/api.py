"""The JSON API. It takes bearer tokens only, so another site cannot ride on a browser's sign-in."""

from collections.abc import Sequence
from http import HTTPStatus
from itertools import chain

import litestar
import msgspec
from litestar import Response, Router
from litestar.handlers import BaseRouteHandler, HTTPRouteHandler
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme, Tag
from litestar.types import ASGIApp, Receive, Scope, Send

import arena.accounts.api
import arena.arenas.api.contents
import arena.arenas.api.settings
import arena.audit.api
import arena.endpoints.api
import arena.evaluator.api
import arena.imports.api
import arena.judges.api
import arena.ratings.api
import arena.reports.api
import arena.taste.api
import arena.verdicts.api
import arena.voting.api.battles
import arena.voting.api.voting
from arena.config import Settings
from arena.errors import InvalidInput
from arena.imports.formats.json_records import depth
from arena.web import openapi, purging
from arena.web.requests import DEPENDENCIES, Connection, Request, runtime_of, token_holder

_PREFIX = "/api/v1"
_RECORDS = "Imports and exports"
_TOPICS: dict[str, Sequence[HTTPRouteHandler]] = {
    "Arenas": arena.arenas.api.settings.ROUTES,
    _RECORDS: arena.imports.api.ROUTES,
    "Standings": [*arena.ratings.api.ROUTES, *arena.verdicts.api.ROUTES, *arena.taste.api.ROUTES],
    "Reports": arena.reports.api.ROUTES,
    "Evaluator": arena.evaluator.api.ROUTES,
    "Variants and prompts": arena.arenas.api.contents.ROUTES,
    "Voting": arena.voting.api.voting.ROUTES,
    "Endpoints and runs": arena.endpoints.api.ROUTES,
    "Live battles": arena.voting.api.battles.ROUTES,
    "Judges": arena.judges.api.ROUTES,
    "Audit": arena.audit.api.ROUTES,
    "People": arena.accounts.api.ROUTES,
}


def router(settings: Settings) -> Router:
    for handler in chain(arena.imports.api.UPLOADS, *_TOPICS.values()):
        openapi.describe(handler)
    uploads = Router(
        "/", route_handlers=arena.imports.api.UPLOADS, tags=[_RECORDS], request_max_body_size=settings.max_upload_bytes
    )
    topics = [Router("/", route_handlers=routes, tags=[topic]) for topic, routes in _TOPICS.items()]
    return Router(
        _PREFIX,
        route_handlers=[uploads, *topics],
        guards=[_guard],
        middleware=[_without_empty_parameters],
        dependencies=DEPENDENCIES | purging.DEPENDENCIES,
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
