"""Keeps results that are costly to compute, for as long as their arena does not change."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

MAX_ENTRIES = 256

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Entry(Generic[_Value]):
    value: _Value
    revision: int
    at: datetime


Compute = Callable[[], Coroutine[Any, Any, tuple[_Value, int]]]  # Gives a value, and the revision it read.


class Cache:
    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, Entry[Any]] = OrderedDict()
        self._running: dict[Hashable, asyncio.Task[Entry[Any]]] = {}

    async def get(
        self,
        key: Hashable,
        revision: int,
        compute: Compute[_Value],
        may_be_stale: Callable[[_Value], bool] = lambda _: False,
    ) -> Entry[_Value]:
        """A value as of `revision` or later, or an older one that `may_be_stale`, while it is renewed."""
        entry = self._entries.get(key)
        while entry is None or entry.revision < revision:
            if key not in self._running:
                self._running[key] = asyncio.create_task(self._renew(key, compute))
            if entry and may_be_stale(entry.value):
                return entry
            # Others may be waiting for the same task, so a reader who leaves must not cancel it.
            entry = await asyncio.shield(self._running[key])
        if key in self._entries:
            self._entries.move_to_end(key)
        return entry

    async def close(self) -> None:
        running = list(self._running.values())
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)

    async def _renew(self, key: Hashable, compute: Compute[_Value]) -> Entry[_Value]:
        began = datetime.now(UTC)
        try:
            entry = Entry(*await compute(), began)
        except Exception:
            self._entries.pop(key, None)  # The next reader then meets the error, not an ever older value.
            raise
        finally:
            del self._running[key]
        self._entries[key] = entry
        if len(self._entries) > MAX_ENTRIES:
            self._entries.popitem(last=False)
        return entry
