"""Columns beside text outputs that have the name of a field and mean something else, such as a knowledge `cutoff`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from arena.base.wording import quoted
from arena.errors import InvalidInput
from arena.imports.remarks import Remarks
from arena.imports.table import Batch, Table
from arena.imports.validation import cells
from arena.imports.validation.files import is_address, is_data_url
from arena.media import medium_of_file


def without_namesakes(table: Table, remarks: Remarks) -> Iterator[Batch]:
    """The table's batches. A column that was mapped, or that is needed to tell the prompt, always stays."""
    headers = table.layout.headers
    may_do_without = "output" in headers and not headers.keys().isdisjoint(("prompt_id", "prompt", "messages"))

    @cache
    def is_namesake(field: str) -> bool:
        what, fits = _FORMS[field]
        if fits(filter(cells.is_filled, table.cells(field))):
            return False
        column = quoted(headers.get(field, field))
        remarks.warn(table.label, [], f"the column {column} is passed over, as it does not hold {what}.")
        return True

    for batch in table.batches():
        doubtful = [field for field in _FORMS if may_do_without and field not in table.layout.mapped]
        filled = [field for field in doubtful if any(map(cells.is_filled, batch.columns.get(field, ())))]
        dropped = set(filter(is_namesake, filled))
        yield batch._replace(columns={field: each for field, each in batch.columns.items() if field not in dropped})


def _are_flags(column: Iterable[Any]) -> bool:
    """All of them, since counts begin with 0 and 1 too."""
    try:
        for cell in column:
            cells.flag(cell)
    except InvalidInput:
        return False
    return True


def _has_messages(column: Iterable[Any]) -> bool:
    return any(
        "role" in cell.lower() and cell.lstrip().startswith("[") if isinstance(cell, str) else _is_chat(cell)
        for cell in column
    )


def _is_chat(cell: Any) -> bool:
    return cells.is_list(cell) and any(isinstance(item, Mapping) for item in cell)


def _has_images(column: Iterable[Any]) -> bool:
    texts = (cell.strip() for cell in column if isinstance(cell, str))
    return any(is_data_url(text) or (medium_of_file(text) and not is_address(text)) for text in texts)


_FORMS: dict[str, tuple[str, Callable[[Iterable[Any]], bool]]] = {
    "cut_off": ("only true and false", _are_flags),
    "later_turns": ("lists of messages", _has_messages),
    "prompt_image": ("paths of images, or data: URLs", _has_images),
}
