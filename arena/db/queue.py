"""The job queue, which lives in Postgres beside everything else."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pgqueuer import Queries

from arena.db import locks
from arena.db.connection import WORKER, Database


@asynccontextmanager
async def job_queue(database: Database) -> AsyncIterator[Queries]:
    """PgQueuer keeps its own tables, and brings them up to its own version."""
    async with database.own_connection() as connection:
        await connection.execute("SELECT set_config('application_name', $1, false)", WORKER)
        queries = Queries.from_asyncpg_connection(connection)
        async with database.transaction() as db:
            await locks.schema(db)
            await (queries.upgrade() if await queries.schema_is_installed() else queries.install())
        yield queries
