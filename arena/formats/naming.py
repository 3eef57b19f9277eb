"""Hold what a person said about their files against what the files turned out to have."""

from collections.abc import Iterator
from dataclasses import replace

from arena.formats.fields import ColumnsWanted, Naming
from arena.formats.table import Batch, Reading, Table
from arena.model.wording import listed, quoted


def check_mapped_columns(tables: list[Table], naming: Naming) -> None:
    """A mapping serves the files that have its column, so it is a mistake only if none of them does."""
    found = {field for table in tables for field in naming.among(table.layout.found)}
    if tables and (missing := [field for field in naming.columns if field not in found]):
        columns = listed([f"{quoted(naming.columns[field])} (for {field})" for field in missing], last="or")
        headers = (header for table in tables for header in table.layout.found)
        raise ColumnsWanted(f"{listed([table.label for table in tables])}: there is no column {columns}.", headers)


def with_sides(table: Table, reading: Reading) -> Table:
    if table.kind != "votes" or reading.naming.sides is None:
        return table
    if "variant_a" in table.layout.headers:
        reading.remarks.warn(table.label, [], "votes that name their variants keep them.")
        return table
    sides = dict(zip(("variant_a", "variant_b"), reading.naming.sides, strict=True))

    def batches() -> Iterator[Batch]:
        for batch in table.batches():
            given = {side: [name] * len(batch.rows) for side, name in sides.items()}
            yield batch._replace(columns={**given, **batch.columns})

    headers = {side: side for side in sides} | table.layout.headers
    return replace(table, layout=table.layout._replace(headers=headers), batches=batches)
