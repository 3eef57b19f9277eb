"""What a run has left to do, whatever its kind."""

from asyncio import Semaphore
from collections.abc import Awaitable, Callable

from arena.errors import CallFailed
from arena.outbound.chat import Chat

# Makes one call within the semaphore, and stores what came of it. If it leaves the semaphore first, the next call need
# not wait for the database. It returns the failure, if the endpoint gave no answer.
Step = Callable[[Chat, Semaphore], Awaitable[CallFailed | None]]
