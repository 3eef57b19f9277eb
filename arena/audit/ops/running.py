"""Gather an arena's audit inputs, run the audit when it is asked for or as a background job, and keep its findings."""

import asyncio
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from msgspec.structs import replace

from arena.arenas.dataset import Dataset, Filters
from arena.arenas.ops.access import admit
from arena.arenas.queries import arenas, criteria, variants, voters
from arena.arenas.structs import Arena
from arena.audit.cross_view import cross_view
from arena.audit.findings import Finding, Outcomes, Skipped
from arena.audit.queries import audits, inputs, scans
from arena.audit.run import audit
from arena.audit.structs import AuditInputs, CrossView, Thresholds
from arena.base.processes import run_in_process, unreported
from arena.db import locks
from arena.db.connection import Connection
from arena.evaluator.forecasts import track_record
from arena.evaluator.ops import vectors
from arena.evaluator.queries import corpora, evaluators, forecasts
from arena.imports.queries import imports
from arena.judges.judgments import votes_of
from arena.judges.ops.cards import all_judgments
from arena.ratings.held_out import held_out
from arena.ratings.leaderboard import board_of
from arena.ratings.ops.analyses import criterion_of, dataset_of
from arena.ratings.queries import own_votes
from arena.ratings.structs import Standings
from arena.runtime import Runtime

_MIN_PAUSE = timedelta(minutes=1)
_PAUSE_AFTER_FAILURE = timedelta(minutes=10)
_MIN_SIZE_FOR_PROCESS = 2000  # Outputs and votes. An audit of fewer is over before a process has started.
_PAUSE_FACTOR = 30  # So that a large arena with steady voting spends little of a core on its audit.


async def audit_inputs_of(db: Connection, runtime: Runtime, name: str, criterion: str) -> AuditInputs:
    arena = await admit(db, runtime.operator, name, "owner")
    withheld = await own_votes.of_everyone(db, arena.id)
    dataset = await dataset_of(db, arena.id, Filters(criterion=criterion, all_prompts=True), withheld)
    criterion_id = await criteria.id_of(db, arena.id, criterion)
    prompts, evaluator = await inputs.prompts(db, arena.id), await evaluators.current(db, criterion_id)
    judgments = await all_judgments(db, arena.id, criterion, feeding=False)
    recorded = await forecasts.recorded(db, criterion_id)
    outside: dict[str, dict[str, float]] = {}
    for (benchmark, variant), score in (await imports.benchmark_scores(db, arena.id)).items():
        outside.setdefault(benchmark, {})[variant] = score
    return AuditInputs(
        corpus=await corpora.read(db, arena.id, dataset),
        voter_names=await voters.by_id(db, arena.id),
        seconds=await inputs.seconds(db, criterion_id, withheld),
        open_prompts=dataset.open_prompts,
        retired_prompts=frozenset(each.id for each in prompts if each.is_resting),
        categories={each.id: each.category for each in prompts if each.category},
        dealt={each.id: each.dealt for each in prompts},
        authors=await inputs.authors(db, arena.id),
        names={each.name: each.every_name for each in await variants.namings(db, arena.id)},
        judges=await asyncio.to_thread(
            lambda: {name: votes_of(each, dataset.outputs) for name, each in judgments.items()}
        ),
        predictions=track_record(await _board(dataset), recorded) if recorded else [],
        card=evaluator.card if evaluator else None,
        tries=await forecasts.tries(db, arena.id),
        benchmarks=outside,
        scans=await scans.of_arena(db, arena.id),
        other_arenas={
            other: await _board_of_other(db, await admit(db, runtime.operator, other, "owner"))
            for other in await inputs.related_arenas(db, arena.id)
        },
    )


async def _board_of_other(db: Connection, arena: Arena) -> Standings:
    return await _board(await dataset_of(db, arena.id, Filters(), await own_votes.of_everyone(db, arena.id)))


async def _board(dataset: Dataset) -> Standings:
    return await asyncio.to_thread(lambda: board_of(held_out(dataset)).standings)


async def due(runtime: Runtime) -> list[int]:
    async with runtime.database.connection() as db:
        return await audits.due(db)


async def in_background(runtime: Runtime, arena_id: int) -> None:
    began = time.monotonic()
    async with runtime.database.connection() as db:
        await audits.pause(db, arena_id, None, _PAUSE_AFTER_FAILURE)
        name, criterion = await arenas.name_of(db, arena_id), await criterion_of(db, arena_id, None)
    if name:
        revision = (await refresh(runtime, arena_id, name, criterion)).revision
        pause = max(_MIN_PAUSE, _PAUSE_FACTOR * timedelta(seconds=time.monotonic() - began))
        async with runtime.database.connection() as db:
            await audits.pause(db, arena_id, revision, pause)


async def refresh(runtime: Runtime, arena_id: int, name: str, criterion: str) -> audits.Stamp:
    """Until the stored audit holds all that the arena held when this was called."""
    async with runtime.lock(f"audit of {name}"):
        while True:
            async with runtime.database.snapshot() as db:
                stamp = audits.Stamp(await arenas.revision(db, arena_id), await inputs.related_arenas(db, arena_id))
                if (last := await audits.last(db, arena_id, criterion)) and last.stamp == stamp:
                    return stamp
                audit_inputs = await audit_inputs_of(db, runtime, name, criterion)
                ids = await corpora.output_ids(db, arena_id)
                thresholds, purges = await audits.thresholds(db, arena_id), await arenas.purges(db, arena_id)
            corpus = await vectors.with_descriptions(runtime, arena_id, audit_inputs.corpus, ids.tolist(), unreported)
            job = partial(_run_checks, replace(audit_inputs, corpus=corpus), thresholds)
            votes = len(corpus.dataset.votes)
            if len(corpus.answers) + votes < _MIN_SIZE_FOR_PROCESS:
                outcomes, view = await asyncio.to_thread(job, lambda _: None)
            else:
                outcomes, view = await run_in_process(job, unreported)
            skipped = [each for each in outcomes if isinstance(each, Skipped)]
            async with runtime.database.transaction() as db:
                await locks.audit(db, arena_id)
                if await arenas.purges(db, arena_id) == purges:  # Or else it may quote what has been purged.
                    found = [each for each in outcomes if isinstance(each, Finding)]
                    await audits.save(
                        db, arena_id, criterion, audits.Last(stamp, runtime.clock(), skipped, view), found
                    )
                    return stamp


def _run_checks(
    audit_inputs: AuditInputs, thresholds: Thresholds, _on_progress: Callable[[float], None]
) -> tuple[Outcomes, CrossView]:
    outcomes = audit(audit_inputs, thresholds)
    return outcomes, cross_view(audit_inputs, [each for each in outcomes if isinstance(each, Finding)])
