"""What every operation works with: the database, the settings, and who is calling."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from weakref import WeakValueDictionary

import msgspec

from arena.base.cache import Cache
from arena.base.roles import User
from arena.config import Settings, variable_of
from arena.db import migrate, served_at
from arena.db.connection import Database, connect
from arena.errors import Unavailable

# Whoever runs a command beside the database already holds all of it.
_OPERATOR = User(id=0, email="command line", is_admin=True, creates_arenas=True)


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    database: Database
    cache: Cache
    clock: Callable[[], datetime]
    _locks: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def lock(self, subject: str) -> asyncio.Lock:
        """Work on one subject queues here before it takes a connection, so that waiting cannot drain the pool."""
        return self._locks.setdefault(subject, asyncio.Lock())

    @property
    def operator(self) -> "Caller":
        return Caller(self, _OPERATOR)


@dataclass(frozen=True)
class Caller:
    runtime: Runtime
    user: User
    read_only: bool = False

    @property
    def settings(self) -> Settings:
        return self.runtime.settings

    @property
    def database(self) -> Database:
        return self.runtime.database

    @property
    def account_id(self) -> int | None:
        return self.user.id or None


@asynccontextmanager
async def started(
    settings: Settings, clock: Callable[[], datetime] = lambda: datetime.now(UTC), *, migrating: bool = True
) -> AsyncIterator[Runtime]:
    """Connect to `DATABASE_URL` or to the embedded server, and migrate."""
    async with AsyncExitStack() as stack:
        url = settings.database_url or await asyncio.to_thread(_start_embedded, settings, stack)
        database = await stack.enter_async_context(connect(url))
        if migrating:
            async with database.transaction() as db:
                await migrate.apply(db)
        cache = Cache()
        stack.push_async_callback(cache.close)
        yield Runtime(settings, database, cache, clock)


async def note_public_url(runtime: Runtime) -> None:
    async with runtime.database.connection() as db:
        await served_at.save(db, runtime.settings.public_url)


async def with_public_url(runtime: Runtime) -> Runtime:
    """For a process that serves no pages. Unless it is told otherwise, its links lead to the server."""
    async with runtime.database.connection() as db:
        if os.environ.get(variable_of("public_url")) or not (public_url := await served_at.find(db)):
            return runtime
    return replace(runtime, settings=msgspec.structs.replace(runtime.settings, public_url=public_url))


def _start_embedded(settings: Settings, stack: AsyncExitStack) -> str:
    try:
        from arena.db.embedded.server import embedded_postgres
    except ImportError:
        raise Unavailable("The embedded Postgres needs Linux or macOS. Set DATABASE_URL.") from None
    return stack.enter_context(embedded_postgres(settings))
