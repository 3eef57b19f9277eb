"""Stops the embedded server once the last program that uses it has gone, however it went.

Each such program starts one of these, with a pipe as its standard input and a shared lock on the `users`
file. It runs as a script, on the standard library alone.
"""

import fcntl
import os
import shutil
import signal
import sys
import time
from pathlib import Path

_STOP_SECONDS = 60


def running_server(data: Path) -> tuple[int, Path] | None:
    """The server's process id and its socket's folder."""
    try:
        lines = (data / "postmaster.pid").read_text().splitlines()
        pid, sockets = int(lines[0]), Path(lines[4])
        os.kill(pid, 0)
    except (OSError, ValueError, IndexError):
        return None
    return pid, sockets


def watch(home: Path, users: int) -> None:
    sys.stdin.read()
    with (home / "start.lock").open("a") as start:
        fcntl.flock(start, fcntl.LOCK_EX)
        fcntl.flock(users, fcntl.LOCK_UN)
        try:
            fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        if server := running_server(home / "data"):
            pid, sockets = server
            os.kill(pid, signal.SIGINT)  # Postgres's fast, clean shutdown.
            deadline = time.monotonic() + _STOP_SECONDS
            while running_server(home / "data") and time.monotonic() < deadline:
                time.sleep(0.02)
            shutil.rmtree(sockets, ignore_errors=True)
        os.close(users)


if __name__ == "__main__":
    watch(Path(sys.argv[1]), int(sys.argv[2]))
