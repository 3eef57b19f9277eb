"""A database as each release left it. Before releasing a new schema, run `python -m tests.releases`."""

import io
import json
import zipfile
from pathlib import Path

import asyncpg

FOLDER = Path(__file__).parent
ARENA = "released"
_TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename !~ '^(pgqueuer|migrations)'"
_SEQUENCES = "SELECT sequencename, last_value FROM pg_sequences WHERE sequencename !~ '^pgqueuer' AND last_value > 0"


async def dump(url, expected):
    db = await asyncpg.connect(url)
    version = await db.fetchval("SELECT max(version) FROM migrations")
    with zipfile.ZipFile(FOLDER / f"schema-{version}.zip", "x", zipfile.ZIP_DEFLATED) as archive:
        for [table] in await db.fetch(_TABLES):
            await db.copy_from_table(table, output=(rows := io.BytesIO()))
            archive.writestr(f"{table}.tsv", rows.getvalue())
        archive.writestr("sequences.json", json.dumps(dict(map(tuple, await db.fetch(_SEQUENCES)))))
        archive.writestr("expected.json", json.dumps(expected))
    await db.close()


async def load(url, path):
    """Into a database of the dump's own schema. Returns what the release that made it showed."""
    db = await asyncpg.connect(url)
    await db.execute("SET session_replication_role = replica")  # The running totals are in the dump.
    with zipfile.ZipFile(path) as archive:
        for [table] in await db.fetch(_TABLES):
            await db.copy_to_table(table, source=io.BytesIO(archive.read(f"{table}.tsv")))
        await db.executemany("SELECT setval($1::text, $2)", json.loads(archive.read("sequences.json")).items())
        await db.close()
        return json.loads(archive.read("expected.json"))
