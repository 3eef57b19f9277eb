"""What the API's routes tell Litestar's OpenAPI generator, beyond their signatures."""

from typing import Any, ClassVar

import msgspec
from litestar.handlers import HTTPRouteHandler
from litestar.openapi import ResponseSpec
from litestar.openapi.spec import (
    OpenAPIFormat,
    OpenAPIMediaType,
    OpenAPIType,
    Operation,
    Reference,
    RequestBody,
    Schema,
)

from arena.imports.fields import Kind, fields_of


class Problem(msgspec.Struct, frozen=True):
    """An error, as in RFC 9457. `detail` is meant for people."""

    title: str
    status: int
    detail: str


ERRORS = {
    400: "A parameter, the body or a record in it cannot be used.",
    401: "The token is missing, wrong or revoked.",
    403: "The caller's role is too low, or the token is read-only.",
    404: "It does not exist, or the caller is not a member of its arena.",
    409: "The request contradicts what is stored.",
    413: "The request is over a limit, which the answer names.",
    503: "The database cannot be reached. Try again.",
}

# By name, since a parameter means the same on every route that takes it.
_PARAMETERS = {
    "all_prompts": "Count open and leaked prompts too.",
    "anonymous": "Their votes stay, and lose their name for good.",
    "arena": "The arena's name.",
    "baseline": "The variant to measure against. In standings, it is pinned at 1000.",
    "benchmarks": "The files hold scores on outside benchmarks.",
    "candidate": "The variant in question.",
    "category": "Only prompts of this category.",
    "column": "`FIELD=HEADER`: read a field from this column. Repeat it for each field.",
    "confirm": "Nothing is deleted unless this names the target.",
    "create": "Create the arena if it is new.",
    "criterion": "By default `overall`, or else the arena's first.",
    "dry_run": "Say what would happen, and change nothing.",
    "encoding": "Of text files that are not UTF-8.",
    "format": "Of the answer.",
    "fresh": "In a very large arena, wait for the newest fit in place of the one before.",
    "id": "As its list gives it.",
    "judge": "In an import, whose verdicts or results these are. In standings, whose board to give.",
    "key": "As the prompt's or the output's `image` or `audio` gives it.",
    "live": "Only prompts that voters typed, and that are not yet promoted.",
    "margin": "A deficit of fewer points than this counts as better.",
    "method": "`elo` is classic online Elo.",
    "name": "Only the one of this name.",
    "open": "New prompts are open, not sealed.",
    "part": "A side, or the prompt.",
    "prompts": "The files hold prompts and no outputs.",
    "rename": "`FROM=TO`: read a variant under another name.",
    "repeats": "Where rows may repeat the votes of another file, whether they do.",
    "search": "Only prompts that hold this text.",
    "send": "Also deliver it to the members and the webhooks.",
    "series": "Group these variants as checkpoints.",
    "since": "Only votes from this day on, in UTC.",
    "source": "By default people's votes, or else the prediction.",
    "style": "Control for style.",
    "subject": "What to export.",
    "until": "Only votes up to and on this day, in UTC.",
    "variant": "In an import, for outputs that name none. In a list, only this variant's.",
    "variant_a": "The first side of votes that name none.",
    "variant_b": "The second side of votes that name none.",
    "voter": "Only this voter's votes. For owners.",
    "voter_cap": "The largest share of the weight for one voter. 1 is no cap.",
    "wait": "Answer once pending predictions are made.",
    "waiting": "Do not deal new variants until an owner activates them.",
    "winners": "Where a winner such as B is both a side and the other side's name, which it means.",
    "without_prompt": "Leave out the votes on the prompt with this `prompt_id`.",
    "without_voter": "Leave out this voter's votes.",
}


def answer(body: Any, description: str, media_type: str = "application/json") -> ResponseSpec:
    return ResponseSpec(body, generate_examples=False, description=description, media_type=media_type)


def describe(handler: HTTPRouteHandler) -> None:
    """Declares what all routes share, as Litestar has no router-wide setting for it."""
    errors = {status: answer(Problem, meaning, "application/problem+json") for status, meaning in ERRORS.items()}
    handler.responses = {**errors, **(handler.responses or {})}
    handler.summary = handler.summary or handler.handler_name.replace("_", " ").capitalize()
    if handler.operation_class is Operation:
        handler.operation_class = _Operation


class _Operation(Operation):
    body: ClassVar[RequestBody | None] = None

    def __init__(self, **fields: Any) -> None:
        super().__init__(**fields)
        self.request_body = self.request_body or self.body
        for parameter in fields["parameters"] or ():
            parameter.description = parameter.description or _PARAMETERS.get(parameter.name)
            if parameter.schema.default == "":  # It only stands for "not given".
                parameter.schema.default = None


def taking(kind: Kind | None) -> type[Operation]:
    """For a route that reads its own body: records of a kind or a file of them, or else a form of files."""
    file = Schema(type=OpenAPIType.STRING, format=OpenAPIFormat.BINARY)
    if kind:
        fields: dict[str, Schema | Reference] = {field: Schema() for field in fields_of(kind) if field != "escaped"}
        records = Schema(type=OpenAPIType.ARRAY, items=Schema(type=OpenAPIType.OBJECT, properties=fields))
        content = {"application/json": records, "application/octet-stream": file}
    else:
        files = Schema(type=OpenAPIType.ARRAY, items=file)
        content = {"multipart/form-data": Schema(type=OpenAPIType.OBJECT, properties={"files": files})}

    class Upload(_Operation):
        body = RequestBody({name: OpenAPIMediaType(schema) for name, schema in content.items()}, required=True)

    return Upload
