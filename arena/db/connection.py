"""Connections and transactions, and the one place where the driver's errors become ours."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from typing import Any, Literal, TypeAlias, TypeVar
from weakref import WeakSet

import asyncpg
from asyncpg.pool import PoolConnectionProxy

from arena.db.url import connect_arguments
from arena.errors import Conflict, InvalidInput, Unavailable

Connection: TypeAlias = "asyncpg.Connection[asyncpg.Record] | PoolConnectionProxy[asyncpg.Record]"

MAX_CONNECTIONS = 12
WORKER = "arena worker"  # What a worker's own connection is called, so that the doctor can see it.
_ACQUIRE_SECONDS = 5  # Beyond the time that connecting may take.
_SECONDS_BETWEEN_PROBES, _PROBE_SECONDS, _PROBE_ATTEMPTS = 1, 2, 2
# Compiling takes longer than any query here gains from it. The keepalives free the locks of a host that has vanished.
_SETTINGS = "SET jit = off; SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4"
_LOST = "The connection to the database was lost. Try again."

_Connected = TypeVar("_Connected")


class Database:
    def __init__(self, url: str) -> None:
        self._arguments = connect_arguments(url)
        self._open: WeakSet[Connection] = WeakSet()
        self._pool = asyncpg.create_pool(
            **self._arguments, min_size=0, max_size=MAX_CONNECTIONS, init=self._set_up, reset=_no_reset
        )

    @asynccontextmanager
    async def own_connection(self) -> AsyncIterator["asyncpg.Connection[asyncpg.Record]"]:
        """One outside the pool, for listening."""
        db = await _connected(asyncpg.connect(**self._arguments))
        try:
            await _connected(self._set_up(db))
            yield db
        finally:
            db.terminate()

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        db = await _connected(self._pool.acquire(timeout=_ACQUIRE_SECONDS + self._arguments["timeout"]))
        try:
            yield db
        except (asyncpg.PostgresConnectionError, asyncpg.OperatorInterventionError, ConnectionError) as error:
            raise Unavailable(_LOST) from error
        except (asyncpg.InterfaceError, asyncpg.InternalClientError) as error:
            if _is_lost(db):
                raise Unavailable(_LOST) from error
            raise
        except (asyncpg.CharacterNotInRepertoireError, asyncpg.UntranslatableCharacterError):
            raise InvalidInput("Text may not hold the NUL character.") from None
        except (asyncpg.UniqueViolationError, asyncpg.ForeignKeyViolationError, asyncpg.DeadlockDetectedError):
            raise Conflict("Something else changed the same thing meanwhile. Nothing was stored; try again.") from None
        except asyncpg.DataError as error:
            if isinstance(error.__cause__, OverflowError | UnicodeError):
                raise InvalidInput("A number is too large, or a text is not valid Unicode.") from None
            raise
        finally:
            await self._pool.release(db)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        async with self.connection() as db, db.transaction():
            yield db

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Connection]:
        """Every query sees the database as it was at the first."""
        async with self.connection() as db, db.transaction(isolation="repeatable_read", readonly=True):
            yield db

    async def ping(self) -> None:
        async with self.connection() as db:
            await db.execute("SELECT 1")

    async def _set_up(self, db: Connection) -> None:
        self._open.add(db)
        await db.execute(_SETTINGS)

    async def _close_all_when_unreachable(self) -> None:
        """A timeout on queries could not tell a frozen database from a long import. A new connection can."""
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_PROBES)
            if self._pool.get_idle_size() < self._pool.get_size() and not await _is_reachable(self._arguments):
                for db in list(self._open):
                    db.terminate()


@asynccontextmanager
async def connect(url: str) -> AsyncIterator[Database]:
    database = Database(url)
    pool = await database._pool
    watching = asyncio.create_task(database._close_all_when_unreachable())
    try:
        await database.ping()
        yield database
    finally:
        watching.cancel()
        pool.terminate()
        await asyncio.wait([watching])


@asynccontextmanager
async def discarded(db: Connection, isolation: Literal["repeatable_read"] | None = None) -> AsyncIterator[None]:
    """A transaction that is always rolled back."""
    transaction = db.transaction(isolation=isolation)
    await transaction.start()
    try:
        yield
    finally:
        await transaction.rollback()


async def _no_reset(_db: Connection) -> None:
    """No lock is left on a connection, and asyncpg's own reset would undo `_SETTINGS`."""


async def _connected(connecting: Awaitable[_Connected]) -> _Connected:
    try:
        return await connecting
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise Unavailable(f"Cannot connect to the database: {str(error) or 'it is away or too busy'}") from error


def _is_lost(db: Connection) -> bool:
    try:
        return db.is_closed()
    except asyncpg.InterfaceError:  # The pool has already taken it back.
        return True


async def _is_reachable(arguments: dict[str, Any]) -> bool:
    arguments = {**arguments, "timeout": _PROBE_SECONDS}
    for _ in range(_PROBE_ATTEMPTS):  # One timeout may be a stall of this process.
        try:
            await (await asyncpg.connect(**arguments)).close(timeout=_PROBE_SECONDS)
        except OSError:
            continue
        except (asyncpg.PostgresError, asyncpg.InterfaceError):
            pass  # A refusal, such as of one connection too many, is an answer.
        return True
    return False
