"""Whether this server can do its work, and how much there is."""

from arena.arenas.ops.access import require_admin
from arena.db import migrate
from arena.errors import Unavailable
from arena.maintenance.queries import vitals
from arena.runtime import Caller, Runtime


async def check_readiness(runtime: Runtime) -> None:
    """It fails once a newer Arena has migrated the database, so that a proxy stops sending requests here."""
    async with runtime.database.connection() as db:
        if await migrate.version_of(db) < migrate.NEWEST:
            raise Unavailable("The database has not been migrated. Restart the server.")


async def counts(caller: Caller) -> tuple[dict[str, int], dict[tuple[str, str], int]]:
    """Of what is stored, and of jobs by kind and state."""
    require_admin(caller)
    async with caller.database.connection() as db:
        return await vitals.counts(db), await vitals.jobs(db)
