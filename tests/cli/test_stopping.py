"""Commands that are stopped, or cannot write."""

import os
import signal
import subprocess
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from testbed.harness import eventually

ARENA = [sys.executable, "-m", "arena"]


@pytest.mark.skipif(sys.platform != "linux", reason="/dev/full is Linux's")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_output_target_exits_with_4_which_is_no_verdict(arena_command, stocked, unbuffered):
    command, environment = [*ARENA, "export", stocked.name, "outputs"], os.environ | {"PYTHONUNBUFFERED": unbuffered}
    with Path("/dev/full").open("w") as full:
        ran = subprocess.run(command, env=environment, stdout=full, stderr=subprocess.PIPE, text=True)
        assert (ran.returncode, ran.stderr) == (4, "Error: [Errno 28] No space left on device\n")
        assert subprocess.run(command, env=environment, stdout=full, stderr=full).returncode == 4


@pytest.mark.parametrize("how", ["SIGTERM", "SIGKILL"])
def test_a_backup_that_is_stopped_leaves_no_hidden_copy(arena_command, site, tmp_path, how):
    async def block_the_backup():
        db = await blocking.enter_async_context(site.runtime.database.transaction())
        await db.execute("LOCK TABLE webhooks")

    blocking, target = AsyncExitStack(), tmp_path / "arena.backup"
    site.run(block_the_backup())
    try:
        with subprocess.Popen([*ARENA, "backup", target]) as process:
            eventually(lambda: site.sql("SELECT FROM pg_locks WHERE NOT granted"))
            process.send_signal(signal.Signals[how])
    finally:
        site.run(blocking.aclose())
    assert [each.suffix for each in tmp_path.iterdir()] == ([".partial"] if how == "SIGKILL" else [])
    assert (arena_command("backup", target).code, list(tmp_path.iterdir())) == (0, [target])
