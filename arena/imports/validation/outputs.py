"""A table's rows as checked output records."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from arena.base.names import checked_name
from arena.base.wording import listed, quoted
from arena.imports.table import Batch, Reading, Table
from arena.imports.validation import cells
from arena.imports.validation.columns import Coded, Columns
from arena.imports.validation.images import source_in
from arena.imports.validation.namesakes import without_namesakes
from arena.imports.validation.prompts import tasks_in
from arena.records import ImageSource, OutputRecord

_IMAGES_IN_A_STEP = 16


class OutputBatch(NamedTuple):
    records: list[OutputRecord]
    position: int


def read_outputs(table: Table, reading: Reading) -> Iterator[OutputBatch]:
    """Bad rows are left out and reported to `reading.remarks`."""
    variant, image = reading.naming.variant, partial(source_in, reading.limits, table.locate)
    has_text = cache(lambda: any(map(cells.is_filled, table.cells("output"))))
    position = 0
    answers: dict[str, bool] = {}  # For each variant, whether any output is not blank.
    amount = cells.amounts(lambda: table.cells("cost", "latency_ms"), doubt_points=table.separator == ";")
    long_text = partial(cells.long_text, reading.limits)

    def output(cell: Any) -> str | None:
        # A data frame holds an empty cell as NaN. A null is a failure, which must not count as an answer.
        return None if cell is None else long_text(cell) or ""

    for batch in without_namesakes(table, reading.remarks):
        columns = Columns(table.label, batch, reading.remarks)
        tasks = tasks_in(columns, table, reading)
        variants = columns.read("variant", cells.name)
        texts = columns.read("output", output)
        images = _images(columns, batch, image, beside_text="image" in batch.columns and has_text())
        details: dict[str, Any] = {
            "sample": columns.read("sample", cells.sample),
            "sealed": columns.read("sealed", cells.flag),
            "leaked": columns.read("leaked", cells.flag),
            "category": columns.read("category", cells.name),
            "reference": columns.read("reference", lambda cell: long_text(cell) or None),
            "series": columns.read("series", cells.name),
            "cost": columns.read("cost", amount),
            "latency_ms": columns.read("latency_ms", amount),
            "cut_off": columns.read("cut_off", cells.flag),
            "later_turns": columns.read("later_turns", partial(cells.messages, reading.limits)),
        }

        unnamed = variant or _variant_of_file(table)
        columns.refuse(np.array([not any(task) for task in tasks]), "there is no prompt, messages or prompt_id.")
        missing = texts.array(lambda text: text is None, bool) & ~images.array(bool, bool)
        columns.refuse(
            missing,
            'output is missing. For a blank, give "".' if "output" in table.layout.headers else "image is empty.",
        )
        columns.refuse(~variants.array(bool, bool) & (unnamed is None), "variant is empty.")

        records = [
            OutputRecord(
                row=row,
                **tasks[place]._asdict(),
                image=images.at(place),
                variant=reading.naming.rename(variants.at(place) or unnamed or ""),
                output=texts.at(place) or "",
                **{field: column.at(place) for field, column in details.items()},
            )
            for place, row in enumerate(batch.rows)
            if not columns.refused[place]
        ]
        for record in records:
            answers[record.variant] = answers.get(record.variant, False) or bool(record.output.strip() or record.image)
        yield from _in_steps(records, position, position := batch.position)
    if silent := [quoted(name) for name, has_answered in answers.items() if not has_answered]:
        column = quoted(table.layout.headers.get("output", "output"))
        reading.remarks.warn(table.label, [], f"the column {column} is empty in every row of {listed(silent)}.")


def _in_steps(records: list[OutputRecord], start: int, end: int) -> Iterator[OutputBatch]:
    """A row with an image takes a thousand times as long, so progress is told every few of them."""
    if not any(record.image or record.prompt_image for record in records):
        yield OutputBatch(records, end)
        return
    for done in range(0, len(records), _IMAGES_IN_A_STEP):
        some = records[done : done + _IMAGES_IN_A_STEP]
        yield OutputBatch(some, start + (end - start) * (done + len(some)) // len(records))


def _images(
    columns: Columns, batch: Batch, read: Callable[[Any], ImageSource | None], *, beside_text: bool
) -> Coded[ImageSource | None]:
    """Beside a text, an image is likely to be the prompt's, or an address that means nothing here."""
    if not beside_text:
        return columns.read("image", read)
    texts = batch.columns.get("output", [None] * len(batch.rows))
    pictured = np.array(list(map(cells.is_filled, batch.columns["image"])))
    both = pictured & np.array([text is not None for text in texts])
    columns.warn(both, "the output is text, so its image is passed over. A prompt's image goes in prompt_image.")
    return columns.read("image", read, skip=both)


def _variant_of_file(table: Table) -> str | None:
    """A gap in a variant column is a mistake, so the file's name serves only where there is no column."""
    if table.stem is None or "variant" in table.layout.headers:
        return None
    return checked_name(table.stem, "The file's name")
