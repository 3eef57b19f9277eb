"""Scores on outside benchmarks: a row for each score, or a row for each variant and a column for each benchmark."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from arena.formats import cells
from arena.formats.columns import Columns
from arena.formats.fields import SCORE_ON
from arena.formats.table import Reading, Table
from arena.model.names import checked_name


class BenchmarkScore(NamedTuple):
    row: int
    benchmark: str
    variant: str
    score: float


def read_scores(table: Table, reading: Reading) -> Iterator[BenchmarkScore]:
    """Bad rows are left out and reported to `reading.remarks`. An empty cell is no score."""
    scored = {field for batch in table.batches() for field in batch.columns if field.startswith("score")}
    number = cells.amounts(lambda: table.cells(*scored), doubt_points=table.separator == ";", signed=True)

    def score(cell: Any) -> float | None:
        return number(cell.strip().removesuffix("%") if isinstance(cell, str) else cell)

    for batch in table.batches():
        columns = Columns(table.label, batch, reading.remarks)
        variants, named = columns.read("variant", cells.name), columns.read("benchmark", cells.name)
        columns.refuse(~variants.array(bool, bool), "variant is empty.")
        if "benchmark" in table.layout.headers:
            columns.refuse(~named.array(bool, bool), "benchmark is empty.")
        for field, scores in {field: columns.read(field, score) for field in sorted(scored)}.items():
            header = checked_name(cells.storable(field.removeprefix(SCORE_ON)), f"{table.label}: the column")
            for place, (row, benchmark, variant, value) in enumerate(
                zip(batch.rows, named, variants, scores, strict=True)
            ):
                if variant and value is not None and not columns.refused[place]:
                    yield BenchmarkScore(row, benchmark or header, variant, value)
