"""Find Postgres's programs: the system's, else conda-forge's build."""

import asyncio
import fcntl
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from arena.config import Settings, default_home
from arena.errors import Unavailable

OLDEST_MAJOR = 14
DOWNLOAD = "download"

_DOWNLOADED_MAJOR = 17
# Debian, Red Hat and Homebrew keep the server off PATH.
_USUAL_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


def find_binaries(settings: Settings, major: int | None) -> Path:
    """`major` is that of an existing data folder, which no other version can open."""
    if settings.postgres_bin == DOWNLOAD:
        return _downloaded(major or _DOWNLOADED_MAJOR)
    folders = [Path(settings.postgres_bin).resolve()] if settings.postgres_bin else _system_folders()
    versions = {version: folder for folder in folders if (version := _major_of(folder)) >= OLDEST_MAJOR}
    if (wanted := major or max(versions, default=0)) in versions:
        return versions[wanted]
    if settings.postgres_bin:
        needed = major or f"{OLDEST_MAJOR} or newer"
        raise Unavailable(f"ARENA_POSTGRES_BIN: {settings.postgres_bin} does not hold Postgres {needed}.")
    return _downloaded(major or _DOWNLOADED_MAJOR)


def _system_folders() -> Iterator[Path]:
    if on_path := shutil.which("postgres"):
        yield Path(on_path).resolve().parent
    for pattern in _USUAL_FOLDERS:
        yield from Path("/").glob(pattern)


def _major_of(folder: Path) -> int:
    """Zero unless the folder holds a whole server that runs."""
    if not all((folder / program).is_file() for program in ("postgres", "initdb", "pg_ctl")):
        return 0
    try:
        printed = subprocess.run([folder / "postgres", "--version"], capture_output=True, text=True).stdout
    except OSError:
        return 0
    version = re.search(r"\d+", printed)
    return int(version[0]) if version else 0


def _downloaded(major: int) -> Path:
    # Not under ARENA_HOME: one download serves every home, and root's must be where others can run it.
    prefix = default_home() / f"postgres-{major}"
    prefix.mkdir(parents=True, exist_ok=True)
    complete = prefix / "complete"
    with prefix.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            print(f"Downloading Postgres {major} from conda-forge into {prefix}", file=sys.stderr)
            asyncio.run(_install(major, prefix))
            complete.touch()
    return prefix / "bin"


async def _install(major: int, prefix: Path) -> None:
    import rattler  # Large, and needed once.

    try:
        packages = await rattler.solve(
            ["conda-forge"], [f"postgresql {major}.*"], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(packages, prefix, show_progress=sys.stderr.isatty())
    except Exception as error:  # rattler's errors share no base class.
        raise Unavailable(f"Could not download Postgres {major} ({error}). Install it, or set DATABASE_URL.") from error
