"""A database as each release left it, and what it showed. Before releasing a schema, run `python -m tests.releases`.

Schema 3 came before `arena backup`, and is kept as plain tables.
"""

import io
import json
import zipfile
from pathlib import Path

from arena.config import Settings
from arena.db import migrate
from arena.db.connection import connect
from arena.maintenance.ops import backups

FOLDER = Path(__file__).parent
ARENA = "released"
DUMPS = {
    int(path.stem.partition("-")[2]): path for kind in ("zip", "backup") for path in FOLDER.glob(f"schema-*.{kind}")
}


async def load(url, version):
    """Returns what the release that made it showed."""
    path = DUMPS[version]
    if path.suffix == ".backup":
        await backups.restore(Settings(database_url=url), path, overwrite=False)
        return json.loads(path.with_suffix(".json").read_bytes())
    async with connect(url) as database, database.transaction() as db:
        await migrate.apply(db, until=version)
        await db.execute("SET LOCAL session_replication_role = replica")  # The running totals are in the dump.
        with zipfile.ZipFile(path) as archive:
            for table in migrate.created("TABLE", version):
                await db.copy_to_table(table, source=io.BytesIO(archive.read(f"{table}.tsv")))
            await db.executemany("SELECT setval($1::text, $2)", json.loads(archive.read("sequences.json")).items())
            return json.loads(archive.read("expected.json"))
