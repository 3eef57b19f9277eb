"""Hold what a person said about their files against what the files turned out to have."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from arena.base.wording import listed, quoted
from arena.errors import InvalidInput
from arena.imports.fields import ColumnsWanted, Layout, Naming, VariantsWanted, located, nearest_field, plain
from arena.imports.table import Batch, Reading, Table
from arena.imports.tools import sheets, tool
from arena.imports.validation import cells

_MAX_HEADERS = 30


def check_naming(tables: list[Table], naming: Naming) -> None:
    _check_mapped_columns(tables, naming)
    _check_variant_columns(tables, naming)


def _check_mapped_columns(tables: list[Table], naming: Naming) -> None:
    """A mapping serves the files that have its column, so it is a mistake only if none of them does."""
    found = {field for table in tables for field in naming.among(table.layout.found)}
    if tables and (missing := [field for field in naming.columns if field not in found]):
        columns = listed([f"{quoted(naming.columns[field])} (for {field})" for field in missing], last="or")
        headers = (header for table in tables for header in table.layout.found)
        raise ColumnsWanted(f"{listed([table.label for table in tables])}: there is no column {columns}.", headers)


def _check_variant_columns(tables: list[Table], naming: Naming) -> None:
    """Those that were named must be there. And one that is mapped to `output` must not go by the file's name."""
    headers = [header for table in tables for header in table.layout.found]
    known = {header.strip().casefold() for header in headers}
    named = (name for choice in naming.variants for name in sheets.headers_in(choice, headers))
    if tables and (missing := [quoted(name) for name in named if name.strip().casefold() not in known]):
        labels = listed([table.label for table in tables])
        raise ColumnsWanted(f"{labels}: there is no column {listed(missing, last='or')}.", headers)
    for table in tables if "output" in naming.columns and not naming.variant else ():
        layout = table.layout
        header, others = layout.headers.get("output", ""), list(filter(sheets.may_name_variant, layout.unread))
        is_plain = plain(header.partition(".")[0]).removesuffix("s") in sheets.ANSWERS
        if header and others and not (is_plain or "variant" in layout.headers):
            cause = (
                f"{table.label}: {quoted(header)} may be one of several columns that each hold a variant's outputs. "
                "To read it alone, name its variant (--variant NAME)."
            )
            raise VariantsWanted(cause, layout.found, [header, *others])


def nested_paths(layout: Layout, naming: Naming) -> dict[str, list[str]]:
    places = {field: located(path, layout.found) for field, path in naming.columns.items() if field in layout.headers}
    return {field: place[1] for field, place in places.items() if place and place[1]}


def with_nested_fields(table: Table, reading: Reading) -> Table:
    """For mappings such as `output=outputs.answer`. A run that failed has no such output, and is left out."""
    wanted, paths = reading.naming.columns, nested_paths(table.layout, reading.naming)
    if not paths:
        return table
    for field, path in paths.items():
        if all(_within(cell, path) is None for cell in table.cells(field)):
            first = tool.decoded(next(filter(cells.is_filled, table.cells(field)), None))
            keys = listed([quoted(key, 30) for key in first], 20) if isinstance(first, Mapping) else ""
            has = f" The first {quoted(table.layout.headers[field])} has {keys}." if keys else ""
            raise InvalidInput(f"{table.label}: no row has {quoted(wanted[field])} (for {field}).{has}")

    def batches() -> Iterator[Batch]:
        for batch in table.batches():
            absent = [None] * len(batch.rows)
            columns = dict(batch.columns)
            columns |= {
                field: [_within(cell, path) for cell in columns.get(field, absent)] for field, path in paths.items()
            }
            failed = {
                place for place, cell in enumerate(columns["output"] if "output" in paths else ()) if cell is None
            }
            if failed:
                rows = [batch.rows[place] for place in sorted(failed)]
                reading.remarks.warn(table.label, rows, f"left out, as there is no {quoted(wanted['output'])}.")
            if kept := [place for place in range(len(batch.rows)) if place not in failed]:
                columns = {field: [column[place] for place in kept] for field, column in columns.items()}
                yield batch._replace(rows=[batch.rows[place] for place in kept], columns=columns)

    return replace(table, batches=batches)


def _within(cell: Any, path: Sequence[str]) -> Any:
    for step in path:
        cell = tool.decoded(cell)
        if cells.is_list(cell) and re.fullmatch("-?[0-9]{1,9}", step):
            cell = cell[int(step)] if -len(cell) <= int(step) < len(cell) else None
        else:
            cell = tool.at(cell, step)
    return cell


def with_sides(table: Table, reading: Reading) -> Table:
    if table.kind != "votes" or "rating" in table.layout.headers or reading.naming.sides is None:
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
            settled = {*batch.columns, *reading.naming.columns}
            near = {header: nearest_field(table.kind, header, settled) for header in unread[:_MAX_HEADERS]}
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
