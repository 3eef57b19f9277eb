"""Where a command does its work: on the database, or on the server that `ARENA_URL` names."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, TypeVar

from arena.cli.common import warn
from arena.config import Settings
from arena.errors import InvalidInput
from arena.formats.sources import File
from arena.formats.writing import Format
from arena.model.filters import Filters, Method
from arena.model.imports import ImportOptions, ImportSummary, Progress
from arena.model.reports import ReportFormat
from arena.model.standings import Source, Standings
from arena.model.verdict import Verdict
from arena.ops import evaluators, exports, reports, standings
from arena.ops.importing import run
from arena.ops.runtime import Caller, started
from arena.outbound.remote import Remote, ShowProgress

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Local:
    """The operations, with the same methods as `Remote`."""

    caller: Caller

    async def standings(
        self, arena: str, filters: Filters, method: Method, baseline: str | None, source: Source | None, wait: bool
    ) -> Standings:
        if wait:
            await evaluators.wait(self.caller, arena, filters.criterion)
        return await standings.standings(self.caller, arena, filters, method=method, baseline=baseline, source=source)

    async def compare(
        self,
        arena: str,
        candidate: str,
        baseline: str,
        filters: Filters,
        margin: float,
        source: Source | None,
        wait: bool,
    ) -> Verdict:
        if wait:
            await evaluators.wait(self.caller, arena, filters.criterion)
        return await standings.compare(self.caller, arena, candidate, baseline, filters, margin, source)

    async def report(self, arena: str, format: ReportFormat) -> str:
        return await reports.preview(self.caller, arena, format)

    async def export(
        self, arena: str, subject: exports.Subject, format: Format, write: Callable[[bytes], object]
    ) -> int | None:
        """Returns how many records were held back, for a subject that holds any back."""
        export = await exports.export(self.caller, arena, subject, format)
        async for chunk in export.chunks:
            write(chunk)
        return export.held_back

    async def import_files(
        self, arena: str, files: Sequence[str], options: ImportOptions, show: ShowProgress
    ) -> ImportSummary:
        def on_progress(progress: Progress) -> None:
            show(progress.in_words(), progress.percent)

        named = [File(file, Path(file)) for file in files]
        return await run.import_files(self.caller, arena, named, options, create=True, on_progress=on_progress)


Backend: TypeAlias = Local | Remote


def on_backend(work: Callable[[Backend], Awaitable[_Result]]) -> _Result:
    settings = Settings.from_environment()

    async def remotely(url: str) -> _Result:
        async with Remote.at(url, settings.token) as remote:
            return await work(remote)

    if settings.url:
        return asyncio.run(remotely(settings.url))
    if settings.token:
        warn(["ARENA_TOKEN is set, and ARENA_URL is not, so this uses the local database."])
    return as_operator(lambda caller: work(Local(caller)))


def as_operator(work: Callable[[Caller], Awaitable[_Result]]) -> _Result:
    """For work that needs the database itself."""
    settings = Settings.from_environment()
    if settings.url:
        raise InvalidInput("This command cannot work remotely. Run it beside the database, with ARENA_URL unset.")

    async def connected() -> _Result:
        async with started(settings) as runtime:
            return await work(runtime.operator)

    return asyncio.run(connected())
