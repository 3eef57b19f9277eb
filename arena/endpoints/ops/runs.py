"""What an owner does with runs, and what each step of one shares."""

from asyncio import Semaphore
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from arena.arenas.ops.access import found, managing, reading, writing
from arena.arenas.queries import log, variants
from arena.base.paging import Page
from arena.base.wording import counted
from arena.db import locks
from arena.db.connection import Connection
from arena.endpoints.chat import Chat
from arena.endpoints.ops.endpoints import checked_use
from arena.endpoints.ops.recipes import recipe_of
from arena.endpoints.queries import recipes, runs
from arena.endpoints.structs import Failure, GenerationOrder, GenerationStatus, Run
from arena.errors import CallFailed, Conflict
from arena.runtime import Caller, Runtime

# Makes one call within the semaphore. It stores an answer after leaving, so that the next call need not wait for the
# database. A failure is stored before leaving, and returned, so that the run can stop before it calls again.
Step = Callable[[Chat, Semaphore], Awaitable[CallFailed | None]]


async def generate(caller: Caller, name: str, variant_id: int, order: GenerationOrder) -> Run:
    """While the variant has a run going, that one is returned."""
    async with managing(caller, name) as (db, arena):
        recipe = await recipe_of(db, arena.id, variant_id)
        await checked_use(db, recipe.endpoint, recipe.sampling)
        if running := await runs.under_way(db, variant_id=variant_id):
            if running.samples < order.samples:
                raise Conflict("A run for fewer samples is under way. Wait for it, or cancel it.")
            return await existing(db, arena.id, running.id)
        calls = len(await recipes.missing(db, variant_id, order.samples))
        if not (calls or await recipes.has_prompts(db, arena.id)):
            raise Conflict("This arena has no prompts yet. Import some, as with `arena import --prompts`.")
        variant = found(await variants.find(db, arena.id, variant_id), "such variant")
        await log_sending(db, caller, arena.id, recipe.endpoint, f"the variant {variant.name}", calls)
        run_id = await runs.add(db, arena.id, calls, order.concurrency, variant_id=variant_id, samples=order.samples)
        return await existing(db, arena.id, run_id)


async def get(caller: Caller, name: str, run_id: int) -> Run:
    async with reading(caller, name, "owner") as (db, arena):
        return await existing(db, arena.id, run_id)


async def latest(
    caller: Caller, name: str, *, variant_id: int | None = None, judge_id: int | None = None
) -> Run | None:
    async with reading(caller, name, "owner") as (db, arena):
        return await runs.latest(db, arena.id, variant_id, judge_id)


async def page(caller: Caller, name: str, cursor: int = 0) -> Page[Run]:
    async with reading(caller, name, "owner") as (db, arena):
        return await runs.page(db, arena.id, cursor)


async def failures(caller: Caller, name: str, run_id: int, cursor: int = 0) -> Page[Failure]:
    async with reading(caller, name, "owner") as (db, arena):
        return await runs.failures(db, (await existing(db, arena.id, run_id)).id, cursor)


async def unresolved_failures(caller: Caller, name: str, variant_id: int, cursor: int = 0) -> Page[Failure]:
    async with reading(caller, name, "owner") as (db, arena):
        return await runs.unresolved_failures(db, arena.id, variant_id, cursor)


async def generation_statuses(caller: Caller, name: str) -> dict[int, GenerationStatus]:
    """By the id of each variant that has had a run."""
    async with reading(caller, name, "owner") as (db, arena):
        return await runs.generation_statuses(db, arena.id)


async def cancel(caller: Caller, name: str, run_id: int) -> Run:
    """What is stored stays, and calls that are under way are dropped within a second."""
    async with writing(caller, name, "owner") as (db, arena):
        await runs.finish(db, (await existing(db, arena.id, run_id)).id, "cancelled")
        return await existing(db, arena.id, run_id)


async def log_sending(
    db: Connection, caller: Caller, arena_id: int, endpoint: str | None, purpose: str, calls: int
) -> None:
    if calls:
        subject = f"{endpoint}, for {purpose} ({counted(calls, 'call')})"
        await log.add(db, arena_id, caller.user, "sent prompts, sealed ones included, to", subject)


async def existing(db: Connection, arena_id: int, run_id: int) -> Run:
    return found(await runs.find(db, arena_id, run_id), "such run")


@asynccontextmanager
async def storing(runtime: Runtime, run: runs.Held) -> AsyncIterator[Connection]:
    """A purge locks prompts and outputs in another order than a step does, so the two take turns."""
    async with runtime.database.transaction() as db:
        await locks.no_purge(db, run.arena_id)
        yield db
