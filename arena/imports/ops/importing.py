"""One import, from its files to its summary and preview."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import aclosing, suppress
from typing import Any, TypeVar

from msgspec.structs import replace

from arena.arenas.ops import access
from arena.arenas.ops import arenas as arena_ops
from arena.arenas.ops.access import admit, transaction
from arena.arenas.ops.variants import retire_older
from arena.arenas.queries import arenas
from arena.arenas.structs import Arena
from arena.base.names import optional_name
from arena.base.paging import Page
from arena.base.wording import counted, listed
from arena.config import Limits
from arena.db import locks
from arena.db.connection import Connection
from arena.endpoints.queries import runs
from arena.errors import InvalidInput
from arena.imports.fields import RATINGS, Kind, Naming
from arena.imports.formats.sources import tables_of_files
from arena.imports.ops import prompt_set, restoring
from arena.imports.ops.context import ImportContext
from arena.imports.ops.outputs import OutputImport, Renumbering
from arena.imports.ops.prompts import PromptImport, seal_copies
from arena.imports.ops.scores import add_results, add_scores, judge_for
from arena.imports.ops.votes import VoteImport
from arena.imports.queries import imports
from arena.imports.structs import Import, ImportOptions, ImportSummary, Preview, Progress
from arena.imports.table import Batch, File, Reading, Table
from arena.imports.tools.recognition import TOOLS
from arena.imports.validation import cells
from arena.imports.validation.matching import Matching
from arena.imports.validation.outputs import read_outputs, read_prompts
from arena.imports.validation.scores import read_results
from arena.imports.validation.votes import read_votes
from arena.runtime import Caller

_LARGE_IMPORT_ROWS = 5000
_ORDER: tuple[Kind, ...] = ("settings", "prompts", "outputs", "votes", "results", "benchmarks")
_Batch = TypeVar("_Batch")
_PREVIEW_ROWS = 5
_MAX_PREVIEW_CELL = 80


class _KeepNothing(Exception):
    """Rolls back a dry run, or an import that added nothing."""


async def import_files(
    caller: Caller,
    name: str,
    files: list[File],
    options: ImportOptions,
    *,
    only: Kind | None = None,
    create: bool = False,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> ImportSummary:
    options = replace(
        options,
        series=optional_name(options.series, "The series"),
        judge=optional_name(options.judge, "The judge"),
    )
    files = [file._replace(name=cells.storable(file.name)) for file in files]
    reading = reading_for(caller.settings, options)
    summary = ImportSummary(arena=name, dry_run=options.dry_run)

    with suppress(_KeepNothing), reading.cleanup:
        async with caller.runtime.lock(name), transaction(caller) as db:
            arena = await _arena(db, caller, name, summary, create)
            tables = await asyncio.to_thread(_tables, files, reading, only)
            context = ImportContext(db, arena.id, options, reading, summary)
            await context.open([file.name for file in files], caller.user.email)
            async with restoring.setup_of(context, tables):
                await _load(context, tables, reading, on_progress)

            retired = await retire_older(db, caller, arena.id) if summary.variants and not tables[0].setup else {}
            if retired:
                summary.warnings.append(f"Retired by the rule of its series: {listed([*retired.values()])}.")
            summary.warnings[:0] = reading.remarks.warnings
            if options.dry_run:
                summary.previews = await asyncio.to_thread(
                    lambda: [preview_of(each) for each in tables if not each.setup]
                )
                raise _KeepNothing
            if not (summary.records or summary.arena_created or context.amended):
                raise _KeepNothing
            summary.id = context.import_id
            await prompt_set.add_to_log(context, caller.user)
            await imports.set_outcome(db, summary, list(retired))
            await arenas.note_edit(db, arena.id)

    if summary.id and summary.outputs + summary.votes >= _LARGE_IMPORT_ROWS:
        async with caller.database.connection() as db:
            await imports.refresh_statistics(db)
    return summary


async def page(caller: Caller, name: str, cursor: int = 0) -> Page[Import]:
    async with access.reading(caller, name, "owner") as (db, arena):
        return await imports.page(db, arena.id, cursor)


async def progress(caller: Caller, name: str) -> Progress | None:
    """Of the import that is running in this arena, on any server."""
    async with access.reading(caller, name, "owner") as (db, arena):
        return await imports.running(db, arena.id)


def reading_for(limits: Limits, options: ImportOptions) -> Reading:
    return Reading(limits, options.encoding, naming=Naming.of(options))


async def _arena(db: Connection, caller: Caller, name: str, summary: ImportSummary, create: bool) -> Arena:
    if create:
        await locks.arena_name(db, name)
        if not await arenas.find(db, caller.user, name):
            await arena_ops.add(db, caller, name)
            summary.arena_created = True
    await locks.contents(db, (await admit(db, caller, name, "owner")).id)
    return await admit(db, caller, name, "owner")  # It may have been purged while we waited.


def _tables(files: list[File], reading: Reading, only: Kind | None) -> list[Table]:
    """In the order in which they lean on each other. Outputs that may take any sample number go after the rest."""
    if not files:
        raise InvalidInput("Choose at least one file.")
    tables = tables_of_files(files, reading)
    for table in tables:
        belongs = (
            table.kind == only
            or table.numbering
            or table.layout.tool == RATINGS
            or "rating" in table.layout.headers
            or (table.kind, only) in (("prompts", "outputs"), ("results", "votes"))
        )
        if only and not belongs:
            raise InvalidInput(f"{table.label}: these are {table.kind}, where {only} were expected.")
    return sorted(tables, key=lambda table: (_ORDER.index(table.kind), table.numbering is not None))


def _advice(tables: list[Table]) -> dict[str, str]:
    tools = {table.label: TOOLS[table.layout.tool] for table in tables if table.layout.tool in TOOLS}
    return {
        label: f"the prompt is not known yet. Import this file together with its {tool.questions.name} file."
        for label, tool in tools.items()
        if tool.questions
    }


async def _load(
    context: ImportContext, tables: list[Table], reading: Reading, on_progress: Callable[[Progress], None]
) -> None:
    prompts = PromptImport(context)
    outputs = OutputImport(context, Matching(context.prompt_index, tables, reading), _advice(tables))
    judge_id = await judge_for(context, context.options.judge, tables) if context.options.judge else None
    renumberings = {table.numbering: Renumbering() for table in tables if table.numbering}
    rows_read = 0

    async def report(source: int, rows: int, position: int) -> None:
        nonlocal rows_read
        rows_read += rows
        done = sum(table.size for table in tables[:source]) + position
        now = Progress(rows_read, min(100, 100 * done // max(1, sum(table.size for table in tables))))
        await imports.announce(context.db, context.arena_id, now)
        on_progress(now)

    if scores := [table for table in tables if table.kind == "benchmarks"]:
        await add_scores(context, scores, reading)
    for source, table in enumerate(tables):
        renumbering = renumberings.get(table.numbering)
        if table.kind == "prompts":
            async for tasks, position in _in_thread(read_prompts(table, reading)):
                await prompts.add(table.label, tasks)
                await report(source, len(tasks), position)
        elif table.kind == "outputs":
            async for records, position in _in_thread(read_outputs(table, reading)):
                await outputs.add(table.label, records, renumbering)
                await report(source, len(records), position)
        elif table.kind == "results" and judge_id:
            async for results, position in _in_thread(read_results(table, reading)):
                await add_results(context, judge_id, table.label, results)
                await report(source, len(results), position)
        elif table.kind == "votes":
            votes = VoteImport(context, table, judge_id)
            async with aclosing(_one_ahead(read_votes(table, reading, may_abstain=judge_id is not None))) as batches:
                async for batch in batches:
                    await votes.add(batch, renumbering)
                    await report(source, len(batch.rows), batch.position)
            await report(source + 1, 0, 0)
            await votes.finish(source, [each.label for each in tables])
    await outputs.finish()
    reading.remarks.raise_errors()
    await context.check_names()
    await prompt_set.finish(context)
    if not any(table.setup for table in tables):
        await seal_copies(context)
    if judge_id:
        await runs.note_new_judgments(context.db, judge_id)


async def _in_thread(batches: Iterator[_Batch]) -> AsyncIterator[_Batch]:
    while (batch := await asyncio.to_thread(next, batches, None)) is not None:
        yield batch


async def _one_ahead(batches: Iterator[_Batch]) -> AsyncGenerator[_Batch, None]:
    """The next is read while Postgres takes the last. Closing waits for the thread, which has the file open."""
    coming = asyncio.create_task(asyncio.to_thread(next, batches, None))
    try:
        while (batch := await asyncio.shield(coming)) is not None:
            coming = asyncio.create_task(asyncio.to_thread(next, batches, None))
            yield batch
    finally:
        await asyncio.gather(coming, return_exceptions=True)


def preview_of(table: Table) -> Preview:
    headers = {field: header for field, header in table.layout.headers.items() if field != "escaped"}
    batch = next(table.batches(), Batch([], {}))
    rows = [
        [_shown(field, batch.columns.get(field, [None] * _PREVIEW_ROWS)[place]) for field in headers]
        for place in range(min(_PREVIEW_ROWS, len(batch.rows)))
    ]
    return Preview(table.label, table.kind, cells.storable(headers), rows, table.layout.tool)


def _shown(field: str, cell: Any) -> str:
    try:
        text: str = cells.storable(cells.text(cell) or "")
    except InvalidInput:  # A list of messages, or anything at all in a column that is passed over.
        text = cells.storable(cell.shown if isinstance(cell, cells.Unreadable) else str(cell))
    if field in ("output", "transcript"):  # Beside its variant's name, the text would spoil the owner's own voting.
        return counted(len(text), "character")
    return text if len(text) <= _MAX_PREVIEW_CELL else text[: _MAX_PREVIEW_CELL - 1] + "…"
