"""A backup file: a zip archive with a manifest, and each table as Postgres's binary COPY writes it."""

import hashlib
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO

import msgspec

from arena.config import MB
from arena.errors import InvalidInput
from arena.imports.formats.archives import DAMAGE

FORMAT = 1

_MANIFEST = "manifest.json"


class Table(msgspec.Struct, frozen=True):
    columns: list[str]
    rows: int
    sha256: str


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    schema: int
    made_at: datetime
    tables: dict[str, Table]
    last_ids: dict[str, int]


class Writer:
    def __init__(self, file: IO[bytes]) -> None:
        self._archive = zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1)

    def table(self, name: str) -> IO[bytes]:
        self._archive.compression = zipfile.ZIP_STORED if name == "files" else zipfile.ZIP_DEFLATED
        return self._archive.open(f"{name}.copy", "w", force_zip64=True)

    def finish(self, manifest: Manifest) -> None:
        self._archive.writestr(_MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))

    def close(self) -> None:
        self._archive.close()


class Reader:
    def __init__(self, name: str, archive: zipfile.ZipFile) -> None:
        self._name, self._archive = name, archive

    @classmethod
    @contextmanager
    def of(cls, path: Path) -> Iterator["Reader"]:
        try:
            file = path.open("rb")
        except OSError as error:
            raise InvalidInput(f"{path}: cannot be read ({error.strerror}).") from None
        with file:
            with _undamaged(str(path)):
                archive = zipfile.ZipFile(file)
            yield cls(str(path), archive)

    def verified(self) -> Manifest:
        """It reads the whole file."""
        with _undamaged(self._name), self._archive.open(_MANIFEST) as file:
            document = msgspec.json.decode(file.read(MB), type=dict[str, object])
            is_known = document.get("format") == FORMAT
            manifest = msgspec.convert(document, Manifest) if is_known else None
        if manifest is None:
            raise InvalidInput(f"{self._name}: this backup is in a newer format. Upgrade Arena.")
        for name, table in manifest.tables.items():
            digest = hashlib.sha256()
            for chunk in self.chunks(name):
                digest.update(chunk)
            if digest.hexdigest() != table.sha256:
                raise InvalidInput(f"{self._name}: the table {name} is damaged. Nothing was changed.")
        return manifest

    def chunks(self, table: str) -> Iterator[bytes]:
        with _undamaged(self._name), self._archive.open(f"{table}.copy") as file:
            while chunk := file.read(MB):
                yield chunk


@contextmanager
def _undamaged(name: str) -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, KeyError, msgspec.DecodeError):
        raise InvalidInput(f"{name}: this is not an Arena backup, or it is damaged. Nothing was changed.") from None
