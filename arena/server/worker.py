"""Runs background jobs from the queue, inside `arena serve` or as `arena worker`."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple

from pgqueuer import Job, Queries, QueueManager

from arena.audit.ops import running as auditing
from arena.base.logs import log_failure
from arena.db.queue import job_queue
from arena.endpoints.ops import running
from arena.evaluator.ops import training
from arena.judges.ops import checking, judging
from arena.reports.ops import deliveries, making, vote_requests
from arena.runtime import Runtime
from arena.voting.ops import battle_answers


class _Kind(NamedTuple):
    """What is due follows from what is stored, so no job can be lost, and each is safe to run twice."""

    due: Callable[[Runtime], Awaitable[list[int]]]
    run: Callable[[Runtime, int], Coroutine[Any, Any, object]]
    at_once: int  # Across all workers.


async def carry_out_run(runtime: Runtime, run_id: int) -> None:
    await running.carry_out(runtime, run_id, judging.steps)


_KINDS = {
    "evaluate": _Kind(training.due, training.refresh, at_once=2),
    "report": _Kind(making.due, making.make_weekly, at_once=1),
    "remind": _Kind(vote_requests.due, vote_requests.remind, at_once=1),
    "deliver": _Kind(deliveries.due, deliveries.deliver, at_once=2),
    "run": _Kind(running.due, carry_out_run, at_once=8),
    "answer": _Kind(battle_answers.due, battle_answers.answer, at_once=50),
    "judge": _Kind(judging.due, judging.start_on_new_outputs, at_once=1),
    "check": _Kind(checking.due, checking.refresh, at_once=1),
    "audit": _Kind(auditing.due, auditing.in_background, at_once=1),
}
_SECONDS_BETWEEN_SWEEPS = 1
_SECONDS_AFTER_FAILURE = 5
_SECONDS_BETWEEN_PRUNINGS = 3600
_HEARTBEAT_TIMEOUT = timedelta(seconds=20)
_POLL_FOR_STALLED_JOBS = timedelta(seconds=1)  # Nothing announces them.


@asynccontextmanager
async def working(runtime: Runtime) -> AsyncIterator[None]:
    task = asyncio.create_task(work(runtime))
    try:
        yield
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def work(runtime: Runtime) -> None:
    """Until cancelled. It outlasts a database that is away for a while."""
    while True:
        try:
            async with job_queue(runtime.database) as queue:
                await _serve(runtime, queue)
        except Exception as error:
            log_failure(error)
            await asyncio.sleep(_SECONDS_AFTER_FAILURE)


async def _serve(runtime: Runtime, queue: Queries) -> None:
    manager, running = QueueManager(queue), set[asyncio.Task[object]]()

    async def run(job: Job) -> None:
        task = asyncio.create_task(_KINDS[job.entrypoint].run(runtime, int(job.payload or 0)))
        running.add(task)
        await asyncio.wait([task])
        running.discard(task)
        # Not raised, because the queue would store the message, which may quote an output.
        if not task.cancelled() and (error := task.exception()):
            log_failure(error)
            await asyncio.sleep(_SECONDS_AFTER_FAILURE)

    for name, kind in _KINDS.items():
        manager.entrypoint(name, concurrency_limit=kind.at_once)(run)
    dispatch = asyncio.create_task(
        manager.run(batch_size=1, heartbeat_timeout=_HEARTBEAT_TIMEOUT, dequeue_timeout=_POLL_FOR_STALLED_JOBS)
    )
    chores = [(partial(_sweep, runtime, queue, name), 0) for name in _KINDS]
    chores.append((partial(_prune, queue), _SECONDS_BETWEEN_PRUNINGS))
    due_at = [0.0] * len(chores)
    try:
        while not dispatch.done():
            for number, (chore, pause) in enumerate(chores):
                if time.monotonic() >= due_at[number]:
                    due_at[number] = time.monotonic() + await _attempted(chore, pause, queue)
            await asyncio.wait([dispatch], timeout=_SECONDS_BETWEEN_SWEEPS)
    finally:
        # Work that is cut short is still due, so the next sweep, here or elsewhere, queues it again.
        manager.shutdown.set()
        for task in running:
            task.cancel()
        await dispatch


async def _attempted(chore: Callable[[], Awaitable[None]], pause: int, queue: Queries) -> int:
    """The seconds until it is due again. Its failure stops no job, unless the queue's own connection is lost."""
    try:
        await chore()
    except Exception as error:
        log_failure(error)
        await queue.schema_is_installed()
        return _SECONDS_AFTER_FAILURE
    return pause


async def _sweep(runtime: Runtime, queue: Queries, name: str) -> None:
    for subject in await _KINDS[name].due(runtime):
        await queue.enqueue(name, b"%d" % subject, dedupe_key=f"{name} {subject}", on_conflict="skip")


async def _prune(queue: Queries) -> None:
    """PgQueuer keeps a history of every job, which nothing here reads."""
    await queue.clear_queue_log(list(_KINDS))
    await queue.clear_statistics_log(list(_KINDS))
