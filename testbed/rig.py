"""Real Arena processes for the load and fault trials, and the simulated arenas that they work on."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx2
import numpy as np

from arena.accounts.ops import tokens, users
from arena.config import Settings
from arena.db.embedded.server import embedded_postgres
from arena.runtime import started
from testbed.team import Team, evenly_spaced, outputs_file, votes_file

ARENA = "benchmark"
PATIENCE_SECONDS = 180
_Found = TypeVar("_Found")


class Rig:
    """With no `url`, the processes run their own embedded Postgres. Leaving the rig ends them all."""

    def __init__(self, folder: Path, url: str | None, stack: ExitStack) -> None:
        self.folder, self.url, self._stack = folder, url, stack
        self.settings = Settings(home=str(folder / "home"), database_url=url)

    @classmethod
    @contextmanager
    def around(cls, url: str | None) -> Iterator[Self]:
        if sys.platform != "linux":
            raise Skipped("it finds processes in /proc, which needs Linux.")
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            Path(folder).chmod(0o755)  # Under root, Postgres runs as another account.
            yield cls(Path(folder), url, stack)
            stack.close()
            until(lambda: not Path(folder, "home/data/postmaster.pid").exists())

    @classmethod
    @contextmanager
    def with_postgres(cls) -> Iterator[Self]:
        with (
            cls.around(None) as host,
            embedded_postgres(host.settings) as url,
            cls.around(url) as rig,
        ):
            rig.settings = Settings(home=host.settings.home, database_url=url)
            yield rig

    def start(self, *arguments: object, **variables: str) -> "subprocess.Popen[bytes]":
        """Python with these arguments."""
        ours = {"ARENA_HOME": self.settings.home or "", "DATABASE_URL": self.url or "", "ARENA_URL": ""}
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(
                [sys.executable, *map(str, arguments)], env=os.environ | ours | variables, stdout=log, stderr=log
            )
        self._stack.callback(stop, process)
        return process

    def arena(self, *arguments: object, **variables: str) -> "subprocess.Popen[bytes]":
        return self.start("-m", "arena", *arguments, **variables)

    def tokens(self, count: int, role: Any, arena: str | None = ARENA) -> list[str]:
        """Each is that of a new user."""

        async def create() -> list[str]:
            async with started(self.settings) as runtime:
                emails = [f"{role}-{os.urandom(4).hex()}@example.org" for _ in range(count)]
                for email in emails:
                    await users.add(runtime.operator, email, role, arena)
                callers = [await users.acting_as(runtime.operator, email) for email in emails]
                return [(await tokens.create(caller, "trial")).token for caller in callers]

        return asyncio.run(create())

    def sql(self, statement: str) -> list[tuple[Any, ...]]:
        async def fetch() -> list[tuple[Any, ...]]:
            async with started(self.settings) as runtime, runtime.database.connection() as db:
                return [tuple(row) for row in await db.fetch(statement)]

        return asyncio.run(fetch())

    def api(self, port: int, token: str) -> httpx2.Client:
        headers, url = {"Authorization": f"Bearer {token}"}, f"http://127.0.0.1:{port}/api/v1"
        return self._stack.enter_context(httpx2.Client(base_url=url, headers=headers, timeout=PATIENCE_SECONDS))

    def files(self, votes: int, seed: int, variants: int = 100, prompts: int = 1000) -> tuple[Path, Path]:
        """Outputs and votes of a simulated team."""
        team = Team.of(evenly_spaced(variants), prompts, np.random.default_rng(seed), length_effect=2)
        return outputs_file(self.folder, team).path, votes_file(self.folder, team, votes).path

    def load(self, *files: Path) -> None:
        if self.arena("import", ARENA, *files).wait():
            raise RuntimeError((self.folder / "log").read_text())


def stop(process: "subprocess.Popen[bytes]") -> None:
    process.terminate()
    try:
        process.wait(40)
    finally:
        process.kill()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def until(look: Callable[[], _Found | None]) -> _Found:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError("it never happened")
        time.sleep(0.05)
    return found


def is_healthy(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS) as server:
        server.sendall(b"GET /healthz HTTP/1.1\r\nHost: arena\r\n\r\n")
        return server.recv(12).endswith(b"200")
    return False


def postgres_processes(rig: Rig) -> list[int]:
    """Of the rig's embedded server, with their parent first."""
    parent = (rig.settings.home_folder / "data" / "postmaster.pid").read_text().split()[0]
    return [int(pid) for pid in (parent, *Path(f"/proc/{parent}/task/{parent}/children").read_text().split())]


def send(number: signal.Signals, pids: list[int]) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


class Skipped(Exception):
    """The benchmark cannot run here. The message says why."""
