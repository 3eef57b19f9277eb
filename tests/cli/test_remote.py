"""The same commands, against a server."""

import asyncio
import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from arena.imports.ops import importing
from arena.imports.structs import Progress
from testbed.harness import ok, outputs, votes
from testbed.reading import CASES


def token_of(person, read_only=False):
    return person.with_token(read_only).headers["Authorization"].removeprefix("Bearer ")


@pytest.fixture
def remotely(arena_command, site, team, monkeypatch, tmp_path):
    """Runs `arena …` as the team's owner, with no database in reach."""

    def run(*arguments, url=site.url, token=None):
        with monkeypatch.context() as patch:
            patch.setenv("DATABASE_URL", f"postgresql:///none?host={tmp_path}")
            patch.setenv("ARENA_URL", url)
            patch.setenv("ARENA_TOKEN", token_of(team.owner) if token is None else token)
            return arena_command(*arguments)

    return run


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "tern; größe 2.csv"
    path.write_text("prompt,output\nQ,A\n")
    return path


@contextmanager
def answering(*answers):
    """A server that gives these answers in turn, each a status, headers and a body."""
    remaining = iter(answers)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = next(remaining)
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("standings", 0),
        ("standings --json --raw --baseline plover --wait", 0),
        ("standings --json --elo --voter v1 --since 2026-10-02 --until 2026-10-31 --source human", 0),
        ("standings --criterion nonsense", 2),
        ("standings --category nonsense", 2),
        ("compare heron plover", 0),
        ("compare plover heron --json --wait", 1),
        ("compare plover heron --margin 1e3", 0),
        ("compare plover heron --margin nan", 2),
        ("compare stilt plover", 3),
        ("compare stilt plover --allow-undecided", 0),
        ("compare nobody plover", 2),
        ("export votes", 0),
        ("export outputs --format csv", 0),
        ("export standings", 0),
        ("export dpo", 0),
    ],
)
def test_a_command_prints_and_exits_remotely_as_it_does_locally(arena_command, remotely, team, line, code):
    team.stock(prompts=2)
    team.add_votes(90, prompts=90, voter="v1", time="2026-10-05")
    team.add_votes(10, winner="b", prompts=10, voter="v2", time="2026-10-01")
    command, *rest = line.split()
    ran = remotely(command, team.name, *rest)
    assert ran == arena_command(command, team.name, *rest)
    assert ran.code == code


@pytest.mark.parametrize(
    ("flags", "opening"), [([], "# "), (["--format", "html"], "<!doctype"), (["--format", "json"], "{")]
)
def test_a_report_is_printed_and_not_stored(arena_command, remotely, stocked, flags, opening):
    stocked.add_votes(8)
    for code, out, _ in (run("report", stocked.name, *flags) for run in (arena_command, remotely)):
        assert code == 0
        assert out.lower().startswith(opening)
        assert "heron" in out
    assert stocked.get("/reports")["items"] == []


def test_a_report_is_stored_read_again_and_sent(arena_command, remotely, stocked):
    for number, run in enumerate((arena_command, remotely)):
        stocked.add_votes(8, voter=f"v{number}")
        _, printed, hint = run("report", stocked.name, "--store")
        report_id = hint.split()[-1]
        assert run("report", stocked.name, "--id", report_id)[1] == printed
        assert stocked.get("/report")["new_votes"] == 8
        assert run("report", stocked.name, "--send", report_id)[0] == 0
        assert stocked.get("/report")["new_votes"] == 0


def test_columns_and_sides_can_be_named_remotely(remotely, team, file):
    file.write_text("who=won\nheron\n")
    flags = ["--column", "winner=who=won", "--variant-a", "plover", "--variant-b", "heron"]
    assert remotely("import", team.name, file, *flags).out.startswith("Added 1 vote")
    assert team.standings()["standings"][0]["variant"] == "heron"


def test_an_export_of_pairs_says_how_many_were_held_back(remotely, stocked):
    stocked.add_votes(3)
    assert remotely("export", stocked.name, "dpo") == (0, "", "Held back 3 pairs on prompts that are not open.\n")


def test_a_remote_import_creates_the_arena_and_says_so(remotely, team, tmp_path):
    name, files = f"{team.name}-new", [tmp_path / "votes.json", tmp_path / "outputs.json"]
    for path, records in zip(files, (votes(5), outputs()), strict=True):
        path.write_text(json.dumps(records))
    assert remotely("import", name, *files, "--dry-run").out.startswith(f"Would create the arena {name}.")
    assert remotely("import", name, CASES / "unknown_winner.csv").code == 2
    assert remotely("standings", name).code == 2
    assert remotely("import", name, *files).out.startswith(f"Created the arena {name}. Added 12 outputs, 5 votes")
    assert remotely("import", name, *files).out.startswith("Nothing changed.")
    assert ok(team.owner.api.get(f"/arenas/{name}"))["role"] == "owner"


def test_a_remote_import_takes_its_flags_and_the_files_name(remotely, team, file):
    remotely("import", team.name, file, "--open")
    remotely("import", team.name, file, "--variant", "tern-3", "--waiting", "--series", "tern")
    found = [(variant["name"], variant["status"], variant["series"]) for variant in team.get("/variants")["items"]]
    assert found == [("tern; größe 2", "active", None), ("tern-3", "waiting", "tern")]
    assert [prompt["sealed"] for prompt in team.get("/prompts")["items"]] == [False]


def test_a_remote_import_shows_its_progress(remotely, team, file, monkeypatch):
    monkeypatch.setattr("arena.base.progress._SECONDS_BETWEEN_LINES", -1)
    monkeypatch.setattr("arena.remote._POLL_SECONDS", 0.01)
    looks, import_files = asyncio.Queue(), importing.import_files

    async def halfway(*_):
        looks.put_nowait(None)
        return Progress(rows=7, percent=50)

    async def after_two_looks(*arguments, **options):
        for _ in range(2):
            await asyncio.wait_for(looks.get(), 60)
        return await import_files(*arguments, **options)

    monkeypatch.setattr(importing, "progress", halfway)
    monkeypatch.setattr(importing, "import_files", after_two_looks)
    lines = remotely("import", team.name, file).err.splitlines()
    assert lines[0].startswith("Sending (")
    assert {"Sent, and waiting for the server", "Read 7 rows (50%)"} <= set(lines)


@pytest.mark.parametrize("name", ["missing.csv", "empty.csv", "folder", CASES / "unknown_winner.csv"])
def test_a_bad_file_gets_the_same_message_remotely(arena_command, remotely, team, tmp_path, name):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "folder").mkdir()
    ran = remotely("import", team.name, tmp_path / name)
    assert ran == arena_command("import", team.name, tmp_path / name)
    assert ran.code == 2


def test_a_file_over_the_servers_limit_exits_with_2_and_names_the_limit(remotely, own_site, file):
    file.write_text("prompt,output\n" + f"Q,{'A' * 4000}\n" * 2000)
    with own_site(max_upload_bytes=1000) as small:
        code, _, err = remotely("import", "large", file, url=small.url, token=token_of(small.person("admin")))
    assert code == 2
    assert "ARENA_MAX_UPLOAD_BYTES" in err


@pytest.mark.parametrize("name", ["nowhere", "..", "", "a/b", "a?b#c", "100%"])
def test_an_arena_that_does_not_exist_exits_with_2(remotely, name):
    code, _, err = remotely("standings", name)
    assert code == 2
    assert repr(name) in err


@pytest.mark.parametrize("token", ["", "wrong", "two\nlines", "größe"])
def test_a_token_that_will_not_do_exits_with_4_and_is_not_printed(remotely, team, token):
    code, out, err = remotely("compare", team.name, "heron", "plover", token=token)
    assert (code, out) == (4, "")
    assert "token" in err
    assert not token or token not in err


def test_too_few_rights_exit_with_4(remotely, team, file):
    assert remotely("import", team.name, file, token=token_of(team.voter)).code == 4
    assert remotely("import", "by-a-voter", file, token=token_of(team.voter)).code == 4
    assert remotely("import", team.name, file, token=token_of(team.owner, read_only=True)).code == 4


def test_no_server_exits_with_4(remotely):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        code, _, err = remotely("standings", "any", url=f"http://127.0.0.1:{deaf.getsockname()[1]}")
    assert code == 4
    assert "The connection to http://127.0.0.1" in err


@pytest.mark.parametrize("command", [["standings", "any"], ["export", "any", "votes"], ["report", "any"]])
@pytest.mark.parametrize("status", [200, 302, 404, 502])
def test_a_server_that_is_not_arena_exits_with_4(remotely, command, status):
    with answering(*[(status, {"Location": "/login", "Content-Type": "text/html"}, b"<p>Hello")] * 3) as url:
        code, out, err = remotely(*command, url=url)
    assert (code, out) == (4, "")
    assert "Check ARENA_URL" in err


def test_an_export_that_breaks_off_exits_with_4(remotely):
    with answering((200, {"Content-Disposition": "attachment", "Content-Length": "100"}, b"{}\n")) as url:
        assert remotely("export", "any", "votes", url=url).code == 4


def test_waiting_goes_on_when_a_proxy_gives_up(remotely, team):
    with answering((504, {}, b""), (200, {}, json.dumps(team.standings()).encode())) as url:
        assert remotely("standings", "any", "--wait", url=url).code == 0


def test_an_address_that_is_no_url_exits_with_2(remotely, site):
    host, _, port = site.url.rpartition(":")
    for url in ("not a url", f"{host}:{int(port) + 2**16}"):
        code, _, err = remotely("standings", "any", url=url)
        assert (code, "ARENA_URL must be" in err) == (2, True)


@pytest.mark.parametrize("line", ["token create a@example.org", "user add a@example.org --role admin"])
def test_a_command_that_needs_the_database_says_so(remotely, line):
    code, _, err = remotely(*line.split())
    assert code == 2
    assert "cannot work remotely" in err


@pytest.mark.parametrize("columns", [["output"], ["output=a", "output=b"]])
def test_a_malformed_column_exits_with_2(remotely, team, file, columns):
    assert remotely("import", team.name, file, *(f"--column={each}" for each in columns)).code == 2
