"""A table's rows as checked output records."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from arena.formats import cells
from arena.formats.columns import Columns
from arena.formats.table import Reading, Table
from arena.model.names import checked_name
from arena.model.records import OutputRecord


class OutputBatch(NamedTuple):
    records: list[OutputRecord]
    position: int


def read_outputs(table: Table, reading: Reading, variant: str | None = None) -> Iterator[OutputBatch]:
    """Bad rows are left out and reported to `reading.remarks`. `variant` serves the rows that name none."""
    amount = cells.amounts(lambda: table.cells("cost", "latency_ms"), doubt_points=table.separator == ";")
    long_text = partial(cells.long_text, reading.limits)

    def output(cell: Any) -> str | None:
        # A data frame holds an empty cell as NaN. A null is a failure, which must not count as an answer.
        return None if cell is None else long_text(cell) or ""

    for batch in table.batches():
        columns = Columns(table.label, batch, reading.remarks)
        ids = columns.read("prompt_id", cells.name)
        prompts = columns.read("prompt", partial(cells.prompt, reading.limits))
        chats = columns.read("messages", partial(cells.messages, reading.limits))
        variants = columns.read("variant", cells.name)
        texts = columns.read("output", output)
        details: dict[str, Any] = {
            "sample": columns.read("sample", cells.sample),
            "sealed": columns.read("sealed", cells.flag),
            "category": columns.read("category", cells.name),
            "reference": columns.read("reference", lambda cell: long_text(cell) or None),
            "series": columns.read("series", cells.name),
            "cost": columns.read("cost", amount),
            "latency_ms": columns.read("latency_ms", amount),
            "cut_off": columns.read("cut_off", cells.flag),
            "later_turns": columns.read("later_turns", partial(cells.messages, reading.limits)),
        }

        unnamed = variant or _variant_of_file(table)
        has_prompt = ids.array(bool, bool) | prompts.array(bool, bool) | chats.array(bool, bool)
        columns.refuse(~has_prompt, "there is no prompt, messages or prompt_id.")
        columns.refuse(texts.array(lambda text: text is None, bool), 'output is missing. For a blank, give "".')
        columns.refuse(~variants.array(bool, bool) & (unnamed is None), "variant is empty.")
        if variant and any(name not in (None, variant) for name in variants.values):
            reading.remarks.warn(table.label, [], f"rows that name a variant keep it, and are not {variant}.")

        records = [
            OutputRecord(
                row=row,
                prompt_id=ids.at(place),
                conversation=chats.at(place) or prompts.at(place),
                variant=variants.at(place) or unnamed or "",
                output=texts.at(place) or "",
                **{field: column.at(place) for field, column in details.items()},
            )
            for place, row in enumerate(batch.rows)
            if not columns.refused[place]
        ]
        yield OutputBatch(records, batch.position)


def _variant_of_file(table: Table) -> str | None:
    """A gap in a variant column is a mistake, so the file's name serves only where there is no column."""
    if table.stem is None or "variant" in table.layout.headers:
        return None
    return checked_name(table.stem, "The file's name")
