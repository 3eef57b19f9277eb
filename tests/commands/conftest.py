from typing import NamedTuple

import pytest

from arena import cli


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
