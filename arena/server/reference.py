"""The API's reference, drawn from its OpenAPI document so that it needs nothing from outside."""

from typing import Any, NamedTuple

from litestar import get

from arena.web.openapi import ERRORS
from arena.web.rendering import Html, page
from arena.web.requests import Request


class Operation(NamedTuple):
    method: str
    path: str
    details: dict[str, Any]


@get("/reference")
async def reference(request: Request) -> Html:
    document = request.app.openapi_schema.to_schema()
    topics: dict[str, list[Operation]] = {tag["name"]: [] for tag in document["tags"]}
    for path, methods in document["paths"].items():
        for method, details in methods.items():
            topics[details["tags"][0]].append(Operation(method.upper(), path, details))
    return page(request, "web/reference.html", topics=topics, errors=ERRORS, schemas=document["components"]["schemas"])
