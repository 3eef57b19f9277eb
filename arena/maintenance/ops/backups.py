"""Backing up and restoring everything. Neither migrates the database first, as a backup is what precedes an upgrade."""

import glob
import hashlib
import os
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from arena.config import Settings
from arena.db import locks, migrate
from arena.db.connection import Connection
from arena.endpoints.queries import runs
from arena.errors import Conflict, InvalidInput, NotFound, Unavailable
from arena.maintenance.backup_file import Manifest, Reader, Table, Writer
from arena.maintenance.queries import backups
from arena.reports.queries import deliveries
from arena.runtime import started


async def back_up(settings: Settings, path: Path) -> Manifest:
    """All tables are read as they were at one moment, while the server goes on."""
    with _replacing(path) as file, closing(Writer(file)) as writer:
        async with started(settings, migrating=False) as runtime, runtime.database.snapshot() as db:
            if not (version := await migrate.version_of(db)):
                raise NotFound("This database holds nothing of Arena's. Check DATABASE_URL and ARENA_HOME.")
            columns = await backups.tables(db, version)
            tables = {name: await _write(db, writer, name, each) for name, each in columns.items()}
            last_ids = await backups.counters(db, list(tables))
            manifest = Manifest(schema=version, made_at=runtime.clock(), tables=tables, last_ids=last_ids)
        writer.finish(manifest)
    return manifest


async def restore(settings: Settings, path: Path, *, overwrite: bool) -> Manifest:
    """In one transaction, so that the database has either all of the backup or all that it had."""
    with Reader.of(path) as reader:
        manifest = reader.verified()
        if not 0 < manifest.schema <= migrate.NEWEST:
            raise InvalidInput(f"{path}: a newer Arena made this backup, with schema {manifest.schema}. Upgrade Arena.")
        async with started(settings, migrating=False) as runtime, runtime.database.transaction() as db:
            await locks.schema(db)
            if not overwrite and await backups.has_data(db):
                raise Conflict("The database already holds data. To replace all of it, give --overwrite.")
            async with backups.emptied(db, manifest.schema, manifest.last_ids) as columns:
                if columns != {name: table.columns for name, table in manifest.tables.items()}:
                    raise InvalidInput(f"{path}: its tables are not those of its schema. Nothing was changed.")
                for name, each in columns.items():
                    await backups.copy_in(db, name, each, _streamed(reader.chunks(name)))
            # The original may still be running, and sending the same.
            await deliveries.set_paused(db, None, True)
            await runs.cancel_all(db)
    return manifest


async def _write(db: Connection, writer: Writer, name: str, columns: list[str]) -> Table:
    digest = hashlib.sha256()
    with writer.table(name) as entry:

        async def write(chunk: bytes) -> None:
            digest.update(chunk)
            entry.write(chunk)

        return Table(columns, await backups.copy_out(db, name, columns, write), digest.hexdigest())


async def _streamed(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    for chunk in chunks:
        yield chunk


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, which takes the place of an older backup once it is whole."""
    if path.exists() and not path.is_file():
        raise InvalidInput(f"{path}: not a file.")
    try:
        for killed in path.parent.glob(f"{glob.escape(path.name)}.{'?' * 8}.partial"):
            killed.unlink(missing_ok=True)
        handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.", suffix=".partial")
    except OSError as error:
        raise InvalidInput(f"{path}: cannot be written ({error.strerror}).") from None
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(handle)
        Path(draft).replace(path)
    except OSError as error:
        raise Unavailable(f"{path}: could not be written in full ({error.strerror}).") from None
    finally:
        Path(draft).unlink(missing_ok=True)
