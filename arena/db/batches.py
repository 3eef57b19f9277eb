"""One query for the look-ups of many requests, since a round trip costs far more than a row."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from arena.errors import InvalidInput

_Key = TypeVar("_Key")
_Found = TypeVar("_Found")


class Batches(Generic[_Key, _Found]):
    """Whoever comes while a query runs waits for the next one. So no answer is older than its question."""

    def __init__(self, look_up: Callable[[list[_Key]], Awaitable[Sequence[_Found]]]) -> None:
        self._look_up = look_up
        self._waiting: list[tuple[_Key, asyncio.Future[_Found]]] = []
        self._serving: asyncio.Task[None] | None = None

    async def get(self, key: _Key) -> _Found:
        answer: asyncio.Future[_Found] = asyncio.get_running_loop().create_future()
        self._waiting.append((key, answer))
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        return await answer

    async def _serve(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            await self._answer(batch)

    async def _answer(self, batch: list[tuple[_Key, asyncio.Future[_Found]]]) -> None:
        try:
            found = await self._look_up([key for key, _ in batch])
        except Exception as error:
            for key, answer in batch:
                if isinstance(error, InvalidInput) and len(batch) > 1:  # One bad key must not fail the others.
                    await self._answer([(key, answer)])
                elif not answer.cancelled():
                    answer.set_exception(error)
        else:
            for (_, answer), each in zip(batch, found, strict=True):
                if not answer.cancelled():
                    answer.set_result(each)
