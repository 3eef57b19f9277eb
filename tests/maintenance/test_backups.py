import asyncio
import json
import threading
import zipfile

import pytest

from arena.db import migrate
from arena.db.connection import connect
from arena.maintenance.queries import backups
from testbed.harness import Site, fresh_database, ok
from testbed.image_files import layout, write_zip
from tests import releases

RELEASED = releases.DUMPS[max(releases.DUMPS)]


@pytest.fixture
def at(arena_command, monkeypatch):
    def run(url, *arguments):
        monkeypatch.setenv("DATABASE_URL", url)
        return arena_command(*arguments)

    return run


def contents(url):
    async def read():
        async with connect(url) as database, database.connection() as db:
            tables = await backups.tables(db, await migrate.version_of(db))
            return {
                table: sorted(row[0] for row in await db.fetch(f"SELECT {table}::text FROM {table}"))
                for table in tables
            }

    return asyncio.run(read())


def test_a_backup_from_a_busy_server_is_whole_and_goes_on_where_it_was(at, own_site, postgres, tmp_path):
    with own_site() as site:
        team, stop = site.team(), threading.Event()
        ok(team.upload(write_zip(tmp_path / "images.zip", layout(prompts=40))))
        image = team.deal()["a"]["image"]
        served, headers = team.voter.api.get(site.url + image).content, team.voter.api.headers

        def vote():
            while not stop.is_set() and (pair := team.deal()):
                ok(team.vote(pair))

        ok(team.vote(team.deal()))
        (voting := threading.Thread(target=vote)).start()
        ran = at(site.runtime.settings.database_url, "backup", file := tmp_path / "arena.backup")
        stop.set()
        voting.join()
    assert (ran.code, "120 files" in ran.out, file.stat().st_mode & 0o077) == (0, True, 0)

    url = fresh_database(postgres)
    assert at(url, "restore", file).code == 0
    with Site.running(url) as site:
        [counts] = site.sql(
            "SELECT (SELECT count(*) FROM votes), (SELECT sum(votes) FROM tallies),"
            " (SELECT count(*) FROM pairs WHERE state = 'voted')"
        )
        assert len(set(counts)) == 1
        api = site.client(headers=headers)
        assert api.get(image).content == served
        site.sql("DELETE FROM pairs WHERE state = 'open'")
        ok(api.post(f"/api/v1/pairs/{ok(api.post(f'/api/v1{team.path}/pairs'))['id']}/vote", json={"winner": "a"}))
        assert ok(site.person("viewer", team.name).api.get(f"{team.path}/standings"))["votes"] == counts[0] + 1


def test_every_row_comes_back_for_a_role_that_is_no_superuser(at, site, postgres, tmp_path):
    assert at(first := fresh_database(postgres), "restore", RELEASED).code == 0
    assert at(first, "backup", file := tmp_path / "again.backup").code == 0
    site.sql("CREATE ROLE managed LOGIN")
    site.sql("CREATE DATABASE managed OWNER managed")
    second = postgres.replace("arena@/postgres", "managed@/managed")
    assert at(second, "restore", file).code == 0
    assert contents(second) == contents(first)


def test_data_is_overwritten_only_when_asked_and_other_tables_stay(at, own_site):
    with own_site() as site:
        url, team = site.runtime.settings.database_url, site.team()
        team.add_votes(5)
        team.standings()
        site.sql("CREATE TABLE not_ours AS SELECT 1")
        before = contents(url)
        refusal = at(url, "restore", RELEASED)
        assert (refusal.code, "--overwrite" in refusal.err, contents(url)) == (2, True, before)

        assert at(url, "restore", RELEASED, "--overwrite").code == 0
        then = json.loads(RELEASED.with_suffix(".json").read_bytes())
        shown = site.client(headers={"Authorization": then["authorization"]}).get(
            f"/api/v1/arenas/{releases.ARENA}/standings"
        )
        assert (ok(shown)["votes"], site.sql("SELECT * FROM not_ours")) == (
            then["shown"]["/standings"]["votes"],
            [(1,)],
        )


def rewritten(path, change):
    with zipfile.ZipFile(RELEASED) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(files["manifest.json"])
    change(files, manifest)
    write_zip(path, files | {"manifest.json": json.dumps(manifest)})


def flipped(data):
    return data[: len(data) // 2] + bytes([data[len(data) // 2] ^ 0xFF]) + data[len(data) // 2 + 1 :]


DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(RELEASED.read_bytes()[:-200]),
    "a flipped byte": lambda path: path.write_bytes(flipped(RELEASED.read_bytes())),
    "a table changed": lambda path: rewritten(path, lambda files, _: files.update({"votes.copy": files["undos.copy"]})),
    "a table missing": lambda path: rewritten(path, lambda files, _: files.pop("votes.copy")),
    "a table unlisted": lambda path: rewritten(path, lambda _, manifest: manifest["tables"].pop("votes")),
    "a newer schema": lambda path: rewritten(path, lambda _, manifest: manifest.update(schema=999)),
    "a newer format": lambda path: rewritten(path, lambda _, manifest: manifest.update(format=2)),
    "no file": lambda _: None,
}


def test_a_damaged_backup_changes_nothing(at, own_site, tmp_path):
    with own_site() as site:
        site.team().add_votes(5)
        before = contents(url := site.runtime.settings.database_url)
        for fault, write in DAMAGE.items():
            write(file := tmp_path / fault)
            ran = at(url, "restore", file, "--overwrite")
            assert (ran.code, fault in ran.err, contents(url)) == (2, True, before), ran.err


def test_a_backup_migrates_nothing_and_a_failed_one_leaves_the_last_in_place(at, postgres, tmp_path):
    asyncio.run(releases.load(old := fresh_database(postgres), 3))
    before = contents(old)
    assert (at(old, "backup", file := tmp_path / "old.backup").code, contents(old)) == (0, before)
    assert at(new := fresh_database(postgres), "backup", file).code == 2
    assert (list(tmp_path.iterdir()), at(new, "restore", file).code) == ([file], 0)
    assert all(now.startswith(then[:-1]) for now, then in zip(contents(new)["votes"], before["votes"], strict=True))
