"""Hold what a person said about their files against what the files turned out to have."""

from collections.abc import Iterator
from dataclasses import replace

from arena.base.wording import listed, quoted
from arena.errors import InvalidInput
from arena.imports.fields import ColumnsWanted, Naming, nearest_field, plain
from arena.imports.table import Batch, Reading, Table
from arena.imports.validation import cells

_MAX_HEADERS = 30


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
    return _with_constants(table, dict(zip(("variant_a", "variant_b"), reading.naming.sides, strict=True)))


def with_variant(tables: list[Table], reading: Reading) -> list[Table]:
    """The given variant is that of the outputs which name none. If they all name the same one, it takes its place."""
    variant = reading.naming.variant
    if variant is None:
        return tables
    named = {place: _variants_in(table) for place, table in enumerate(tables) if table.kind in ("outputs", "results")}
    every_name = set().union(*named.values())
    for place, names in named.items():
        table, others = tables[place], listed(sorted(map(quoted, names - {"", variant})))
        if not others:
            continue
        if len(every_name) == 1:
            reading.remarks.warn(table.label, [], f"read as {quoted(variant)}, though the rows name {others}.")
            tables[place] = _with_constants(table, {"variant": variant})
        elif "" in every_name and ("" not in names or plain(table.layout.headers.get("variant", "")) == "variant"):
            reading.remarks.warn(table.label, [], f"rows that name a variant keep it, and are not {variant}.")
        else:
            raise InvalidInput(
                f"{table.label}: {quoted(variant)} is given as the variant, and rows name {others}. "
                "Leave out --variant, or the column. To give one of them another name, use --rename FROM=TO."
            )
    return tables


def noting_unread_columns(table: Table, reading: Reading) -> Table:
    def batches() -> Iterator[Batch]:
        for batch in table.batches():
            unread = [header for header in batch.unread if header != "canary"]
            near = {header: nearest_field(table.kind, header, batch.columns) for header in unread[:_MAX_HEADERS]}
            for header, field in near.items():
                if field and not table.layout.tool:
                    unread.remove(header)
                    reading.remarks.warn(table.label, [], f"the column {quoted(header)} is ignored. Is it {field}?")
            if unread and reading.names_unread_columns:
                columns = listed([quoted(header, 30) for header in unread], _MAX_HEADERS)
                reading.remarks.warn(table.label, [], f"these columns are ignored: {columns}.")
            yield batch

    return replace(table, batches=batches)


def _variants_in(table: Table) -> set[str]:
    """A row that names none gives the empty name."""
    return {
        str(cell).strip() if cells.is_filled(cell) else ""
        for batch in table.batches()
        for cell in batch.columns.get("variant", [None])
    }


def _with_constants(table: Table, constants: dict[str, str]) -> Table:
    def batches() -> Iterator[Batch]:
        for batch in table.batches():
            given = {field: [cell] * len(batch.rows) for field, cell in constants.items()}
            yield batch._replace(columns={**batch.columns, **given})

    headers = {field: field for field in constants} | table.layout.headers
    return replace(table, layout=table.layout._replace(headers=headers), batches=batches)
