"""Which header stands for which field, and whether a table holds outputs or votes."""

import difflib
import re
import shlex
import unicodedata
from collections.abc import Container, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple, Self, get_args

from arena.base.names import checked_name, optional_name
from arena.base.wording import listed, quoted
from arena.errors import InvalidInput
from arena.imports.structs import ImportOptions, Repeats, Winners
from arena.media import MEDIA, attachment_fields, file_fields

Kind = Literal["prompts", "outputs", "votes", "results", "benchmarks", "settings"]

_OTHER_SPELLINGS = {
    "variant": ("model",),
    "output": ("response",),
    "variant_a": ("model_a", "left"),
    "variant_b": ("model_b", "right"),
}
_FIELDS: Mapping[Kind, tuple[str, ...]] = {
    "votes": (
        *("vote_id", "prompt_id", "prompt", "variant_a", "variant_b", "winner", "sample_a", "sample_b"),
        *("voter", "criterion", "time", "comment", "automatic_tie", "derived", "escaped"),
    ),
    "outputs": (
        *("prompt_id", "prompt", "messages", "variant", "output", "sample", "sealed", "category", "reference"),
        *("series", "cost", "latency_ms", "cut_off", "later_turns", *file_fields(), *attachment_fields()),
        *("contexts", "leaked", "transcript", "system_prompt", "factors", "escaped"),
    ),
    "prompts": ("prompt_id", "prompt", "messages", "sealed", "category", "reference", *attachment_fields(), "escaped"),
    "results": ("prompt_id", "prompt", "variant", "sample", "result", "escaped"),
    "benchmarks": ("variant", "benchmark", "score"),
}

FACTOR = "factor."  # Before a factor's name, in the header of a column that holds its levels.
SCORE_ON = "score on "  # With a header, the field of a benchmark that has a column of its own.
RATINGS = "ratings of single outputs"  # In place of a tool, for the votes that are derived from them.
NO_COLUMN = "-"  # Mapped to a field, so that the column of its name is not read.

_MAX_COLUMNS = 500  # That are read. Only a table of benchmarks comes near it.
_MAX_PATH = 64
_FACTOR_HEADER = re.compile(r"factors?[.:] *(\S.*)", re.IGNORECASE)  # pandas flattens to `factors.model`.
_PROMPT = {"prompt_id", "prompt", "messages", *attachment_fields()}
# For each kind that is looked for on request, it takes a field out of each of these sets.
_MARKS = {"prompts": [_PROMPT - {"prompt_id"}], "results": [{"result"}, {"prompt_id", "prompt"}]}
_NOTHING: Mapping[str, str] = MappingProxyType({})


class Layout(NamedTuple):
    kind: Kind
    headers: dict[str, str]  # For each field that is present, its header as written.
    mapped: Mapping[str, str] = _NOTHING  # Those of them that do not follow from the header's spelling.
    found: Sequence[str] = ()  # Every header, used or not.
    tool: str | None = None  # Whose layout it is. Until the table is translated, the fields are that tool's.

    @property
    def unread(self) -> list[str]:
        return [header for header in self.found if header not in self.headers.values()]


class Naming(NamedTuple):
    """What the person who brings the files says about them."""

    columns: Mapping[str, str] = _NOTHING  # For a field, the header that holds it.
    sides: tuple[str, str] | None = None  # The variants of votes that name none.
    expected: Kind | None = None  # A kind that is looked for only on request, as an output's row could pass for it.
    variant: str | None = None  # Of the outputs.
    winners: Winners | None = None
    repeats: Repeats | None = None
    renamed: Mapping[str, str] = _NOTHING  # For a variant's name in the files, the name that it is to have.
    variants: Sequence[str] = ()  # The headers of the columns that each hold a variant's outputs.
    guesses: bool = False  # No usual layout was found, so unknown headers may be variants.

    @classmethod
    def of(cls, options: ImportOptions) -> Self:
        flags: dict[Kind, object] = {
            "results": options.judge,
            "prompts": options.prompts,
            "benchmarks": options.benchmarks,
        }
        kinds = [kind for kind, given in flags.items() if given]
        if len(kinds) > 1:
            raise InvalidInput("Import prompts alone, a judge's judgments and benchmark scores one after the other.")
        for given, choices in ((options.winners, get_args(Winners)), (options.repeats, get_args(Repeats))):
            if given not in (None, *choices):
                raise InvalidInput(f"{quoted(given)} is not understood. Choose {listed(choices, last='or')}.")
        fields = {plain(spelling): field for field in mappable() for spelling in _spellings(field)}
        for field, header in options.columns.items():
            if plain(field) not in fields:
                known = listed(mappable(), len(mappable()), "or")
                raise InvalidInput(f"A column cannot be mapped to {quoted(field)}. Choose {known}.")
            if not header.strip():
                raise InvalidInput(f"Say which column holds {field}.")
        a, b = optional_name(options.variant_a, "Variant A"), optional_name(options.variant_b, "Variant B")
        if (a or b) and (not a or not b or a == b):
            raise InvalidInput("Give both variant A and variant B, as two different names.")
        return cls(
            columns={fields[plain(field)]: header for field, header in options.columns.items()},
            sides=(a, b) if a and b else None,
            expected=next(iter(kinds), None),
            variant=optional_name(options.variant, "The variant"),
            variants=[options.variants] if isinstance(options.variants, str) else options.variants,
            winners=options.winners,
            repeats=options.repeats,
            renamed={
                checked_name(old, "The name"): checked_name(new, "The name") for old, new in options.rename.items()
            },
        )

    @property
    def separate(self) -> set[str]:
        """The names that were said to be variants of their own, whatever they look like."""
        return {old for old, new in self.renamed.items() if old == new}

    def rename(self, variant: str) -> str:
        return self.renamed.get(variant, variant)

    def among(self, headers: Sequence[str]) -> dict[str, str]:
        """The mapped columns that a table has, with their headers as it writes them."""
        return {field: found[0] for field, wanted in self.columns.items() if (found := located(wanted, headers))}


class ColumnsWanted(InvalidInput):
    """Mapping the columns would help. `headers` are those to choose from."""

    def __init__(self, cause: str, headers: Iterable[str], advice: str = "") -> None:
        self.headers = [header for header in dict.fromkeys(headers) if header.strip()]
        found = listed([quoted(header, 30) for header in self.headers], 20) or "none"
        self.cause, self.found = cause, f"Columns found: {found}."
        super().__init__(f"{cause} {self.found} {advice}".rstrip())


class VariantsWanted(ColumnsWanted):
    def __init__(self, cause: str, headers: Iterable[str], likely: Sequence[str]) -> None:
        self.likely = likely
        flags = " ".join(f"--variants {shlex.quote(header)}" for header in likely[:20] or ["HEADER"])
        super().__init__(cause, headers, f"Name the variants' columns, by the parameter `variants` or as in: {flags}")


class UnknownLayout(ColumnsWanted):
    def __init__(self, label: str, headers: Iterable[str]) -> None:
        advice = (
            "Outputs need 'output', 'transcript', 'image' or 'audio', and 'prompt' or 'prompt_id'. "
            "With no output, 'messages' must end in the assistant's reply or a tool call. "
            "Votes need 'variant_a', 'variant_b' and 'winner'. "
            "Say which column holds a field with --column FIELD=HEADER, or a nested one as in output=outputs.answer. "
            "With a column for each variant, name each with --variants HEADER. "
            "For votes that name no variants, give --variant-a and --variant-b. "
            "For prompts alone give --prompts, and for a 'result' of each output --judge. "
            "With --benchmarks, scores need 'variant', and 'benchmark' and 'score' or a column for each benchmark."
        )
        super().__init__(f"{label}: these are neither outputs nor votes.", headers, advice)


def located(wanted: str, headers: Sequence[str]) -> tuple[str, list[str]] | None:
    """The header that is meant, and the path within its cells, as in `outputs.choices.0.text`."""
    steps = wanted.split(".")
    for length in range(min(len(steps), _MAX_PATH), 0, -1):
        start = ".".join(steps[:length])
        alike = [header for header in headers if plain(start) and plain(header[:100]) == plain(start)]
        if start in headers or len(alike) == 1:
            return start if start in headers else alike[0], steps[length:]
    return (wanted, []) if wanted == NO_COLUMN else None


def fields_of(kind: Kind) -> tuple[str, ...]:
    of_media = [medium.field for medium in MEDIA.values()] if kind == "outputs" else []
    return tuple(dict.fromkeys((*_FIELDS[kind], *of_media)))


def mappable() -> list[str]:
    fields = (*fields_of("outputs"), *fields_of("votes"), "rating", "result", "benchmark", "score")
    return [field for field in dict.fromkeys(fields) if field != "escaped"]


def holds_outputs(fields: Iterable[str]) -> bool:
    return not {medium.field for medium in MEDIA.values()}.isdisjoint(fields)


def plain(word: str) -> str:
    """Letters and digits only, in one case: `Prompt ID`, `promptId` and `prompt_id` are alike."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", word).casefold()))


def layout_of(
    label: str,
    headers: Iterable[str],
    mapped: Mapping[str, str] = _NOTHING,
    *,
    sides_given: bool = False,
    expected: Kind | None = None,
) -> Layout | None:
    headers = list(headers)
    if expected == "benchmarks":
        found = _of_benchmarks(label, headers, mapped)
        has_scores = any(field.startswith("score") for field in found)
        return Layout(expected, found, mapped, headers) if "variant" in found and has_scores else None
    votes, outputs = _candidates("votes", headers, mapped), _candidates("outputs", headers, mapped)
    sides = votes.keys() & {"variant_a", "variant_b"}
    if "winner" in votes and len(sides) == 2:
        return Layout("votes", _only_one_each(label, votes), mapped, headers)
    asked_for = _candidates(expected, headers, mapped) if expected else {}
    if expected and all(asked_for.keys() & marks for marks in _MARKS[expected]):
        return Layout(expected, _only_one_each(label, asked_for), mapped, headers)
    # Beside a winner, an image is what was voted about.
    are_votes = "winner" in votes and sides_given and not sides
    has_runs = "transcript" in outputs or ("messages" in outputs and "winner" not in votes)
    if outputs.keys() & _PROMPT and ("output" in outputs or ((has_runs or holds_outputs(outputs)) and not are_votes)):
        return Layout("outputs", _only_one_each(label, outputs), mapped, headers)
    return Layout("votes", _only_one_each(label, votes), mapped, headers) if are_votes else None


def nearest_field(kind: Kind, header: str, present: Container[str]) -> str | None:
    """The field that a header which is not read may have been meant for."""
    fields = {
        plain(spelling): field for field in fields_of(kind) if field not in present for spelling in _spellings(field)
    }
    return next((fields[near] for near in difflib.get_close_matches(plain(header[:100]), fields, 1, 0.8)), None)


def check_width(label: str, columns: int) -> None:
    if columns > _MAX_COLUMNS:
        advice = "Give a row for each score, with the columns variant, benchmark and score."
        raise InvalidInput(f"{label}: there are more than {_MAX_COLUMNS} columns to read. {advice}")


def headers_of(label: str, layout: Layout, headers: Iterable[str]) -> dict[str, str]:
    """For one record of a table, which may have other keys than the first."""
    headers = list(headers)
    if layout.tool:
        return {name: header for name, header in layout.headers.items() if header in headers}
    if layout.kind == "benchmarks":
        return _of_benchmarks(label, headers, layout.mapped)
    of_rating = {
        field: header for field, header in layout.mapped.items() if header in headers and "rating" in layout.headers
    }
    return _only_one_each(label, _candidates(layout.kind, headers, layout.mapped)) | of_rating


def headers_named(label: str, names: Iterable[str], headers: Iterable[str]) -> dict[str, str]:
    by_spelling = _by_spelling(headers)
    return _only_one_each(label, {name: by_spelling[plain(name)] for name in names if plain(name) in by_spelling})


def _of_benchmarks(label: str, headers: list[str], mapped: Mapping[str, str]) -> dict[str, str]:
    found = _only_one_each(label, _candidates("benchmarks", headers, mapped))
    if "benchmark" in found:
        return found
    variant = found.get("variant")
    check_width(label, len(headers) if variant else 0)
    own: dict[str, list[str]] = {}
    for header in headers:
        if header.strip() and header != variant:
            own.setdefault(f"{SCORE_ON}{header}", []).append(header)
    return {"variant": variant} | _only_one_each(label, own) if variant else {}


def _candidates(kind: Kind, headers: Sequence[str], mapped: Mapping[str, str]) -> dict[str, list[str]]:
    unwanted = {field for field, header in mapped.items() if header == NO_COLUMN}
    mapped = {field: header for field, header in mapped.items() if field in fields_of(kind) and header in headers}
    by_spelling = _by_spelling(header for header in headers if header not in mapped.values())
    found = {}
    for field in fields_of(kind):
        spellings = map(plain, () if field in unwanted else _spellings(field))
        if field in mapped:
            found[field] = [header for header in headers if header == mapped[field]]
        elif best := next((by_spelling[spelling] for spelling in spellings if spelling in by_spelling), None):
            found[field] = best
    for header in headers if kind == "outputs" else ():
        if named := _FACTOR_HEADER.fullmatch(header.strip()):
            found.setdefault(FACTOR + named[1].lower(), []).append(header)
    return found


def _spellings(field: str) -> tuple[str, ...]:
    return (field, *_OTHER_SPELLINGS.get(field, ()))


def _by_spelling(headers: Iterable[str]) -> dict[str, list[str]]:
    by_spelling: dict[str, list[str]] = {}
    for header in headers:
        by_spelling.setdefault(plain(header[:100]), []).append(header)
    return by_spelling


def _only_one_each(label: str, candidates: dict[str, list[str]]) -> dict[str, str]:
    for field, headers in candidates.items():
        if len(headers) > 1:
            both = listed([quoted(header) for header in headers])
            raise InvalidInput(f"{label}: the columns {both} all mean {field}. Remove or rename all but one.")
    return {field: headers[0] for field, headers in candidates.items()}
