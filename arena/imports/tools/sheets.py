"""Sheets with a column for each variant, and side-by-side sheets, which also say which of two won."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from arena.base.wording import listed, quoted
from arena.errors import InvalidInput
from arena.imports.fields import Layout, Naming, VariantsWanted, check_width, fields_of, headers_named, plain
from arena.imports.table import Reading, Table
from arena.imports.tools import chats, tool
from arena.imports.tools.tool import FIRST_WINS, SECOND_WINS, Answer, Battle, Fields, Item, Note, Tool
from arena.imports.validation import cells
from arena.imports.validation.votes import KEYWORDS
from arena.media import medium_of_file

VOTERS = ("voter", "rater", "annotator", "reviewer", "grader")
OF_RATER = {"voter": VOTERS, "criterion": ("criterion",), "time": ("time",)}
ANSWERS = ("output", "response", "answer", "reply", "completion", "generation", "prediction", "text")

_OUTPUT_OF = "output of "  # With a header, the field of a variant's column.
_RATING_OF = "rating of "
_OF_PROMPT = {
    "prompt": ("prompt", "question", "query", "input"),
    "prompt_id": ("prompt_id", "question_id"),
    **{field: (field,) for field in ("category", "reference", "sealed", "series", "sample", "contexts")},
}
_OF_VOTE = {
    "winner": ("winner", "preferred", "preference", "better", "best", "which is better", "which won", "vote"),
    "variant_a": ("variant_a", "model_a"),
    "variant_b": ("variant_b", "model_b"),
    **{field: (field,) for field in ("comment", "vote_id")},
    **OF_RATER,
}
_SIDE = re.compile(f"(?:{'|'.join(ANSWERS)}|option)([ab12])")
# Words in the headers of columns that seldom hold a variant's outputs.
_OTHER_WORDS = re.compile(
    r"\b(?:note|comment|remark|feedback|reason|rationale|explanation|why|id|no|nr|number|index|row|unnamed|date|time"
    r"|timestamp|topic|subject|domain|type|tag|label|language|lang|difficulty|level|priority|source|url|link|status"
    r"|author|owner|name|title|description|split|expected|gold|golden|ideal|correct|truth|target|solution|reference"
    r"|rubric|criteria|context|system|prompt|question|category|score|rating|grade|star|rank|cost|latency|token|length"
    rf"|winner|verdict|choice|pick|result|{'|'.join(VOTERS)})s?\b"
)
_NUMBER_OR_FLAG = re.compile(r"[\W\d]+|true|false|yes|no|pass|fail", re.IGNORECASE)
_ROWS_TO_LOOK_AT = 200


def layout_of(label: str, headers: Sequence[str], mapped: Mapping[str, str], naming: Naming) -> Layout | None:
    """With the variants that were named, or else with every column that is no field. `settled` checks those."""
    named = _among(headers, naming.variants)
    free = [header for header in headers if header not in named]
    fields = found_among(label, free, _OF_PROMPT | _OF_VOTE, mapped)
    if "winner" not in fields:
        rated = _rating_columns(named or free, free, has_voter="voter" in fields)
        fields = rated | {
            name: each for name, each in fields.items() if name not in _OF_VOTE or (rated and name in OF_RATER)
        }
    others = [header for header in free if header.strip() and header not in fields.values()]
    if named:
        columns = named if fields.keys() & {"prompt", "prompt_id"} else []
    elif "prompt" not in fields:
        return None
    elif "winner" in fields and (sides := _sides(others)):
        columns = sides
    elif naming.guesses and fields.keys().isdisjoint(("variant_a", "variant_b")):
        own = set(map(plain, (*fields_of("outputs"), *fields_of("votes"), "model")))
        columns = [header for header in others if plain(header[:100]) not in own]
        if sum(map(may_name_variant, columns)) < 2 or any(plain(each[:100]) in ("variant", "model") for each in others):
            return None
    else:
        return None
    if not columns:
        return None
    check_width(label, len(columns))
    if len(names := [header.strip() for header in columns]) > len(set(names)):
        raise InvalidInput(f"{label}: two columns are named {quoted(max(names, key=names.count))}. Rename one.")
    fields |= {_OUTPUT_OF + header.strip(): header for header in _sides(columns, exactly=True) or columns}
    return Layout("outputs", fields, fields, headers, (SIDE_BY_SIDE if "winner" in fields else WIDE).name)


def rating_words(*, has_voter: bool) -> tuple[str, ...]:
    """With no voter beside them, grades and scores may be a program's."""
    return ("rating", "stars", "star rating", *("grade", "score", "pass", "passed", "pass/fail") * has_voter)


def _rating_columns(variants: Sequence[str], headers: Sequence[str], *, has_voter: bool) -> dict[str, str]:
    """Such as `heron rating` or `Stars (heron)`."""
    by_spelling = {plain(header[:100]): header for header in headers}
    words = list(map(plain, rating_words(has_voter=has_voter)))
    return {
        _RATING_OF + variant.strip(): by_spelling[spelling]
        for variant in variants
        if may_name_variant(variant) and (name := plain(variant[:100]))
        for word in words
        for spelling in (name + word, word + name)
        if spelling in by_spelling
    }


def found_among(
    label: str, headers: Sequence[str], spellings: Mapping[str, Sequence[str]], mapped: Mapping[str, str]
) -> dict[str, str]:
    """For each field, the header that is mapped to it, or else that has the first of its spellings."""
    free = [header for header in headers if header not in mapped.values()]
    found = {}
    for field, names in spellings.items():
        own = [mapped[field]] if field in mapped else headers_named(label, names, free).values()
        if header := next((header for header in own if header in headers), None):
            found[field] = header
    return found


def may_name_variant(header: str) -> bool:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", header[:100]).lower()
    return bool(words.strip()) and plain(words) not in ANSWERS and not _OTHER_WORDS.search(words)


def settled(table: Table, reading: Reading) -> Table:
    """Asks unless it is plain which columns are variants."""
    if table.layout.tool not in (WIDE.name, SIDE_BY_SIDE.name):
        return table
    headers = {field: header for field, header in table.layout.headers.items() if field.startswith(_OUTPUT_OF)}
    columns = _first_rows(table)
    filled = {header: _texts(columns.get(field, ())) for field, header in headers.items()}
    for header, texts in filled.items():
        if texts and all(map(medium_of_file, texts)):
            advice = "Give each a row, with the columns prompt, variant and image or audio."
            raise InvalidInput(f"{table.label}: the column {quoted(header)} names files. {advice}")
    is_vote = table.layout.tool == SIDE_BY_SIDE.name
    is_told = bool(_among(table.layout.found, reading.naming.variants) or (is_vote and _sides(list(filled))))
    likely = list(filled) if is_told else _likely(filled)
    if is_vote and not is_told:
        winners = {text.casefold() for text in _texts(columns.get("winner", ()))}
        won = [header for header in filled if header.strip().casefold() in winners]
        if len(filled) == 2 and won:
            likely = list(filled)
        elif len(won) == 2 and set(likely) <= set(won):
            kept = {field: header for field, header in headers.items() if header in won}
            return _without(table, headers.keys() - kept.keys(), reading)
    if is_vote and len(likely) > 2:
        cause = (
            f"{table.label}: a winner is one of two variants, and there are {len(likely)}. "
            "Give each pair a row, or rate each output. To read the outputs alone, map winner to '-'."
        )
        raise InvalidInput(cause)
    if is_vote and not len(likely) == len(filled) == 2:
        raise VariantsWanted(
            f"{table.label}: which two columns hold the outputs that were compared?", table.layout.found, likely
        )
    if doubtful := [quoted(header) for header in filled if header not in likely]:
        cause = (
            f"{table.label}: there seems to be a column for each variant, but {listed(doubtful)} may be something else."
        )
        raise VariantsWanted(cause + _other_readings(filled, likely), table.layout.found, likely)
    if not (is_told or is_vote):
        reading.remarks.warn(
            table.label, [], f"read as a column for each variant: {listed(list(map(quoted, likely)), 20)}."
        )
    return table


def _other_readings(filled: Mapping[str, list[str]], likely: Sequence[str]) -> str:
    if winners := [header for header, texts in filled.items() if _are_winners(texts, filled)]:
        return f" If {quoted(winners[0])} says which won, map it to winner."
    if likely:
        return ""
    return " If these are ratings and not outputs, give each a row, with the columns prompt, variant and rating."


def _are_winners(texts: Sequence[str], headers: Iterable[str]) -> bool:
    sides = {*KEYWORDS, *(plain(header[:100]) for header in headers)}
    return bool(texts) and all(plain(text) in sides for text in texts)


def _without(table: Table, fields: set[str], reading: Reading) -> Table:
    dropped = [quoted(header) for field, header in table.layout.headers.items() if field in fields]
    reading.remarks.warn(
        table.label, [], f"no winner names {listed(dropped, last='or')}, so only the other two are read."
    )
    return table.without(fields)


def _among(headers: Sequence[str], wanted: Iterable[str]) -> list[str]:
    """In the order of the sheet, which is what `left` and `a` refer to."""
    names = {name for each in wanted for name in headers_in(each, headers)}
    loosely = {name.strip().casefold() for name in names.difference(headers)}
    return [header for header in headers if header in names or header.strip().casefold() in loosely]


def headers_in(choice: str, headers: Sequence[str]) -> list[str]:
    """One choice may list several, unless a header has the comma itself."""
    return [choice] if choice in headers else [name for name in choice.split(",") if name.strip()]


def _sides(headers: Sequence[str], *, exactly: bool = False) -> list[str]:
    """Two such as `Answer A` and `Answer B`, which name no variants."""
    found = sorted((side[1], header) for header in headers if (side := _SIDE.fullmatch(plain(header[:100]))))
    is_pair = "".join(mark for mark, _ in found) in ("ab", "12") and not (exactly and len(headers) > 2)
    return [header for _, header in found] if is_pair else []


def _first_rows(table: Table) -> Mapping[str, Sequence[Any]]:
    return next((batch.columns for batch in table.batches()), {})


def _texts(column: Iterable[Any]) -> list[str]:
    return [str(cell)[:1000].strip() for cell in islice(filter(cells.is_filled, column), _ROWS_TO_LOOK_AT)]


def _likely(filled: Mapping[str, list[str]]) -> list[str]:
    """Beside outputs, a column of notes is sparse, and one of labels is short or repeats itself."""
    most = max(len(set(texts)) for texts in filled.values())
    lengths = {header: sum(map(len, texts)) / max(len(texts), 1) for header, texts in filled.items()}
    return [
        header
        for header, texts in filled.items()
        if may_name_variant(header)
        and 2 * len(set(texts)) >= most
        and 10 * lengths[header] >= max(lengths.values())
        and not all(map(_NUMBER_OR_FLAG.fullmatch, texts))
        and not _are_winners(texts, filled)
    ]


def _outputs(record: Fields) -> dict[str, str]:
    names = {field: field.removeprefix(_OUTPUT_OF) for field in record if field.startswith(_OUTPUT_OF)}
    return {name: tool.text(record[field], quoted(name)) or "" for field, name in names.items()}


def _details(record: Fields) -> Fields:
    return {"contexts": record.get("contexts")}


def _answers(record: Fields, variants: Iterable[Any]) -> Iterator[Item]:
    prompt, details = chats.prompt(record.get("prompt"), "prompt"), _details(record)
    if "sample" in record and "winner" not in record:
        try:
            details = {**details, "sample": cells.sample(record["sample"])}
        except InvalidInput as error:
            raise InvalidInput(f"sample {error}.") from None
    for variant, (header, text) in zip(variants, _outputs(record).items(), strict=True):
        if text.strip():
            rated = {"rating": record[_RATING_OF + header]} if _RATING_OF + header in record else {}
            yield Answer(text, variant, prompt, details={**details, **rated})
        else:
            yield Note(f"the cell of {quoted(header)} is empty, so it has no output for this prompt.")


def _read_wide(record: Fields) -> Iterator[Item]:
    return _answers(record, _outputs(record))


def _read_side_by_side(record: Fields) -> Iterator[Item]:
    outputs = _outputs(record)
    (left, right), (first, second) = outputs, outputs.values()
    variants, winner = (left, right), record["winner"]
    if _sides([left, right]):
        variants = record.get("variant_a"), record.get("variant_b")  # type: ignore[assignment]
        by_header = {plain(left): FIRST_WINS, plain(right): SECOND_WINS}
        by_number = {"1": FIRST_WINS, "2": SECOND_WINS} if plain(left).endswith("1") else {}
        word = tool.name(winner, "winner") or ""
        winner = by_number.get(word) or by_header.get(plain(word), winner)
    if cells.is_filled(winner):
        yield Battle(chats.prompt(record.get("prompt"), "prompt"), variants, (first, second), winner, _details(record))
    else:
        yield Note("there is no winner, so the row gives no vote.")
        if all(map(cells.is_filled, variants)):
            yield from _answers(record, variants)


WIDE = Tool("a column for each variant", _read_wide, needs=())
SIDE_BY_SIDE = Tool("a side-by-side sheet", _read_side_by_side, needs=())
