"""One statement for many requests, since a round trip or a commit costs far more than a row."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from arena.errors import Conflict, InvalidInput

_Key = TypeVar("_Key")
_Found = TypeVar("_Found")


class Batches(Generic[_Key, _Found]):
    """Whoever comes while a statement runs waits for the next one. So no answer is older than its question.

    After a batch that was shared, the next gathers for `seconds_to_gather`. Someone who is alone never waits.
    """

    def __init__(self, run: Callable[[list[_Key]], Awaitable[Sequence[_Found]]], seconds_to_gather: float = 0) -> None:
        self._run, self._seconds_to_gather = run, seconds_to_gather
        self._waiting: list[tuple[_Key, asyncio.Future[_Found]]] = []
        self._serving: asyncio.Task[None] | None = None
        self._was_shared = False

    async def get(self, key: _Key) -> _Found:
        answer: asyncio.Future[_Found] = asyncio.get_running_loop().create_future()
        self._waiting.append((key, answer))
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        return await answer

    async def _serve(self) -> None:
        while self._waiting:
            if self._was_shared and self._seconds_to_gather:
                await asyncio.sleep(self._seconds_to_gather)
            batch, self._waiting = self._waiting, []
            self._was_shared = len(batch) > 1
            await self._answer(batch)

    async def _answer(self, batch: list[tuple[_Key, asyncio.Future[_Found]]]) -> None:
        try:
            found = await self._run([key for key, _ in batch])
        except Exception as error:
            # One bad key must not fail the others. After these errors nothing was stored, so each can go again.
            is_refusal = isinstance(error, InvalidInput | Conflict)
            for key, answer in batch:
                if is_refusal and len(batch) > 1:
                    await self._answer([(key, answer)])
                elif not answer.cancelled():
                    answer.set_exception(error)
        else:
            for (_, answer), each in zip(batch, found, strict=True):
                if not answer.cancelled():
                    answer.set_result(each)
