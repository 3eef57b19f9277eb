"""Bring a database up to this program's schema. Migrations are numbered, and never change once released."""

import re
from pathlib import Path

from arena.db import locks
from arena.db.connection import Connection
from arena.errors import Unavailable

_SCRIPTS = {int(path.name[:4]): path for path in sorted(Path(__file__).with_name("migrations").glob("*.sql"))}
NEWEST = max(_SCRIPTS)


async def apply(db: Connection, until: int = NEWEST) -> None:
    """Call in a transaction, so that all of them are applied or none."""
    await locks.schema(db)
    if await db.fetchval("SHOW server_encoding") != "UTF8":
        raise Unavailable("The database must be created with ENCODING 'UTF8'.")
    current = await version_of(db)
    if not current:
        await db.execute(
            "CREATE TABLE IF NOT EXISTS migrations"
            " (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
        )
    for version, script in _SCRIPTS.items():
        if current < version <= until:
            await db.execute(script.read_text(encoding="utf-8"))
            await db.execute("INSERT INTO migrations (version) VALUES ($1)", version)


async def version_of(db: Connection) -> int:
    """Zero for an empty database. One that is newer than this program is refused."""
    if not await db.fetchval("SELECT to_regclass('migrations') IS NOT NULL"):
        return 0
    version: int = await db.fetchval("SELECT coalesce(max(version), 0) FROM migrations")
    if version > NEWEST:
        raise Unavailable(
            f"The database is at schema version {version}, and this program knows only {NEWEST}. Upgrade Arena."
        )
    return version


def created(kind: str, version: int) -> list[str]:
    """The names of Arena's own tables or functions. Others in the same database are never touched."""
    scripts = "".join(script.read_text(encoding="utf-8") for number, script in _SCRIPTS.items() if number <= version)
    renamed = dict(re.findall(rf"^ALTER {kind} (\w+) RENAME TO (\w+)", scripts, re.MULTILINE))
    return [
        renamed.get(name, name) for name in re.findall(rf"^CREATE (?:UNLOGGED )?{kind} (\w+)", scripts, re.MULTILINE)
    ]
