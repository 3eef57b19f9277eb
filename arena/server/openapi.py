"""The OpenAPI document: what the framework reads off the handlers, corrected and completed."""

import re
from http import HTTPStatus

import msgspec
from litestar import Litestar, Router
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme, Tag
from litestar.routes import HTTPRoute

from arena.web.requests import Request
from arena.web.shapes import AMENDMENTS, PARAMETERS, SCHEMAS, Json, reference

_ERRORS = {
    "400": "A parameter, the body or a record in it cannot be used.",
    "401": "The token is missing, wrong or revoked.",
    "403": "The caller's role is too low, or the token is read-only.",
    "404": "It does not exist, or the caller is not a member of its arena.",
    "409": "The request contradicts what is stored.",
    "413": "The request is over a limit, which the answer names.",
    "503": "The database cannot be reached. Try again.",
}
_ONLY_FOR_CHANGES = {"409", "413"}
# The framework names `Page[Arena]` as `Page_arena.model.arenas.Arena_`.
_PAGE_NAME = re.compile(rb"Page_[\w.]+\.(\w+)_")


class _Served(JsonRenderPlugin):
    def render(self, request: Request, openapi_schema: Json) -> bytes:
        return msgspec.json.encode(document(request.app))


def config(version: str, router: Router, topics: list[str]) -> OpenAPIConfig:
    return OpenAPIConfig(
        title="Arena",
        version=version,
        description="Send a token as `Authorization: Bearer TOKEN`. An empty query parameter counts as not given.",
        tags=[Tag(topic) for topic in topics],
        openapi_router=router,
        render_plugins=[_Served(path=["/", "/openapi.json"])],
        components=Components(security_schemes={"token": SecurityScheme(type="http", scheme="bearer")}),
        security=[{"token": []}],
        use_handler_docstrings=True,
        operation_id_creator=lambda handler, _method, _path: handler.handler_name,
    )


def document(app: Litestar) -> Json:
    whole: Json = msgspec.json.decode(_PAGE_NAME.sub(rb"\1Page", msgspec.json.encode(app.openapi_schema.to_schema())))
    for path in whole["paths"].values():
        for method, operation in path.items():
            _complete(method, operation)
    schemas = whole["components"]["schemas"] | _request_schemas(app) | SCHEMAS
    whole["components"]["schemas"] = dict(sorted(schemas.items()))
    whole["components"]["responses"] = {
        _error_name(status): {
            "description": meaning,
            "content": {"application/problem+json": {"schema": reference("Problem")}},
        }
        for status, meaning in _ERRORS.items()
    }
    return whole


def _request_schemas(app: Litestar) -> Json:
    """From the library that checks them, as the framework leaves out that unknown fields are refused."""
    handlers = [each for route in app.routes if isinstance(route, HTTPRoute) for each in route.route_handlers]
    bodies = [each.parsed_fn_signature.parameters.get("data") for each in handlers if each.resolve_include_in_schema()]
    types = [body.annotation for body in bodies if body]
    return msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")[1]


def _complete(method: str, operation: Json) -> None:
    name = operation["operationId"]
    if " " not in operation["summary"]:  # None was given, so it is the handler's name run together.
        operation["summary"] = name.replace("_", " ").capitalize()
    operation["parameters"] = [_parameter(each) for each in operation.get("parameters", [])]
    for status, response in operation["responses"].items():
        response["description"] = HTTPStatus(int(status)).phrase
    _merge(operation, AMENDMENTS.get(name, {}))
    for status in _ERRORS:
        if method != "get" or status not in _ONLY_FOR_CHANGES:
            operation["responses"][status] = {"$ref": f"#/components/responses/{_error_name(status)}"}
    operation["responses"] = dict(sorted(operation["responses"].items()))


def _parameter(parameter: Json) -> Json:
    """A query cannot say null, and a default of "" only stands for "not given"."""
    schema = parameter["schema"]
    choices = [each for each in schema.pop("oneOf", []) if each.get("type") != "null"]
    if choices:
        schema |= choices[0] if len(choices) == 1 else {"oneOf": choices}
    if "enum" in schema:
        schema |= {"type": "string", "enum": [value for value in schema["enum"] if value is not None]}
    if schema.get("default") == "":
        del schema["default"]
    description = parameter.get("description") or PARAMETERS.get(parameter["name"])
    kept = {key: parameter[key] for key in ("name", "in", "required", "schema")}
    return kept | ({"description": description} if description else {})


def _merge(target: Json, changes: Json) -> None:
    for key, change in changes.items():
        if change is None:
            target.pop(key, None)
        elif isinstance(change, dict):
            _merge(target.setdefault(key, {}), change)
        elif isinstance(change, list):
            target[key] = target.get(key, []) + change
        else:
            target[key] = change


def _error_name(status: str) -> str:
    return f"Problem{status}"
