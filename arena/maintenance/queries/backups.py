"""All of Arena's tables, out of one database and into another, with no superuser and none of Postgres's programs."""

from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from arena.db import migrate
from arena.db.connection import Connection

_COUNTERS = """
    SELECT table_name, pg_get_serial_sequence(quote_ident(table_name), column_name) AS sequence
    FROM information_schema.columns
    WHERE table_schema = current_schema() AND table_name = ANY($1) AND is_identity = 'YES'
"""


async def tables(db: Connection, version: int) -> dict[str, list[str]]:
    """Those of a schema's version, with their columns. The job queue is left out, as jobs follow from the rest."""
    rows = await db.fetch(
        """
        SELECT table_name::text, array_agg(column_name::text ORDER BY ordinal_position) FROM information_schema.columns
        WHERE table_schema = current_schema() AND table_name = ANY($1) GROUP BY 1 ORDER BY 1
        """,
        migrate.created("TABLE", version),
    )
    return {row[0]: row[1] for row in rows}


async def counters(db: Connection, names: list[str]) -> dict[str, int]:
    """For each table, the last id that it gave out."""
    rows = await db.fetch(
        f"SELECT table_name, pg_sequence_last_value(sequence::regclass) FROM ({_COUNTERS}) AS found", names
    )
    return {row[0]: row[1] for row in rows if row[1]}


async def copy_out(
    db: Connection, table: str, columns: list[str], write: Callable[[bytes], Coroutine[Any, Any, None]]
) -> int:
    """The number of rows."""
    return int((await db.copy_from_table(table, columns=columns, output=write, format="binary")).split()[-1])


async def copy_in(db: Connection, table: str, columns: list[str], chunks: AsyncIterator[bytes]) -> None:
    await db.copy_to_table(table, columns=columns, source=chunks, format="binary")


async def has_data(db: Connection) -> bool:
    for table in await tables(db, await migrate.version_of(db)):
        # A first start makes a link, and notes its address.
        if table not in ("links", "served_at") and await db.fetchval(f"SELECT EXISTS (SELECT FROM {table})"):
            return True
    return False


@asynccontextmanager
async def emptied(db: Connection, version: int, last_ids: dict[str, int]) -> AsyncIterator[dict[str, list[str]]]:
    """Empty tables of an older schema, to be filled in any order. They are then checked and brought up to date."""
    old_version = await migrate.version_of(db)
    changes = await db.fetchval("SELECT sum(changes)::bigint FROM revisions") if old_version else None
    await db.execute(
        f"DROP TABLE IF EXISTS {', '.join(['migrations', *migrate.created('TABLE', old_version)])} CASCADE"
    )
    for function in migrate.created("FUNCTION", old_version):
        await db.execute(f"DROP FUNCTION IF EXISTS {function}")
    await migrate.apply(db, until=version)
    found = await tables(db, version)
    keys = await db.fetch(
        """
        SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint
        WHERE contype = 'f' AND conrelid = ANY($1::text[]::regclass[])
        """,
        list(found),
    )
    await db.execute(";".join(f"ALTER TABLE {table} DROP CONSTRAINT {name}" for table, name, _ in keys))
    await db.execute("ALTER TABLE votes DISABLE TRIGGER USER")  # The running totals are in the backup.

    yield found

    await db.execute("ALTER TABLE votes ENABLE TRIGGER USER")
    await db.execute(";".join(f"ALTER TABLE {table} ADD CONSTRAINT {name} {rule}" for table, name, rule in keys))
    for table, sequence in await db.fetch(_COUNTERS, list(last_ids)):
        await db.execute("SELECT setval($1::text, $2)", sequence, last_ids[table])
    await db.execute(f"ANALYZE {', '.join(found)}")
    await migrate.apply(db)
    if changes:  # A server that is still running must not take a fit of the old data for one of the new.
        await db.execute(
            "INSERT INTO revisions SELECT id, 0, $1 FROM arenas"
            " ON CONFLICT (arena_id, slot) DO UPDATE SET changes = revisions.changes + $1",
            changes,
        )
