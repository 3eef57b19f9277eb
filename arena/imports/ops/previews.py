"""Show how a table was understood, before anything is stored."""

from typing import Any

from arena.base.wording import counted
from arena.errors import InvalidInput
from arena.imports.structs import Preview
from arena.imports.table import Batch, Table
from arena.imports.validation import cells

_ROWS = 5
_WIDEST_CELL = 80


def preview_of(table: Table) -> Preview:
    headers = {field: header for field, header in table.layout.headers.items() if field != "escaped"}
    batch = next(table.batches(), Batch([], {}))
    rows = [
        [_shown(field, batch.columns.get(field, [None] * _ROWS)[place]) for field in headers]
        for place in range(min(_ROWS, len(batch.rows)))
    ]
    return Preview(table.label, table.kind, cells.storable(headers), rows, table.layout.tool)


def _shown(field: str, cell: Any) -> str:
    try:
        text: str = cells.storable(cells.text(cell) or "")
    except InvalidInput:  # A list of messages, or anything at all in a column that is passed over.
        text = cells.storable(cell.shown if isinstance(cell, cells.Unreadable) else str(cell))
    if field == "output":  # Beside its variant's name, the text would spoil the owner's own voting.
        return counted(len(text), "character")
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 1] + "…"
