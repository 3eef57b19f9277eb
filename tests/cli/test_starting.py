"""`arena demo` and `arena serve` as real processes, on the embedded Postgres."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx2
import pytest

from arena.config import Settings
from arena.db import migrate
from arena.db.connection import connect
from arena.db.embedded.server import embedded_postgres
from arena.db.embedded.watchdog import running_server
from arena.errors import Unavailable
from testbed.harness import fresh_database


@contextmanager
def serving(command, home):
    """The process, and the first link that it prints."""
    with subprocess.Popen(
        [sys.executable, "-m", "arena", command, "--port", "0"],
        env=os.environ | {"ARENA_HOME": str(home), "LANG": "xx_XX.UNKNOWN"},
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process, next(word for line in process.stdout for word in line.split() if word.startswith("http"))
        finally:
            process.kill()


def wait_until_stopped(home):
    for _ in range(600):
        if not running_server(home / "data"):
            return
        time.sleep(0.1)
    pytest.fail("Postgres is still running")


def test_the_demo_signs_you_in_says_it_is_simulated_and_leaves_the_first_admin_to_serve(tmp_path):
    home = tmp_path / ("a folder with a long name " * 4).strip()
    with serving("demo", home) as (process, link), httpx2.Client(follow_redirects=True, timeout=60) as browser:
        page = browser.get(link)
        assert "simulated" in page.text
        assert "Style flatters magpie most" in page.text
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert running_server(home / "data") is None

    with serving("serve", home) as (process, link):
        assert "Become the first admin" in httpx2.get(link, timeout=60).text
    wait_until_stopped(home)  # Even though the server was killed.


def test_the_first_program_to_leave_does_not_stop_postgres_under_the_others(tmp_path):
    settings = Settings.from_environment(os.environ | {"ARENA_HOME": str(tmp_path)})
    first = embedded_postgres(settings, durable=False)
    first_url = first.__enter__()
    with embedded_postgres(settings) as url:
        first.__exit__(None, None, None)
        assert url == first_url
        fresh_database(url)
    assert running_server(tmp_path / "data") is None


def test_a_data_folder_of_another_major_version_is_named_in_the_error(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "PG_VERSION").write_text("99\n")
    settings = Settings(home=str(tmp_path), postgres_bin=str(tmp_path))
    with pytest.raises(Unavailable, match="does not hold Postgres 99"), embedded_postgres(settings):
        pass


def test_migrations_run_once_under_a_lock_and_an_older_program_refuses_a_newer_database(postgres):
    async def upgrade(database):
        async with database.transaction() as db:
            await migrate.apply(db)

    async def upgrade_then_go_back(url):
        async with connect(url) as database:
            await asyncio.gather(*(upgrade(database) for _ in range(3)))
            async with database.connection() as db:
                assert await db.fetchval("SELECT count(*) FROM migrations") == migrate.NEWEST
                await db.execute("INSERT INTO migrations (version) VALUES (9999)")
            await upgrade(database)

    with pytest.raises(Unavailable, match="schema version 9999"):
        asyncio.run(upgrade_then_go_back(fresh_database(postgres)))


def test_a_command_starts_without_the_slow_libraries_that_few_need():
    loaded = subprocess.check_output([sys.executable, "-c", "import sys, arena.cli; print(*sys.modules)"], text=True)
    assert {"litestar", "pgqueuer", "authlib", "scipy.stats"} & set(loaded.split()) == set()
