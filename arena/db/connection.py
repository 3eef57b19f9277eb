"""The pool, and the one place where the driver's errors become ours."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING, TypeAlias

import asyncpg

from arena.errors import Conflict, InvalidInput, Unavailable

if TYPE_CHECKING:
    from asyncpg.pool import PoolConnectionProxy

Connection: TypeAlias = "PoolConnectionProxy[asyncpg.Record]"

_CONNECT_SECONDS = 10
_LOST = (
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.TooManyConnectionsError,
    ConnectionError,
)


class Database:
    def __init__(self, url: str, pool: "asyncpg.Pool[asyncpg.Record]") -> None:
        self._url, self._pool = url, pool

    @asynccontextmanager
    async def own_connection(self) -> AsyncIterator["asyncpg.Connection[asyncpg.Record]"]:
        """One outside the pool, for listening."""
        with _connecting():
            db = await asyncpg.connect(self._url, timeout=_CONNECT_SECONDS)
        try:
            yield db
        finally:
            db.terminate()

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        with _connecting():
            db = await self._pool.acquire(timeout=_CONNECT_SECONDS)
        try:
            yield db
        except _LOST as error:
            raise Unavailable("The connection to the database was lost. Try again.") from error
        except (asyncpg.CharacterNotInRepertoireError, asyncpg.UntranslatableCharacterError):
            raise InvalidInput("Text may not hold the NUL character.") from None
        except (asyncpg.UniqueViolationError, asyncpg.ForeignKeyViolationError):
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


@asynccontextmanager
async def connect(url: str) -> AsyncIterator[Database]:
    with _connecting():
        pool = await asyncpg.create_pool(
            url, min_size=1, max_size=12, timeout=_CONNECT_SECONDS, init=_without_jit, reset=_leave_as_is
        )
    try:
        yield Database(url, pool)
    finally:
        await pool.close()


async def _without_jit(db: "asyncpg.Connection[asyncpg.Record]") -> None:
    await db.execute("SET jit = off")  # Compiling takes longer than any query here gains from it.


async def _leave_as_is(_db: "asyncpg.Connection[asyncpg.Record]") -> None:
    """Locks and settings last for a transaction only, so there is nothing to reset."""


@contextmanager
def _connecting() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise Unavailable(f"Cannot connect to the database: {str(error) or 'it is away or too busy'}") from error
