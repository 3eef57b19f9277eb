"""Store scores on outside benchmarks."""

import asyncio

from arena.base.wording import listed, quoted
from arena.imports.ops.catalogue import Catalogue
from arena.imports.queries import benchmarks
from arena.imports.table import Reading, Table
from arena.imports.validation.benchmarks import read_scores


async def add_scores(catalogue: Catalogue, tables: list[Table], reading: Reading) -> None:
    """A new score for the same variant and benchmark takes the place of the old one."""
    given: benchmarks.Scores = {}
    known = await benchmarks.of_arena(catalogue.db, catalogue.arena_id)
    for table in tables:
        for row, benchmark, variant, score in await asyncio.to_thread(list, read_scores(table, reading)):
            name = catalogue.present_name(variant)
            if name != variant and known.get((benchmark, name)) != score:
                raise catalogue.former_name_question(variant)
            if given.setdefault((benchmark, name), score) != score:
                reading.remarks.refuse(table.label, [row], f"{quoted(variant)} has two scores on {quoted(benchmark)}.")
    await benchmarks.add(catalogue.db, catalogue.import_id, given)  # All of them, so that they outlast a rollback.
    catalogue.summary.scores = sum(known.get(key) != score for key, score in given.items())
    if strangers := sorted({variant for _, variant in given if not catalogue.known_variant(variant)}):
        catalogue.summary.warnings.append(f"These have scores, and are not variants here: {listed(strangers)}.")
