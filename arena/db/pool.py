"""Lends connections, and cuts them all when the database falls silent.

A timeout on queries could not tell a frozen database from a long import. So when borrowers have waited and none has
been served, the pool knocks with a new connection, and gives up on all of them if that gets no answer either.
"""

import asyncio
from typing import TypeAlias
from weakref import WeakSet

import asyncpg

Connection: TypeAlias = "asyncpg.Connection[asyncpg.Record]"

SIZE = 12
_LONGEST_WAIT_SECONDS = 10  # For a new connection, and for one's turn.
_SECONDS_BETWEEN_LOOKS = 0.5
_LOOKS_AT_A_KNOCK = 4
# Compiling takes longer than any query here gains from it. The keepalives free the locks of a host that has vanished.
_SETTINGS = "SET jit = off; SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4"


class Pool:
    """Locks and settings last for a transaction only, so a connection needs no reset between borrowers."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._turns = asyncio.Semaphore(SIZE)
        self._idle: list[Connection] = []
        self._open: WeakSet[Connection] = WeakSet()
        self._opening: set[asyncio.Task[Connection]] = set()
        self._borrowers = self._served = 0
        self._is_away = False

    async def borrow(self) -> Connection:
        async with asyncio.timeout(_LONGEST_WAIT_SECONDS if self._turns.locked() else None):
            await self._turns.acquire()
        self._borrowers += 1
        while self._idle:
            if not (db := self._idle.pop()).is_closed():
                return db
        try:
            return await self.open()
        except BaseException:
            self._end_turn()
            raise

    def give_back(self, db: Connection) -> None:
        if db.is_closed() or db.is_in_transaction():
            db.terminate()
        else:
            self._idle.append(db)
            self._served += 1
        self._end_turn()

    async def open(self) -> Connection:
        """A new connection, which takes no turn."""
        if not self._is_away:
            self._opening.add(opening := asyncio.create_task(self._connect()))
            try:
                await asyncio.wait([opening])
            finally:
                self._opening.discard(opening)
                opening.cancel()
            if not opening.cancelled():
                return opening.result()
        raise ConnectionError("it does not answer.")

    async def watch(self) -> None:
        """Until cancelled."""
        while True:
            served, was_waited_for = self._served, self._borrowers > 0
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            if self._is_away or (was_waited_for and self._served == served):
                self._is_away = not await self._answers()
                if self._is_away:
                    self.cut()

    def cut(self) -> None:
        for opening in self._opening:
            opening.cancel()
        for db in list(self._open):
            db.terminate()

    def _end_turn(self) -> None:
        self._borrowers -= 1
        self._turns.release()

    async def _connect(self) -> Connection:
        db = await asyncpg.connect(self._url, timeout=_LONGEST_WAIT_SECONDS)
        self._open.add(db)
        await db.execute(_SETTINGS)
        return db

    async def _answers(self) -> bool:
        knock, served = asyncio.create_task(self._knock()), self._served
        try:
            # In several steps, so that a stall of this process is not taken for the database's silence.
            for _ in range(_LOOKS_AT_A_KNOCK):
                await asyncio.wait([knock], timeout=_SECONDS_BETWEEN_LOOKS)
            return (knock.done() and knock.result()) or self._served > served
        finally:
            knock.cancel()

    async def _knock(self) -> bool:
        try:
            await (await asyncpg.connect(self._url)).close()
        except OSError:
            return False
        except (asyncpg.PostgresError, asyncpg.InterfaceError):
            pass  # A refusal, such as of one connection too many, is an answer.
        return True
