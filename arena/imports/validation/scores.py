"""A table's rows as checked scores: a variant's on an outside benchmark, or a judge's result for an output."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from arena.base.names import MAX_NAME_LENGTH, checked_name
from arena.base.wording import quoted
from arena.errors import InvalidInput
from arena.imports.fields import SCORE_ON, plain
from arena.imports.table import Reading, Table
from arena.imports.validation import cells
from arena.imports.validation.columns import Columns, Records
from arena.records import Conversation

_POSITION = re.compile(r"|rank|index|unnamed\d+")  # Of a row. The first is `#`, and the last is as pandas writes it.
# Wider than what is accepted, so that a column of `71.5 ± 0.3` is refused and not passed over. Not a date, though.
_NUMERIC = re.compile(r"(?!\d+[-/.]\d+[-/.]\d|\d{4}-\d\d)[\W_]*\d(?:[\W\d]|[eE](?=[-+\d]))*")
_WORDS = {
    **dict.fromkeys(("true", "yes", "pass", "passed"), 1.0),
    **dict.fromkeys(("false", "no", "fail", "failed"), 0.0),
}
Direction = Literal["higher", "lower"]  # Which is better.


class BenchmarkScore(NamedTuple):
    row: int
    benchmark: str
    variant: str
    score: float


def read_scores(table: Table, reading: Reading) -> Iterator[BenchmarkScore]:
    """Bad rows are left out and reported to `reading.remarks`. An empty cell is no score."""
    scored = _fields_with_scores(table, reading)
    number = cells.amounts(
        lambda: map(_without_per_cent, table.cells(*scored)), doubt_points=table.separator == ";", signed=True
    )
    passed_over: dict[str, None] = {}
    for batch in table.batches():
        columns = Columns(table.label, batch, reading.remarks)
        variants, named = columns.read("variant", cells.name), columns.read("benchmark", cells.name)
        columns.refuse(~variants.array(bool, bool), "variant is empty.")
        if "benchmark" in table.layout.headers:
            columns.refuse(~named.array(bool, bool), "benchmark is empty.")
        kept = named.array(lambda name: not name or is_score(name), bool)
        passed_over.update(dict.fromkeys(name for name in named.values if name and not is_score(name)))
        by_field = {field: columns.read(field, lambda cell: number(_without_per_cent(cell))) for field in scored}
        for field, scores in by_field.items():
            header = cells.name(cells.storable(field.removeprefix(SCORE_ON))) or ""
            given = scores.array(lambda score: score is not None, bool) & kept & ~columns.refused
            for place in np.flatnonzero(given).tolist():
                benchmark, variant, score = named.at(place) or header, variants.at(place), scores.at(place)
                assert variant is not None and score is not None
                yield BenchmarkScore(batch.rows[place], benchmark, reading.naming.rename(variant), score)
    for name in passed_over:
        reading.remarks.warn(table.label, [], _not_a_score(name))


def _fields_with_scores(table: Table, reading: Reading) -> list[str]:
    """A leaderboard also has columns of ranks and of words, such as a licence."""
    if "benchmark" in table.layout.headers:
        return ["score"]
    with_numbers: dict[str, bool] = {}
    for batch in table.batches():
        for field, column in batch.columns.items():
            if field.startswith(SCORE_ON) and not with_numbers.get(field):
                with_numbers[field] = any(map(_looks_like_number, column))
    scored = []
    for field, has_numbers in with_numbers.items():
        header = field.removeprefix(SCORE_ON)
        if has_numbers and not is_score(header[: 2 * MAX_NAME_LENGTH]):
            reading.remarks.warn(table.label, [], _not_a_score(header))
        elif has_numbers and not _POSITION.fullmatch(plain(header[:100])):
            checked_name(cells.storable(header[: 2 * MAX_NAME_LENGTH]), f"{table.label}: the column")
            scored.append(field)
        else:
            reading.remarks.warn(table.label, [], f"the column {quoted(header)} is passed over, as it holds no scores.")
    return sorted(scored)


def _not_a_score(name: str) -> str:
    return (
        f"{quoted(name)} is passed over, as it names a price, a speed or a size. "
        "If it is a score, give it a name with the word score."
    )


def _looks_like_number(cell: Any) -> bool:
    return cells.is_filled(cell) and not isinstance(cell, bool) and bool(_NUMERIC.fullmatch(str(cell)[:100].strip()))


def _without_per_cent(cell: Any) -> Any:
    return cell.strip().removesuffix("%") if isinstance(cell, str) else cell


class ResultRecord(NamedTuple):
    row: int
    prompt_id: str | None
    conversation: Conversation | None
    variant: str
    sample: int
    result: float | None


def read_results(table: Table, reading: Reading) -> Iterator[Records[ResultRecord]]:
    """Bad rows are left out and reported to `reading.remarks`. An empty result is an abstention."""
    naming = reading.naming
    number = cells.amounts(lambda: table.cells("result"), doubt_points=table.separator == ";", signed=True)

    def result(cell: Any) -> float | None:
        word = (cells.value(cell) or "").lower()
        if word.isalpha() and word not in _WORDS:
            raise InvalidInput(f"{quoted(cell)} is not a number, true, false, pass or fail")
        return _WORDS[word] if word in _WORDS else number(cell)

    for batch in table.batches():
        columns = Columns(table.label, batch, reading.remarks)
        ids = columns.read("prompt_id", cells.name)
        prompts = columns.read("prompt", partial(cells.prompt, reading.limits))
        variants = columns.read("variant", lambda cell: naming.rename(cells.name(cell) or naming.variant or ""))
        samples, results = columns.read("sample", cells.sample), columns.read("result", result)
        columns.refuse(~(ids.array(bool, bool) | prompts.array(bool, bool)), "there is no prompt or prompt_id.")
        columns.refuse(~variants.array(bool, bool), "variant is empty.")
        records = map(ResultRecord, batch.rows, ids, prompts, variants, samples, results)
        yield Records([each for place, each in enumerate(records) if not columns.refused[place]], batch.position)


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{words})s?(?![a-z])")


_HIGHER = _any_word("acc|accuracy|win ?rate|higher is better")
_LOWER = _any_word(
    "err|error|wer|cer|loss|perplexity|ppl|bpb|mae|mse|rmse|ece|brier|fid|lpips|hallucination|toxicity|refusal"
    "|fail|failure|rank|lower is better"
)
_NO_SCORE = _any_word(
    "price|pricing|cost|usd|eur|dollar|latency|ttft|tps|throughput|speed|ms|sec|second|time|duration|token"
    "|param|parameter|size|memory|vram|gb|context|length|year|vote|ci|std|stderr"
)
_SCORE_ALL_THE_SAME = _any_word("score|bench|benchmark|eval|qa|long context|length controlled")


def direction_of(name: str) -> Direction | None:
    """None where the name does not tell."""
    if "↑" in name or "↓" in name:
        return "higher" if "↑" in name else "lower"
    higher, lower = (bool(words.search(_spaced(name))) for words in (_HIGHER, _LOWER))
    return None if higher == lower else "higher" if higher else "lower"


def is_score(name: str) -> bool:
    """False for a price, a latency or a size. Such a number may well rise with the ratings, and measures no quality."""
    words = _spaced(name)
    if _SCORE_ALL_THE_SAME.search(words) or _HIGHER.search(words):
        return True
    return not (_NO_SCORE.search(words) or re.search("[$€£¥]", name))


def _spaced(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name)).lower()
