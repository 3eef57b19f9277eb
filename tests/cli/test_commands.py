import json
import os
import subprocess
import sys

import pytest

import arena
from testbed.harness import ok, outputs, votes
from testbed.reading import CASES


@pytest.fixture
def files(tmp_path):
    records = {"votes": votes(9) + votes(5, a="stilt", winner="b") + votes(3, winner="tie"), "outputs": outputs()}
    for name in records:
        (tmp_path / f"{name}.json").write_text(json.dumps(records[name]))
    return tmp_path / "votes.json", tmp_path / "outputs.json"


@pytest.mark.parametrize("raw", [[], ["--raw"]])
def test_every_interface_gives_the_same_standings(arena_command, team, files, raw):
    assert arena_command("import", team.name, *files).out == "Added 12 outputs, 17 votes, 4 prompts and 3 variants.\n"
    in_python = arena.rank(*files, style=not raw).to_dict()
    assert json.loads(arena_command("standings", team.name, "--json", *raw).out) == in_python
    assert json.loads(arena_command("rank", files[0], "--outputs", files[1], "--json", *raw).out) == in_python
    assert team.standings(style=not raw) == in_python
    printed = arena_command("standings", team.name, *raw).out
    page = ok(team.viewer.web.get(f"{team.path}/leaderboard?style={not raw}"))
    for row in in_python["standings"]:
        assert f"{row['low']:.1f} – {row['high']:.1f}" in printed
        assert f"<strong>{row['rating']:.0f}</strong>" in page
        assert f"±{(row['high'] - row['low']) / 2:.0f}<" in page


def test_import_says_when_it_creates_an_arena_and_when_nothing_changed(arena_command, files):
    assert arena_command("import", "fresh", *files, "--dry-run").out.startswith("Would create the arena fresh.")
    assert arena_command("standings", "fresh").code == 2
    assert arena_command("import", "fresh", *files).out.startswith("Created the arena fresh.")
    assert arena_command("import", "fresh", *files).out == "Nothing changed. Already stored: 12 outputs and 17 votes.\n"


def test_a_refused_import_exits_with_2_and_creates_no_arena(arena_command):
    code, out, err = arena_command("import", "never", CASES / "unknown_winner.csv")
    assert (code, out) == (2, "")
    assert "unknown_winner.csv, row 3" in err
    assert "no arena named 'never'" in arena_command("standings", "never").err


def test_the_variant_comes_from_the_flag_or_else_the_files_name(arena_command, team, tmp_path):
    file = tmp_path / "tern-v1.5.csv"
    file.write_text("prompt,output\nQ,A\n")
    arena_command("import", team.name, file)
    arena_command("import", team.name, file, "--variant", "tern-v2", "--waiting", "--series", "tern")
    found = [(variant["name"], variant["status"], variant["series"]) for variant in team.get("/variants")["items"]]
    assert found == [("tern-v1.5", "active", None), ("tern-v2", "waiting", "tern")]


def test_warnings_go_to_standard_error_and_names_stay_text(arena_command, tmp_path):
    file = tmp_path / "votes.csv"
    file.write_text("left,right,winner\n[bold]x[/bold],:smile:,left\n")
    code, out, err = arena_command("rank", file)
    assert code == 0
    assert "[bold]x[/bold]" in out
    assert ":smile:" in out
    assert "Never lost" in err


def test_a_new_users_token_works_at_once_and_the_link_sets_a_password(arena_command, site, team):
    link = arena_command("user", "add", "cli@example.org", "--role", "viewer", "--arena", team.name).out.strip()
    token = arena_command("token", "create", "cli@example.org").out.strip()
    api = site.client("/api/v1", headers={"Authorization": f"Bearer {token}"})
    assert ok(api.get(team.path))["role"] == "viewer"
    assert "Set your password" in ok(site.client().get(link))
    assert "Set your password" in ok(site.client().get(arena_command("user", "reset", "cli@example.org").out.strip()))


def test_changing_a_role_says_when_it_revokes_tokens(arena_command, site, team):
    def add():
        return arena_command("user", "add", "invited@example.org", "--role", "owner", "--arena", team.name)

    link = ok(team.post("/invitations", {"email": "invited@example.org", "role": "voter"}))["link"]
    site.client().post(link, data={"password": "long enough for it"})
    first = add()
    assert "API tokens of invited@example.org are revoked" in first.err
    site.client().post(first.out.strip(), data={"password": "long enough for it"})
    token = arena_command("token", "create", "invited@example.org").out.strip()
    assert "Using this link resets" in add().err
    ok(site.client().get("/api/v1/arenas", headers={"Authorization": f"Bearer {token}"}))


def test_export_writes_records_to_standard_output(arena_command, stocked):
    record = json.loads(arena_command("export", stocked.name, "outputs").out.splitlines()[0])
    assert record.pop("canary").startswith("arena-canary-")
    assert record == {**outputs()[0], "sample": 0, "sealed": True}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rank", "missing.csv"], "missing.csv: cannot be read"),
        (["rank"], "Missing argument"),
        (["token", "create", "nobody@example.org"], "no user nobody@example.org"),
        (["user", "add", "not-an-address", "--role", "admin"], "not an e-mail address"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(arena_command, arguments, cause):
    code, _, err = arena_command(*arguments)
    assert code == 2
    assert cause in err


def test_a_database_that_is_away_exits_with_4_but_rank_needs_none(arena_command, monkeypatch, tmp_path):
    monkeypatch.setenv("DATABASE_URL", f"postgresql:///none?host={tmp_path}")
    code, _, err = arena_command("standings", "any")
    assert code == 4
    assert "Cannot connect to the database" in err
    assert arena_command("rank", CASES / "one_vote.csv").code == 0


def test_compare_exits_with_its_verdict(arena_command, team):
    team.add_votes(300, prompts=100)
    team.add_votes(100, winner="b", prompts=100)
    team.add_votes(2, a="stilt", winner="tie")

    def code(*arguments):
        return arena_command("compare", team.name, *arguments).code

    assert [code("heron", "plover"), code("plover", "heron"), code("stilt", "plover")] == [0, 1, 3]
    assert [code("plover", "heron", "--margin", 400), code("stilt", "plover", "--allow-undecided")] == [0, 0]
    assert [code("plover", "heron", "--allow-undecided"), code("nobody", "heron")] == [1, 2]
    printed = json.loads(arena_command("compare", team.name, "heron", "plover", "--json").out)
    assert printed == team.get("/compare", candidate="heron", baseline="plover")


def test_standings_take_the_same_filters_as_the_api(arena_command, team):
    team.add_votes(5, voter="v1", time="2026-10-01")
    team.add_votes(7, voter="v1", time="2026-10-05")
    flags = ["--voter", "v1", "--since", "2026-10-02", "--baseline", "plover", "--elo", "--json"]
    printed = json.loads(arena_command("standings", team.name, *flags).out)
    assert printed["votes"] == 7
    assert printed == team.standings(voter="v1", since="2026-10-02", baseline="plover", method="elo")


def test_an_export_that_is_cut_short_fails_even_with_no_buffer(site, team, tmp_path):
    team.add_votes(1500)
    size = len(team.owner.api.get(f"{team.path}/exports/votes").content)
    environment = os.environ | {"DATABASE_URL": site.runtime.settings.database_url, "PYTHONUNBUFFERED": "1"}
    # A file's size limit cuts the last write short, as a full disk does. The export's own spool stays in memory.
    script = (
        f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size - 5000},) * 2)\n"
        "from arena.cli import main; main()"
    )
    with (tmp_path / "votes.jsonl").open("wb") as file:
        command = [sys.executable, "-B", "-c", script, "export", team.name, "votes"]
        ran = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, env=environment, text=True)
    assert (ran.returncode, "File too large" in ran.stderr) == (4, True)


def test_a_token_with_no_address_does_not_import_into_the_local_database(site, arena_command, monkeypatch):
    monkeypatch.setenv("ARENA_TOKEN", "secret")
    ran = arena_command("import", "meant-for-a-server", CASES / "one_vote.csv")
    assert (ran.code, "ARENA_URL is not" in ran.err) == (2, True)
    assert site.sql("SELECT FROM arenas WHERE name = 'meant-for-a-server'") == []


def test_prompts_are_brought_up_to_date_and_dropped(arena_command, stocked, tmp_path):
    stocked.add_votes(8)
    file = tmp_path / "set.csv"
    file.write_text("prompt_id,prompt\np0,Question zero?\np1,Question 1?\np2,Question 2?\np9,More?\n")
    assert arena_command("import", stocked.name, file, "--prompts", "--sync", "--dry-run").out.splitlines() == [
        "Would add 1 prompt. Would revise 1 prompt. Would drop 1 prompt.",
        *("Added: p9", "Revised: p0", "Dropped (their votes still count): p3"),
        *("p0", "  - 'Question 0?'", "  + 'Question zero?'"),
    ]
    assert arena_command("drop", stocked.name, "p1", "p2", "--reason", "Ambiguous").out.startswith("Retired 2 prompts")
    assert "Held back 4 excluded votes" in arena_command("export", stocked.name, "votes").err
