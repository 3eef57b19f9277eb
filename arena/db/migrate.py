"""Bring a database up to this program's schema. Migrations are numbered, and never change once released."""

from pathlib import Path

from arena.db import locks
from arena.db.connection import Database
from arena.errors import Unavailable

MIGRATIONS = Path(__file__).with_name("migrations")


async def migrate(database: Database, folder: Path = MIGRATIONS) -> None:
    scripts = {int(script.name.partition("_")[0]): script for script in sorted(folder.glob("*.sql"))}
    async with database.transaction() as db:
        await locks.schema(db)
        if await db.fetchval("SHOW server_encoding") != "UTF8":
            raise Unavailable("The database must be created with ENCODING 'UTF8'.")
        await db.execute(
            "CREATE TABLE IF NOT EXISTS migrations"
            " (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
        )
        current = await db.fetchval("SELECT coalesce(max(version), 0) FROM migrations")
        if current > max(scripts):
            raise Unavailable(
                f"The database is at schema version {current}, and this program knows only {max(scripts)}. "
                "Upgrade Arena."
            )
        for version, script in scripts.items():
            if version > current:
                await db.execute(script.read_text(encoding="utf-8"))
                await db.execute("INSERT INTO migrations (version) VALUES ($1)", version)
