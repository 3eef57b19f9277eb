"""Advisory locks. One that takes a connection lasts until its transaction ends. Take them in the order of this file."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

import asyncpg

from arena.db.connection import Connection, Database

_SCHEMA, _ROLES, _NAME, _SCHEDULE, _EVALUATOR, _CONTENTS, _VOTING, _VOTER, _AUDIT = range(0x4152_0000, 0x4152_0009)


async def schema(db: Connection) -> None:
    await _exclusive(db, _SCHEMA, 0)


async def roles(db: Connection) -> None:
    """So that two changes at once cannot remove the last admin or owner, or make two first admins."""
    await _exclusive(db, _ROLES, 0)


async def arena_name(db: Connection, name: str) -> None:
    """So that two imports into an arena that does not exist yet create it once."""
    await db.execute("SELECT pg_advisory_xact_lock($1, hashtext($2))", _NAME, name)


async def schedule(db: Connection, arena_id: int) -> None:
    await _exclusive(db, _SCHEDULE, arena_id)


def try_evaluator(database: Database, criterion_id: int) -> AbstractAsyncContextManager[bool]:
    return _try_without_transaction(database, _EVALUATOR, criterion_id)


async def contents(db: Connection, arena_id: int) -> None:
    """One import or edit at a time. Voting goes on meanwhile."""
    await _exclusive(db, _CONTENTS, arena_id)


async def stop_voting(db: Connection, arena_id: int) -> None:
    """Waits for the deals and votes under way, for deleting or withdrawing what they could refer to."""
    await _exclusive(db, _VOTING, arena_id)


async def no_purge(db: Connection, arena_id: int) -> None:
    """Holds `stop_voting` off, for storing what refers to an output or a prompt."""
    await db.execute("SELECT pg_advisory_xact_lock_shared($1, $2)", _VOTING, arena_id)


async def voter(db: Connection, arena_id: int, user_id: int) -> None:
    """One step at a time for each voter, so that two tabs or a retry cannot both act."""
    await db.execute(
        "SELECT pg_advisory_xact_lock_shared($1, $2), pg_advisory_xact_lock($3, $4)", _VOTING, arena_id, _VOTER, user_id
    )


async def audit(db: Connection, arena_id: int) -> None:
    """For storing findings, and for a purge, after which they must not come back."""
    await _exclusive(db, _AUDIT, arena_id)


async def _exclusive(db: Connection, kind: int, subject: int) -> None:
    await db.execute("SELECT pg_advisory_xact_lock($1, $2)", kind, subject)


@asynccontextmanager
async def _try_without_transaction(database: Database, kind: int, subject: int) -> AsyncIterator[bool]:
    """For long work: hosted databases end a transaction that stays idle. Gives False if someone else has the lock."""
    async with database.connection() as db:
        try:
            yield bool(await db.fetchval("SELECT pg_try_advisory_lock($1, $2)", kind, subject))
            await db.execute("SELECT pg_advisory_unlock_all()")
        except BaseException:
            with suppress(asyncpg.InterfaceError):  # It is already lost.
                db.terminate()  # A cancellation could cut an unlock short, and leave the lock in the pool.
            raise
