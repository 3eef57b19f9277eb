"""Recognise JSON and patches, and lay JSON out."""

import re

import msgspec

_MAX_DEPTH, _MAX_TOKENS = 24, 200_000
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|\[\s*+\]|\{\s*+\}|[\[\]{},:]|[^\s\[\]{},:]++')
_PATCH = re.compile(r"\s*+(?:diff --git |--- .*+\n\+\+\+ .*+\n@@ |@@ -\d[\d,]*+ \+\d[\d,]*+ @@)")


def is_patch(text: str) -> bool:
    return bool(_PATCH.match(text))


def laid_out_json(text: str) -> str | None:
    """An object or an array with a value on each line. Only the space between tokens changes.

    Decoding it would round long numbers, drop repeated keys, and spell out names that are written as escapes.
    """
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return None
    parts, depth = list[str](), 0
    for found in _JSON_TOKEN.finditer(text):
        token = found[0]
        depth += (token in ("{", "[")) - (token in ("}", "]"))
        if depth > _MAX_DEPTH or len(parts) > _MAX_TOKENS:
            return None
        if token in ("{", "[", ","):
            token += "\n" + "  " * depth
        elif token in ("}", "]"):
            token = "\n" + "  " * depth + token
        parts.append(": " if token == ":" else token)
    return "".join(parts) + "\n"
