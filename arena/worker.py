"""Runs background jobs from the queue, inside `arena serve` or as `arena worker`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

from pgqueuer import Job, Queries, QueueManager

from arena.db.queue import job_queue
from arena.errors import log_failure
from arena.ops import training
from arena.ops.runtime import Runtime

_EVALUATE = "evaluate"
_SECONDS_BETWEEN_SWEEPS = 1
_SECONDS_AFTER_FAILURE = 5
_SILENCE_BEFORE_TAKEOVER = timedelta(seconds=20)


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
    manager, running = QueueManager(queue), set[asyncio.Task[bool]]()

    @manager.entrypoint(_EVALUATE)
    async def evaluate(job: Job) -> None:
        task = asyncio.create_task(training.refresh(runtime, int(job.payload or 0)))
        running.add(task)
        await asyncio.wait([task])
        running.discard(task)
        # Not raised, because the queue would store the message, which may quote an output.
        if not task.cancelled() and (error := task.exception()):
            log_failure(error)
            await asyncio.sleep(_SECONDS_AFTER_FAILURE)

    dispatch = asyncio.create_task(
        manager.run(batch_size=1, max_concurrent_tasks=2, heartbeat_timeout=_SILENCE_BEFORE_TAKEOVER)
    )
    try:
        while not dispatch.done():
            for criterion_id in await training.due(runtime):
                key = f"{_EVALUATE} {criterion_id}"
                await queue.enqueue(_EVALUATE, b"%d" % criterion_id, dedupe_key=key, on_conflict="skip")
            await asyncio.wait([dispatch], timeout=_SECONDS_BETWEEN_SWEEPS)
    finally:
        # Work that is cut short is still due, so the next sweep, here or elsewhere, queues it again.
        manager.shutdown.set()
        for task in running:
            task.cancel()
        await dispatch
