"""Start the embedded server, or join the one that another command has started, and keep it running."""

import fcntl
import os
import pwd
import shutil
import socket
import stat
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from arena.base.logs import log_failure
from arena.config import Settings, running_as_root
from arena.db.embedded import watchdog
from arena.db.embedded.binaries import find_binaries
from arena.errors import Unavailable

_SOCKET = ".s.PGSQL.5432"
_SECONDS_BETWEEN_LOOKS = 0.5


@contextmanager
def embedded_postgres(settings: Settings, *, durable: bool = True) -> Iterator[str]:
    """Yields the database's URL. `durable=False` skips every flush to disk, and is for tests."""
    home = settings.home_folder

    def running() -> Path:
        """Call with the start lock held."""
        return _answering_server(home / "data") or _start(settings, home / "data", durable)

    def revive() -> None:
        if not watchdog.running_server(home / "data"):
            with _start_lock(home):
                running()

    with ExitStack() as stack:
        try:
            home.mkdir(parents=True, exist_ok=True)
            with _start_lock(home):
                stack.enter_context(_watchdog(home))
                sockets = running()
        except OSError as error:
            advice = "Set ARENA_HOME to a folder that you can write to, or set DATABASE_URL."
            raise Unavailable(f"Cannot run Postgres in {home}: {error}. {advice}") from error
        stack.enter_context(_repeating(revive))
        yield f"postgresql://arena@/postgres?host={quote(str(sockets))}&port=5432"


@contextmanager
def _start_lock(home: Path) -> Iterator[None]:
    with (home / "start.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def _repeating(chore: Callable[[], None]) -> Iterator[None]:
    """A failure is only logged: Postgres does not start until the last process of a killed server has ended."""
    leaving = threading.Event()

    def repeat() -> None:
        while not leaving.wait(_SECONDS_BETWEEN_LOOKS):
            try:
                chore()
            except (OSError, Unavailable) as error:
                log_failure(error)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        leaving.set()
        thread.join()


def _watchdog(home: Path) -> "subprocess.Popen[bytes]":
    """Leaving its `with` block closes the pipe and waits."""
    with (home / "users.lock").open("a") as users:
        fcntl.flock(users, fcntl.LOCK_SH)
        return subprocess.Popen(
            [sys.executable, "-I", "-S", watchdog.__file__, home, str(users.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[users.fileno()],
            start_new_session=True,  # Ctrl-C must not reach it.
        )


def _answering_server(data: Path) -> Path | None:
    if server := watchdog.running_server(data):
        with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
            probe.connect(str(server[1] / _SOCKET))
            return server[1]
    return None


def _start(settings: Settings, data: Path, durable: bool) -> Path:
    version = data / "PG_VERSION"
    binaries = find_binaries(settings, int(version.read_text()) if version.exists() else None)
    if not version.exists():
        # Made aside and then moved, so that an interrupted first start leaves no half of a database.
        draft = data.with_name("data.new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        _hand_over(draft)
        options = ["--username=arena", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        _run(binaries / "initdb", draft, *options, *([] if durable else ["--no-sync"]))
        draft.rename(data)

    sockets = _socket_folder(data)
    options = [
        *("-h ''", f"-k {sockets}", "-p 5432", f"-c fsync={'on' if durable else 'off'}"),
        # Room for the indexes of a million votes. Only as much of it as is used takes memory.
        *("-c shared_buffers=384MB", "-c max_wal_size=2GB"),
        # By default the log quotes failed statements and the rows in them, which are private.
        *("-c log_min_error_statement=panic", "-c log_error_verbosity=terse"),
    ]
    try:
        _run(binaries / "pg_ctl", data, "start", "--wait", "--log={data}/server.log", "-o", " ".join(options))
    except Unavailable:
        if not (data / "postmaster.pid").exists():  # Else a server was killed, and its users know the folder.
            shutil.rmtree(sockets)
        raise
    return sockets


def _socket_folder(data: Path) -> Path:
    """There is no TCP port and no password: whoever can enter this private folder is trusted.

    A server that is started again takes the folder of the last, since running programs have it in their URL.
    """
    note = data.with_name("sockets")
    with suppress(OSError):
        last = Path(note.read_text())
        found = last.lstat()
        if last.is_absolute() and (found.st_mode, found.st_uid) == (stat.S_IFDIR | 0o700, data.stat().st_uid):
            return last
    # A socket's path has a short limit, which rules out ARENA_HOME and a deep TMPDIR.
    sockets = Path(tempfile.mkdtemp(prefix="arena-", dir="/tmp"))
    _hand_over(sockets)
    note.write_text(str(sockets))
    return sockets


def _hand_over(folder: Path) -> None:
    """Postgres refuses root, so root lends its folders to an unprivileged account."""
    if running_as_root():
        try:
            account = pwd.getpwnam("postgres")
        except KeyError:
            account = pwd.getpwnam("nobody")
        os.chown(folder, account.pw_uid, account.pw_gid)


def _run(program: Path, data: Path, *arguments: str) -> None:
    """Run one of Postgres's programs as the owner of `data`. `{data}` in an argument stands for its path."""
    with ExitStack() as stack:
        path = str(data)
        as_owner: dict[str, Any] = {}
        if running_as_root():
            as_owner = {"user": data.stat().st_uid, "group": data.stat().st_gid, "extra_groups": []}
            if sys.platform == "linux" and not all(folder.stat().st_mode & 0o001 for folder in data.parents):
                # The account cannot pass through a private parent, but it can use a handle to this one folder.
                handle = os.open(data, os.O_RDONLY)
                stack.callback(os.close, handle)
                path, as_owner["pass_fds"] = f"/proc/self/fd/{handle}", [handle]
        done = subprocess.run(
            [program, "--pgdata", path, *(argument.replace("{data}", path) for argument in arguments)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            cwd="/",
            env={"PATH": os.defpath, "LC_ALL": "C"},
            start_new_session=True,
            **as_owner,
        )
    if done.returncode:
        log = data / "server.log"
        last_words = log.read_text(errors="replace").splitlines()[-5:] if log.exists() else []
        raise Unavailable("\n".join([f"{program.name} failed in {data}:", done.stderr.strip(), *last_words]))
