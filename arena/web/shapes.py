"""What the OpenAPI document needs, and no handler's signature can say."""

from typing import Any

import msgspec

from arena.records import WINNERS

Json = dict[str, Any]


class Problem(msgspec.Struct, frozen=True):
    """An error, as in RFC 9457. `detail` is meant for people."""

    title: str
    status: int
    detail: str


def reference(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _field(type: str, description: str, **more: Any) -> Json:
    return {"type": type, "description": description, **more}


_PROMPT_FIELDS = {
    "prompt_id": _field("string", "Without it, prompts match by their text."),
    "prompt": _field("string", "The task, as text."),
    "messages": _field("array", "The task, as a chat.", items=reference("Message")),
    "prompt_image": _field("string", "An image that belongs to the task, as a `data:` URL."),
    "sealed": _field("boolean", "False lets the prompt into tuning exports."),
    "category": _field("string", "Of the prompt."),
    "reference": _field("string", "A known good answer."),
}

# Imports read records as they read files, with other spellings and layouts. These are the plain ones.
SCHEMAS: dict[str, Json] = {
    "Problem": msgspec.json.schema(Problem)["$defs"]["Problem"],
    "OutputRecord": {
        "type": "object",
        "description": "Needs `output` or `image`, and a prompt unless its `prompt_id` is known.",
        "properties": {
            **_PROMPT_FIELDS,
            "variant": _field("string", "Or the parameter `variant`."),
            "output": _field("string", "Kept exactly."),
            "image": _field("string", "In place of `output`: a PNG, JPEG or WebP as a `data:` URL."),
            "sample": _field("integer", "Tells a variant's outputs on one prompt apart.", minimum=0, default=0),
            "series": _field("string", "Groups variants as checkpoints."),
            "cost": _field("number", "In any one unit.", minimum=0),
            "latency_ms": _field("number", "How long the output took.", minimum=0),
            "cut_off": _field("boolean", "The model was stopped before it had finished."),
            "later_turns": _field("array", "Messages between the prompt and the output.", items=reference("Message")),
        },
    },
    "ScoreRecord": {
        "type": "object",
        "required": ["variant", "benchmark", "score"],
        "properties": {
            "variant": _field("string", "As it is named here."),
            "benchmark": _field("string", "Any name."),
            "score": _field("number", "Higher is better."),
        },
    },
    "PromptRecord": {
        "type": "object",
        "description": "Needs `prompt` or `messages`. Other fields are ignored.",
        "properties": _PROMPT_FIELDS,
    },
    "VoteRecord": {
        "type": "object",
        "description": "Other fields are ignored.",
        "required": ["winner"],
        "properties": {
            "variant_a": _field("string", "Or the parameter `variant_a`."),
            "variant_b": _field("string", "Or the parameter `variant_b`."),
            "winner": _field("string", "`a`, `b`, `tie`, `both_bad`, or the winner's name.", examples=list(WINNERS)),
            "prompt_id": _field("string", "Needed for style control."),
            "sample_a": _field("integer", "Which of the first side's outputs.", minimum=0, default=0),
            "sample_b": _field("integer", "Which of the second side's outputs.", minimum=0, default=0),
            "voter": _field("string", "Any name."),
            "criterion": _field("string", "The question that was answered.", default="overall"),
            "time": _field("string", "The time of the import, if left out.", format="date-time"),
            "comment": _field("string", "The voter's remark."),
            "vote_id": _field("string", "A vote that is sent again under its id is not added again."),
        },
    },
}

# By name, since a parameter means the same on every route that takes it.
PARAMETERS = {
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
    "key": "As the prompt's or the output's `image` gives it.",
    "live": "Only prompts that voters typed, and that are not yet promoted.",
    "margin": "A deficit of fewer points than this counts as better.",
    "method": "`elo` is classic online Elo.",
    "name": "Only the one of this name.",
    "open": "New prompts are open, not sealed.",
    "part": "A side, or the prompt.",
    "prompts": "The files hold prompts and no outputs.",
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
    "without_prompt": "Leave out the votes on the prompt with this `prompt_id`.",
    "without_voter": "Leave out this voter's votes.",
}

_TEXT = {"schema": {"type": "string"}}
_FILE = {"type": "string", "format": "binary"}
_ETAG = {"ETag": {"description": "To send back as `If-None-Match`.", "required": True, **_TEXT}}


def _body(content: Json) -> Json:
    return {"requestBody": {"required": True, "content": content}}


def _records(name: str) -> Json:
    records = {"schema": {"type": "array", "items": reference(name)}}
    return _body({"application/json": records, "application/octet-stream": {"schema": _FILE}})


_FILES = {"type": "object", "required": ["files"], "properties": {"files": {"type": "array", "items": _FILE}}}
_HELD_BACK = {"description": "For `dpo`: pairs left out as their prompts are not open.", "schema": {"type": "integer"}}
_REPORT = {"responses": {"200": {"content": {"text/html": _TEXT, "text/markdown": _TEXT}}}}

# By handler. Objects are merged into what its signature gave, lists are added to it, and None removes.
AMENDMENTS: dict[str, Json] = {
    "add_outputs": _records("OutputRecord"),
    "add_votes": _records("VoteRecord"),
    "add_prompts": _records("PromptRecord"),
    "add_benchmarks": _records("ScoreRecord"),
    "import_files": _body({"multipart/form-data": {"schema": _FILES}}),
    "export": {
        "responses": {
            "200": {
                "content": {"application/json": None, "application/x-ndjson": _TEXT, "text/csv": _TEXT},
                "headers": {"Arena-Held-Back": _HELD_BACK},
            }
        }
    },
    "get_standings": {
        "parameters": [{"name": "If-None-Match", "in": "header", "description": "An earlier `ETag`.", **_TEXT}],
        "responses": {"200": {"headers": _ETAG}, "304": {"description": "Nothing has changed.", "headers": _ETAG}},
    },
    "fresh_report": {"summary": "Get a fresh report", **_REPORT},
    "get_report": _REPORT,
    "deal_pair": {
        "responses": {
            "200": {"content": {"application/json": {"schema": {"oneOf": None, **reference("Pair")}}}},
            "204": {"description": "No pair is left for the caller."},
        }
    },
}
