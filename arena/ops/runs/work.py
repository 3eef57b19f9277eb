"""What a run has left to do, whatever its kind."""

from collections.abc import Awaitable, Callable

from arena.errors import CallFailed
from arena.outbound.chat import Chat

# Makes one call and stores what came of it. It returns the failure, if the endpoint gave no answer.
Step = Callable[[Chat], Awaitable[CallFailed | None]]
