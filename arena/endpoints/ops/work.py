"""What a run has left to do, whatever its kind."""

from asyncio import Semaphore
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from arena.db import locks
from arena.db.connection import Connection
from arena.endpoints.chat import Chat
from arena.endpoints.queries import runs
from arena.errors import CallFailed
from arena.runtime import Runtime

# Makes one call within the semaphore. It stores an answer after leaving, so that the next call need not wait for the
# database. A failure is stored before leaving, and returned, so that the run can stop before it calls again.
Step = Callable[[Chat, Semaphore], Awaitable[CallFailed | None]]


@asynccontextmanager
async def storing(runtime: Runtime, run: runs.Held) -> AsyncIterator[Connection]:
    """A purge locks prompts and outputs in another order than a step does, so the two take turns."""
    async with runtime.database.transaction() as db:
        await locks.no_purge(db, run.arena_id)
        yield db
