"""One real Postgres and one real server for the whole run. Each test works in an arena of its own."""

import os
from pathlib import Path
from typing import NamedTuple

import pytest
from threadpoolctl import threadpool_limits

from arena import cli
from arena.config import Settings
from arena.db.embedded.server import embedded_postgres
from arena.voting.ops import sampling
from testbed.harness import Site, fresh_database
from testbed.model_server import ModelServer
from testbed.relay import Relay
from tests.tiny_model import write_model

pytest_plugins = ["tests.receivers"]

SHARED = Path(os.environ.get("SHARED_DATA") or Path(__file__).parents[2] / "shared" / "data")


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED.is_dir():
        pytest.skip(f"the public vote sets are not in {SHARED}; set SHARED_DATA to their folder")
    return SHARED


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    settings = Settings(home=str(tmp_path_factory.mktemp("home")), postgres_bin=os.environ.get("ARENA_POSTGRES_BIN"))
    with embedded_postgres(settings, durable=False) as url:
        yield url


@pytest.fixture(scope="session")
def site(postgres):
    with Site.running(fresh_database(postgres)) as site:
        yield site


@pytest.fixture(scope="module")
def relay(postgres):
    """Stands before a database of its own, and can cut it off."""
    with Relay.before(fresh_database(postgres)) as relay:
        yield relay


@pytest.fixture
def own_site(postgres):
    """For tests that change what is shared by all arenas, or need other settings."""
    return lambda **settings: Site.running(fresh_database(postgres), **settings)


@pytest.fixture
def team(site):
    """An empty arena with an owner, a voter and a viewer."""
    return site.team()


@pytest.fixture
def stocked(team):
    """The same, with outputs of heron, plover and stilt on four prompts."""
    team.stock()
    return team


@pytest.fixture
def models():
    with ModelServer.running() as server:
        yield server


@pytest.fixture
def endpoint(team, models):
    """The name under which `models` is registered."""
    team.site.endpoint(models, team.name)
    return team.name


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path)


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in list(os.environ):
        if name == "DATABASE_URL" or (name.startswith("ARENA_") and name != "ARENA_POSTGRES_BIN"):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def _no_second_opinions(monkeypatch):
    """They come by chance, and would now and then upset a test of what is dealt. Their own test turns them on."""
    monkeypatch.setattr(sampling, "SECOND_OPINION_SHARE", 0)


def pytest_configure():
    threadpool_limits(1)  # As the command does.


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


class Ran(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def arena_command(site, monkeypatch, capsys):
    """Runs `arena …` on the test server's database."""
    monkeypatch.setenv("DATABASE_URL", site.runtime.settings.database_url)
    monkeypatch.setenv("ARENA_PUBLIC_URL", site.url)
    return lambda *arguments: Ran(cli.run([str(argument) for argument in arguments]), *capsys.readouterr())
