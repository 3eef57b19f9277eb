"""Store scores on outside benchmarks."""

import asyncio

from arena.db import benchmarks
from arena.formats.benchmarks import read_scores
from arena.formats.table import Reading, Table
from arena.model.wording import listed, quoted
from arena.ops.importing.catalogue import Catalogue


async def add_scores(catalogue: Catalogue, tables: list[Table], reading: Reading) -> None:
    """A new score for the same variant and benchmark takes the place of the old one."""
    given: benchmarks.Scores = {}
    for table in tables:
        for row, benchmark, variant, score in await asyncio.to_thread(list, read_scores(table, reading)):
            if given.setdefault((benchmark, catalogue.present_name(variant)), score) != score:
                reading.remarks.refuse(table.label, [row], f"{quoted(variant)} has two scores on {quoted(benchmark)}.")
    known = await benchmarks.of_arena(catalogue.db, catalogue.arena_id)
    new = {key: score for key, score in given.items() if known.get(key) != score}
    await benchmarks.add(catalogue.db, catalogue.import_id, new)
    catalogue.summary.scores = len(new)
    if strangers := sorted({variant for _, variant in given if not catalogue.known_variant(variant)}):
        catalogue.summary.warnings.append(f"These have scores, and are not variants here: {listed(strangers)}.")
