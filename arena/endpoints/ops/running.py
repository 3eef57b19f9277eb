"""The background job: carry a run out, from wherever it was left."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta

from arena.arenas.queries import arenas
from arena.base.logs import log_failure
from arena.db.connection import Connection
from arena.endpoints.chat import Chat
from arena.endpoints.ops import generating
from arena.endpoints.ops.runs import Step
from arena.endpoints.queries import endpoints, runs
from arena.endpoints.structs import NewEndpoint
from arena.errors import CallFailed, Unavailable
from arena.runtime import Runtime

_LEASE = timedelta(seconds=15)
_SECONDS_BETWEEN_RENEWALS = 1
_MAX_FAILURES_IN_A_ROW = 20

Steps = Callable[[Connection, Runtime, runs.Held], Awaitable[list[Step]]]


async def due(runtime: Runtime) -> list[int]:
    async with runtime.database.connection() as db:
        return await runs.due(db)


async def carry_out(runtime: Runtime, run_id: int, judging_steps: Steps) -> None:
    """Returns at once if someone else holds the run."""
    async with runtime.database.connection() as db:
        if (run := await runs.claim(db, run_id, _LEASE)) is None:
            return
        endpoint = await endpoints.of_run(db, run.id)
    working = asyncio.create_task(_work(runtime, run, endpoint, generating.steps if run.variant_id else judging_steps))
    holding = asyncio.create_task(_hold(runtime, run, endpoint))
    try:
        await asyncio.wait([working, holding], return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        holding.cancel()
        outcome, _ = await asyncio.gather(working, holding, return_exceptions=True)
        with suppress(Unavailable):  # The lease then runs out, and the run goes on from what is stored.
            await _leave(runtime, run, outcome)


async def _hold(runtime: Runtime, run: runs.Held, endpoint: NewEndpoint | None) -> None:
    """Until the run is cancelled or taken over, or its endpoint changes. It is then taken up with the new one."""
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_RENEWALS)
        async with runtime.database.connection() as db:
            if not await runs.renew(db, run, _LEASE) or await endpoints.of_run(db, run.id) != endpoint:
                return


async def _work(runtime: Runtime, run: runs.Held, endpoint: NewEndpoint | None, steps_of: Steps) -> None:
    async with runtime.database.connection() as db:
        steps = await steps_of(db, runtime, run)
        await runs.set_calls_left(db, run.id, len(steps))
    async with Chat.at(endpoint, runtime.settings) as chat:
        await _take(steps, chat, run.concurrency)


async def _take(steps: list[Step], chat: Chat, concurrency: int) -> None:
    queue, failures_in_a_row = iter(steps), 0
    calling = asyncio.Semaphore(concurrency)

    async def one_after_another() -> None:
        nonlocal failures_in_a_row
        for step in queue:
            failure = await step(chat, calling)
            failures_in_a_row = failures_in_a_row + 1 if failure else 0
            if failure and failure.fatal:
                raise failure
            if failure and failure.passing and failures_in_a_row >= _MAX_FAILURES_IN_A_ROW:
                raise CallFailed(f"{failures_in_a_row} calls in a row failed. {failure}")

    try:
        async with asyncio.TaskGroup() as lanes:
            for _ in range(2 * concurrency):  # While one stores its answer, another calls.
                lanes.create_task(one_after_another())
    except ExceptionGroup as group:
        raise group.exceptions[0] from None


async def _leave(runtime: Runtime, run: runs.Held, outcome: BaseException | None) -> None:
    """A run that met a fault of our own stops too: taking it up again and again would go on paying for calls."""
    async with runtime.database.transaction() as db:
        if outcome is None:
            await runs.finish(db, run.id, "done")
        elif isinstance(outcome, CallFailed):
            await runs.finish(db, run.id, "failed", str(outcome))
        elif not isinstance(outcome, Unavailable | asyncio.CancelledError):
            log_failure(outcome)
            await runs.finish(db, run.id, "failed", "Something went wrong on the server. Its log says where.")
        await runs.renew(db, run, timedelta(0))
        if run.judge_id:
            await runs.note_new_judgments(db, run.judge_id)
        await arenas.note_edit(db, run.arena_id)
