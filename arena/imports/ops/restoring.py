"""Make an empty arena what a whole export describes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from msgspec.structs import asdict

from arena.errors import InvalidInput
from arena.imports.ops.context import ImportContext
from arena.imports.queries import setup
from arena.imports.table import Table


@asynccontextmanager
async def setup_of(context: ImportContext, tables: list[Table]) -> AsyncIterator[None]:
    """Around the loading of the tables. Among other records, the export's would count under other settings."""
    if not tables or not (given := tables[0].setup):
        yield
        return
    db, label, summary = context.db, tables[0].label, context.summary
    options = {name for name, value in asdict(context.options).items() if value} - {"dry_run", "encoding"}
    if options or sum(bool(table.setup) for table in tables) > 1 or any(table.label != label for table in tables):
        raise InvalidInput(f"{label}: this is a whole export. Import it alone, and with no options.")
    if not await setup.is_empty(db, context.arena_id):
        yield
        if summary.records:
            raise InvalidInput(
                f"{label}: this is a whole export, and the arena has other prompts or votes. "
                "Import it under a new name. To join two arenas, export the votes and the outputs."
            )
        context.amended = False  # So nothing is kept.
        summary.warnings.append("The arena is not empty, so it keeps its own settings and exclusions.")
        return
    context.limits.check("max_variants", len(given.variants), "The number of variants")
    await setup.add_names(db, context.arena_id, context.import_id, given)
    await context.read_names()
    yield
    await setup.add_settings(db, context.arena_id, given)
    summary.variants += [each.name for each in given.variants]
    summary.prompts += len(given.prompts)
    context.amended = True
