"""Where a command does its work: on the database, or on the server that `ARENA_URL` names."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from arena.arenas.dataset import Filters, Method
from arena.arenas.ops import snapshots, variants
from arena.arenas.structs import Snapshot, Variant
from arena.audit.findings import Audit, Drop, Exclusion
from arena.audit.ops import reading, remedies
from arena.audit.scan.structs import Scan, Secrets
from arena.base.paging import Page
from arena.base.progress import ShowProgress
from arena.config import Settings
from arena.endpoints.ops import recipes, runs
from arena.endpoints.structs import Failure, GenerationOrder, JudgingOrder, JudgingPlan, NewRecipe, Run
from arena.errors import InvalidInput
from arena.evaluator.ops import evaluators, standings
from arena.evaluator.structs import TrainingStatus
from arena.explanations import ops as explanations
from arena.explanations.structs import Explanation
from arena.imports.formats.writing import Format
from arena.imports.ops import exports, importing
from arena.imports.structs import ImportOptions, ImportSummary, Progress
from arena.imports.table import File
from arena.judges.ops import cards, judges, judging
from arena.judges.structs import Judge, JudgeCard
from arena.ratings.structs import Source, Standings
from arena.remote import Remote
from arena.reports.ops import making, vote_requests
from arena.reports.rendering import written
from arena.reports.structs import ReportEntry, ReportFormat
from arena.runtime import Caller, started, with_public_url
from arena.verdicts.ops import comparing, questions, rule
from arena.verdicts.structs import Acceptance, Evidence, Verdict
from arena.voting.structs import Question, QuestionProgress

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Local:
    """The operations, with the same methods as `Remote`."""

    caller: Caller

    async def standings(
        self,
        arena: str,
        filters: Filters,
        method: Method,
        baseline: str | None,
        source: Source | None,
        judge: str | None,
        by: str | None,
        wait: bool,
    ) -> Standings:
        if wait:
            await evaluators.wait(self.caller, arena, filters.criterion)
        return await standings.standings(
            self.caller, arena, filters, method=method, baseline=baseline, source=source, judge=judge, by=by
        )

    async def compare(
        self,
        arena: str,
        candidate: str,
        baseline: str,
        filters: Filters,
        margin: float,
        source: Evidence | None,
        wait: bool,
    ) -> Verdict:
        return await rule.decide(self.caller, arena, candidate, baseline, filters, margin, source, wait=wait)

    async def explain(self, arena: str, candidate: str, baseline: str, filters: Filters, quotes: bool) -> Explanation:
        return await explanations.explain(self.caller, arena, candidate, baseline, filters, quotes=quotes)

    async def take_snapshot(self, arena: str, name: str) -> Snapshot:
        return await snapshots.take(self.caller, arena, name)

    async def training(self, arena: str, criterion: str | None) -> TrainingStatus:
        return await evaluators.training_status(self.caller, arena, criterion)

    async def accept(self, arena: str, variant_id: int, acceptance: Acceptance) -> Acceptance:
        return await comparing.accept(self.caller, arena, variant_id, acceptance)

    async def ask(self, arena: str, question: Question) -> Question:
        return await vote_requests.ask(self.caller, arena, question, notify=True)

    async def question(self, arena: str) -> QuestionProgress | None:
        return await questions.progress(self.caller, arena)

    async def report(self, arena: str, format: ReportFormat, report_id: int | None) -> str:
        if report_id:
            return written(await making.get(self.caller, arena, report_id), format)
        return await making.preview(self.caller, arena, format)

    async def store_report(self, arena: str) -> ReportEntry:
        return await making.make_now(self.caller, arena)

    async def send_report(self, arena: str, report_id: int) -> ReportEntry:
        return await making.send(self.caller, arena, report_id)

    async def export(
        self,
        arena: str,
        subject: exports.Subject,
        format: Format,
        snapshot: str | None,
        write: Callable[[bytes], object],
    ) -> int | None:
        """Returns how many records were held back, for a subject that holds any back."""
        export = await exports.export(self.caller, arena, subject, format, snapshot)
        async for chunk in export.chunks:
            write(chunk)
        return export.held_back

    async def import_files(
        self, arena: str, files: Sequence[File], options: ImportOptions, show: ShowProgress
    ) -> ImportSummary:
        def on_progress(progress: Progress) -> None:
            show(progress.in_words(), progress.percent)

        return await importing.import_files(
            self.caller, arena, list(files), options, create=True, on_progress=on_progress
        )

    async def variant(self, arena: str, name: str) -> Variant | None:
        return next(iter((await variants.page(self.caller, arena, named=name)).items), None)

    async def add_recipe(self, arena: str, new: NewRecipe) -> Variant:
        return await recipes.add(self.caller, arena, new)

    async def generate(self, arena: str, variant_id: int, order: GenerationOrder) -> Run:
        return await runs.generate(self.caller, arena, variant_id, order)

    async def judges(self, arena: str) -> list[Judge]:
        return await judges.every(self.caller, arena)

    async def judge_card(self, arena: str, judge_id: int, criterion: str | None) -> JudgeCard:
        return await cards.card(self.caller, arena, judge_id, Filters(criterion=criterion))

    async def plan_judging(self, arena: str, judge_id: int, order: JudgingOrder) -> JudgingPlan:
        return await judging.plan_judging(self.caller, arena, judge_id, order)

    async def run_judge(self, arena: str, judge_id: int, order: JudgingOrder) -> Run:
        return await judging.start(self.caller, arena, judge_id, order)

    async def run(self, arena: str, run_id: int) -> Run:
        return await runs.get(self.caller, arena, run_id)

    async def cancel(self, arena: str, run_id: int) -> Run:
        return await runs.cancel(self.caller, arena, run_id)

    async def failures(self, arena: str, run_id: int) -> Page[Failure]:
        return await runs.failures(self.caller, arena, run_id)

    async def drop(self, arena: str, wanted: Drop) -> list[Exclusion]:
        return await remedies.drop(self.caller, arena, wanted)

    async def audit(self, arena: str, criterion: str | None) -> Audit:
        return await reading.audit(self.caller, arena, criterion)

    async def secrets(self, arena: str) -> Secrets:
        return await reading.secrets(self.caller, arena)

    async def add_scan(self, arena: str, scan: Scan) -> None:
        await reading.add_scan(self.caller, arena, scan)

    async def help_with(self, run_id: int) -> None:
        """There may be no worker, so the command carries the run out unless someone else holds it."""
        from arena.server.worker import carry_out_run  # Other commands start faster without the job queue.

        await carry_out_run(self.caller.runtime, run_id)


Backend: TypeAlias = Local | Remote


def on_backend(work: Callable[[Backend], Awaitable[_Result]]) -> _Result:
    settings = Settings.from_environment()
    if settings.url:
        return on_server(settings.url, settings.token, work)
    if settings.token:
        raise InvalidInput(
            "ARENA_TOKEN is set, and ARENA_URL is not. Set ARENA_URL to work on a server, "
            "or unset ARENA_TOKEN to use the local database."
        )
    return as_operator(lambda caller: work(Local(caller)))


def on_server(url: str, token: str | None, work: Callable[[Remote], Awaitable[_Result]]) -> _Result:
    async def connected() -> _Result:
        async with Remote.at(url, token) as remote:
            return await work(remote)

    return asyncio.run(connected())


def as_operator(work: Callable[[Caller], Awaitable[_Result]]) -> _Result:
    """For work that needs the database itself."""
    settings = local_settings()

    async def connected() -> _Result:
        async with started(settings) as runtime:
            return await work((await with_public_url(runtime)).operator)

    return asyncio.run(connected())


def local_settings() -> Settings:
    settings = Settings.from_environment()
    if settings.url:
        raise InvalidInput("This command cannot work remotely. Run it beside the database, with ARENA_URL unset.")
    return settings
