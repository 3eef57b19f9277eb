"""What a table in another tool's layout holds, record by record."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from arena.errors import InvalidInput
from arena.imports.fields import plain
from arena.imports.remarks import Remarks
from arena.imports.table import Table
from arena.imports.tools import tool
from arena.imports.tools.recognition import DETAILS, TOOLS
from arena.imports.tools.tool import Answer, Battle, Fields, Note, Question, Skipped
from arena.imports.validation import cells

Found = Question | Answer | Battle


class Items:
    def __init__(self, table: Table, sides: tuple[str, str] | None) -> None:
        self.table, self.tool, self._sides = table, TOOLS[table.layout.tool or ""], sides
        own = set(map(plain, self.tool.headers))
        self._details = [field for field in DETAILS if plain(field) not in own and field != "escaped"]

    def read(self, remarks: Remarks) -> Iterator[tuple[int, Found, int]]:
        """Each item with its row and its position. Records that give none are reported to `remarks`."""
        label = self.table.label
        for row, record, position in self._records():
            try:
                items = list(self._of_record({**record, **self._facts}))
            except Skipped as cause:
                remarks.warn(label, [row], f"left out, as {cause}")
            except InvalidInput as error:
                remarks.refuse(label, [row], error)
            except RecursionError:
                remarks.refuse(label, [row], "a value is nested too deeply.")
            else:
                for item in items:
                    if isinstance(item, Note):
                        remarks.warn(label, [row], item.cause)
                    else:
                        yield row, item, position

    @cached_property
    def _facts(self) -> Fields:
        return self.tool.survey(record for _, record, _ in self._records()) if self.tool.survey else {}

    def _records(self) -> Iterator[tuple[int, dict[str, Any], int]]:
        for batch in self.table.batches():
            columns = {name: batch.unescaped(name) for name in batch.columns}
            for place, row in enumerate(batch.rows):
                record = dict.fromkeys(self.table.layout.headers)
                record.update((name, _as_in_a_file(column[place])) for name, column in columns.items())
                yield row, record, batch.position

    def _of_record(self, record: Fields) -> Iterator[Found | Note]:
        given = {field: record[field] for field in self._details if record.get(field) not in (None, "")}
        for item in self.tool.read(record):
            if isinstance(item, Battle):
                yield from self._with_sides(replace(item, details={**item.details, **given}))
            else:
                yield item if isinstance(item, Note) else replace(item, details={**item.details, **given})

    def _with_sides(self, battle: Battle) -> Iterator[Battle | Note]:
        a, b = (tool.name(variant, "the variant") for variant in battle.variants)
        if a and b:
            if self._sides and self._sides != (a, b):
                yield Note("votes that name their variants keep them.")
        elif a or b:
            raise InvalidInput("only one of the two variants is named.")
        elif self._sides:
            a, b = self._sides
        elif self.tool.unnamed_sides:
            a, b = self.tool.unnamed_sides
            yield Note(f"no variants are named, so they are called {a!r} and {b!r}.")
        else:
            raise InvalidInput(
                "the two variants are not named. Give the left one with --variant-a and the right one with "
                "--variant-b, or name them on the upload page."
            )
        if a == b:
            raise Skipped("a variant is compared against itself.")
        yield replace(battle, variants=(a, b))


def _as_in_a_file(cell: Any) -> Any:
    """A data frame holds an empty cell as NaN, and a list as an array."""
    if isinstance(cell, np.ndarray):
        return list(map(_as_in_a_file, cell.tolist()))
    if isinstance(cell, dict) and any(isinstance(value, np.ndarray | dict) for value in cell.values()):
        return {key: _as_in_a_file(value) for key, value in cell.items()}
    return "" if cell is not None and cells.is_missing(cell) else cell
