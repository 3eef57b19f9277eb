"""A table's rows as checked results: one number for an output, such as whether its unit tests passed."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from arena.base.wording import quoted
from arena.errors import InvalidInput
from arena.imports.table import Reading, Table
from arena.imports.validation import cells
from arena.imports.validation.columns import Columns
from arena.records import Conversation

_WORDS = {
    **dict.fromkeys(("true", "yes", "pass", "passed"), 1.0),
    **dict.fromkeys(("false", "no", "fail", "failed"), 0.0),
}


class ResultRecord(NamedTuple):
    row: int
    prompt_id: str | None
    conversation: Conversation | None
    variant: str
    sample: int
    result: float | None


class ResultBatch(NamedTuple):
    records: list[ResultRecord]
    position: int


def read_results(table: Table, reading: Reading) -> Iterator[ResultBatch]:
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
        ids, prompts = (
            columns.read("prompt_id", cells.name),
            columns.read("prompt", partial(cells.prompt, reading.limits)),
        )
        variants = columns.read("variant", lambda cell: naming.rename(cells.name(cell) or naming.variant or ""))
        samples, results = columns.read("sample", cells.sample), columns.read("result", result)
        columns.refuse(~(ids.array(bool, bool) | prompts.array(bool, bool)), "there is no prompt or prompt_id.")
        columns.refuse(~variants.array(bool, bool), "variant is empty.")
        records = map(ResultRecord, batch.rows, ids, prompts, variants, samples, results)
        yield ResultBatch([each for place, each in enumerate(records) if not columns.refused[place]], batch.position)
