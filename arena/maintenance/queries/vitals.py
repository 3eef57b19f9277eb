"""How the database and the work on it are doing."""

from typing import NamedTuple

from arena.db.connection import WORKER, Connection


class Server(NamedTuple):
    major: int
    encoding: str
    free_connections: int
    logs_statements: bool
    flushes: bool
    has_worker: bool


async def server(db: Connection) -> Server:
    [row] = await db.fetch(
        """
        SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'),
               current_setting('max_connections')::int - (SELECT count(datname) FROM pg_stat_activity),
               current_setting('log_min_error_statement') NOT IN ('fatal', 'panic'),
               current_setting('fsync')::bool AND current_setting('synchronous_commit') <> 'off',
               EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = $1)
        """,
        WORKER,
    )
    return Server(*row)


async def counts(db: Connection) -> dict[str, int]:
    [row] = await db.fetch(
        """
        SELECT (SELECT count(*) FROM arenas) AS arenas,
               (SELECT coalesce(sum(votes), 0)::bigint FROM tallies) AS votes,
               (SELECT count(*) FROM runs WHERE state = 'running') AS runs_under_way,
               (SELECT count(*) FROM battles WHERE state = 'answering') AS battles_waiting,
               (SELECT count(*) FROM deliveries WHERE state = 'pending') AS deliveries_pending,
               (SELECT count(*) FROM deliveries WHERE state = 'failed') AS deliveries_failed,
               pg_database_size(current_database()) AS database_bytes
        """
    )
    return dict(row)


async def jobs(db: Connection) -> dict[tuple[str, str], int]:
    """By kind and state. The queue has no table until a worker has run."""
    if not await db.fetchval("SELECT to_regclass('pgqueuer') IS NOT NULL"):
        return {}
    rows = await db.fetch("SELECT entrypoint, status::text, count(*) FROM pgqueuer GROUP BY 1, 2")
    return {(row[0], row[1]): row[2] for row in rows}
