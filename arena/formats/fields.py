"""Which header stands for which field, and whether a table holds outputs or votes."""

import unicodedata
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from arena.errors import InvalidInput
from arena.model.wording import listed, quoted

Kind = Literal["outputs", "votes"]

_OTHER_SPELLINGS = {
    "variant": ("model",),
    "output": ("response",),
    "variant_a": ("model_a", "left"),
    "variant_b": ("model_b", "right"),
}
FIELDS: Mapping[Kind, tuple[str, ...]] = {
    "votes": (
        *("vote_id", "prompt_id", "prompt", "variant_a", "variant_b", "winner", "sample_a", "sample_b"),
        *("voter", "criterion", "time", "comment", "automatic_tie", "escaped"),
    ),
    "outputs": (
        *("prompt_id", "prompt", "messages", "variant", "output", "sample", "sealed", "category"),
        *("reference", "series", "cost", "latency_ms", "escaped"),
    ),
}


class Layout(NamedTuple):
    kind: Kind
    headers: dict[str, str]  # For each field that is present, its header as written.


class UnknownLayout(InvalidInput):
    def __init__(self, label: str, headers: Iterable[str]) -> None:
        found = listed([quoted(header, 30) for header in headers if header.strip()], 20) or "none"
        super().__init__(
            f"{label}: these are neither outputs nor votes. Columns found: {found}. "
            "Outputs need 'output', and 'prompt' or 'prompt_id'. "
            "Votes need 'variant_a', 'variant_b' and 'winner'."
        )


def plain(word: str) -> str:
    """Letters and digits only, in one case: `Prompt ID`, `promptId` and `prompt_id` are alike."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", word).casefold()))


def layout_of(label: str, headers: Iterable[str]) -> Layout | None:
    headers = list(headers)
    found = _candidates("votes", headers)
    if found.keys() >= {"variant_a", "variant_b", "winner"}:
        return Layout("votes", _only_one_each(label, found))
    found = _candidates("outputs", headers)
    if "output" in found and found.keys() & {"prompt_id", "prompt", "messages"}:
        return Layout("outputs", _only_one_each(label, found))
    return None


def headers_of(label: str, kind: Kind, headers: Iterable[str]) -> dict[str, str]:
    return _only_one_each(label, _candidates(kind, headers))


def _candidates(kind: Kind, headers: Iterable[str]) -> dict[str, list[str]]:
    by_spelling: dict[str, list[str]] = {}
    for header in headers:
        by_spelling.setdefault(plain(header[:100]), []).append(header)
    found = {}
    for field in FIELDS[kind]:
        spellings = map(plain, (field, *_OTHER_SPELLINGS.get(field, ())))
        if best := next((by_spelling[spelling] for spelling in spellings if spelling in by_spelling), None):
            found[field] = best
    return found


def _only_one_each(label: str, candidates: dict[str, list[str]]) -> dict[str, str]:
    for field, headers in candidates.items():
        if len(headers) > 1:
            both = listed([quoted(header) for header in headers])
            raise InvalidInput(f"{label}: the columns {both} all mean {field}. Remove or rename all but one.")
    return {field: headers[0] for field, headers in candidates.items()}
