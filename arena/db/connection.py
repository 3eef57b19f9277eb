"""Connections and transactions, and the one place where the driver's errors become ours."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Sequence
from contextlib import asynccontextmanager
from typing import Any, Concatenate, ParamSpec, TypeVar

import asyncpg

from arena.db.batches import Batches
from arena.db.pool import Connection as Connection
from arena.db.pool import Pool
from arena.errors import Conflict, InvalidInput, Unavailable

_LOST = "The connection to the database was lost. Try again."
_SECONDS_TO_GATHER = 0.003  # For the rows of a shared write. Longer leaves the cores idle.

_Rest = ParamSpec("_Rest")
_Key = TypeVar("_Key")
_Found = TypeVar("_Found")
_ForMany = Callable[[Connection, list[_Key]], Awaitable[Sequence[_Found]]]  # One statement. It answers in their order.


class Database:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._batches: dict[Hashable, Batches[Any, Any]] = {}

    @asynccontextmanager
    async def own_connection(self) -> AsyncIterator[Connection]:
        """One outside the pool, for listening."""
        db = await _connected(self._pool.open())
        try:
            yield db
        finally:
            db.terminate()

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        db = await _connected(self._pool.borrow())
        try:
            yield db
        except (asyncpg.PostgresConnectionError, asyncpg.OperatorInterventionError, ConnectionError) as error:
            raise Unavailable(_LOST) from error
        except (asyncpg.InterfaceError, asyncpg.InternalClientError) as error:
            if db.is_closed():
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
        except asyncio.CancelledError:
            db.terminate()  # A query may still be under way.
            raise
        finally:
            self._pool.give_back(db)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        async with self.connection() as db, db.transaction():
            yield db

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Connection]:
        """Every query sees the database as it was at the first."""
        async with self.connection() as db, db.transaction(isolation="repeatable_read", readonly=True):
            yield db

    async def ask(
        self,
        query: Callable[Concatenate[Connection, _Rest], Awaitable[_Found]],
        *rest: _Rest.args,
        **named: _Rest.kwargs,
    ) -> _Found:
        """Holds a connection for this query alone."""
        async with self.connection() as db:
            return await query(db, *rest, **named)

    async def look_up(self, query: _ForMany[_Key, _Found], key: _Key) -> _Found:
        """Shares the query with other requests. Call with no connection held, or the pool could run dry."""
        return await self._batches_of(query).get(key)

    async def store(self, statement: _ForMany[_Key, _Found], row: _Key, arena_id: int) -> _Found:
        """The same for a write, which shares its commit too. An arena that has to wait holds up no other."""
        return await self._batches_of(statement, arena_id, _SECONDS_TO_GATHER).get(row)

    async def ping(self) -> None:
        async with self.connection() as db:
            await db.execute("SELECT 1")

    def _batches_of(
        self, query: _ForMany[_Key, _Found], arena_id: int | None = None, seconds_to_gather: float = 0
    ) -> Batches[_Key, _Found]:
        if (query, arena_id) not in self._batches:
            self._batches[query, arena_id] = Batches(lambda keys: self.ask(query, keys), seconds_to_gather)
        return self._batches[query, arena_id]


@asynccontextmanager
async def connect(url: str) -> AsyncIterator[Database]:
    pool = Pool(url)
    pool.give_back(await _connected(pool.borrow()))
    watching = asyncio.create_task(pool.watch())
    try:
        yield Database(pool)
    finally:
        watching.cancel()
        pool.cut()
        await asyncio.wait([watching])


async def _connected(connecting: Awaitable[Connection]) -> Connection:
    try:
        return await connecting
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise Unavailable(f"Cannot connect to the database: {str(error) or 'it is away or too busy'}") from error


@asynccontextmanager
async def discarded(db: Connection) -> AsyncIterator[None]:
    """A transaction that is always rolled back."""
    transaction = db.transaction()
    await transaction.start()
    try:
        yield
    finally:
        await transaction.rollback()
