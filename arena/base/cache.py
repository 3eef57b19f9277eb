"""Keeps results that are costly to compute, for as long as their arena does not change."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakValueDictionary

_MOST_KEPT = 256

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Kept(Generic[_Value]):
    value: _Value
    revision: int
    at: datetime


class _Brief(NamedTuple):
    value: Any
    version: int
    until: float


Compute = Callable[[], Coroutine[Any, Any, tuple[_Value, int]]]  # Gives a value, and the revision it read.


class Keeper:
    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, Kept[Any]] = OrderedDict()
        self._running: dict[Hashable, asyncio.Task[Kept[Any]]] = {}
        self._brief: dict[Hashable, _Brief] = {}
        self._making: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    async def get(
        self,
        key: Hashable,
        revision: int,
        compute: Compute[_Value],
        may_be_stale: Callable[[_Value], bool] = lambda _: False,
    ) -> Kept[_Value]:
        """A value as of `revision` or later, or an older one that `may_be_stale`, while it is renewed."""
        kept = self._kept.get(key)
        while kept is None or kept.revision < revision:
            if key not in self._running:
                self._running[key] = asyncio.create_task(self._renew(key, compute))
            if kept and may_be_stale(kept.value):
                return kept
            # Others may be waiting for the same task, so a reader who leaves must not cancel it.
            kept = await asyncio.shield(self._running[key])
        if key in self._kept:
            self._kept.move_to_end(key)
        return kept

    async def briefly(
        self, key: Hashable, version: int, seconds: float, make: Callable[[], Awaitable[_Value]]
    ) -> _Value:
        """For what changes all the time, and may be a little out of date as long as it is of this version or later."""
        async with self._making.setdefault(key, asyncio.Lock()):
            kept, now = self._brief.get(key), time.monotonic()
            if kept is None or kept.version < version or kept.until <= now:
                kept = _Brief(await make(), version, now + seconds)
                self._brief = {other: each for other, each in self._brief.items() if each.until > now} | {key: kept}
        value: _Value = kept.value
        return value

    async def close(self) -> None:
        running = list(self._running.values())
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)

    async def _renew(self, key: Hashable, compute: Compute[_Value]) -> Kept[_Value]:
        began = datetime.now(UTC)
        try:
            kept = Kept(*await compute(), began)
        except Exception:
            self._kept.pop(key, None)  # The next reader then meets the error, not an ever older value.
            raise
        finally:
            del self._running[key]
        self._kept[key] = kept
        if len(self._kept) > _MOST_KEPT:
            self._kept.popitem(last=False)
        return kept
