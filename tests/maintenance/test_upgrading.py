import asyncio
import io
import json
from functools import partial

import msgspec
import pytest

from arena.db import migrate
from arena.db.connection import connect
from arena.errors import Unavailable
from arena.evaluator.structs import Card
from arena.maintenance.queries import backups
from testbed.harness import Site, fresh_database, ok
from tests import releases


def within(now, then):
    """`now`, without the fields that have been added since."""
    if isinstance(then, dict):
        return {key: within(now[key], value) for key, value in then.items()}
    return [within(*pair) for pair in zip(now, then, strict=True)] if isinstance(then, list) else now


# As the changelog says: the prior on style and the test for ranks are new, all judges feed, and training is due.
CHANGED_SINCE_8 = {"rank", "rank_best", "rank_worst", "rating", "low", "high", "effect", "feeds", "pending"}


COLUMNS_THAT_SNAPSHOTS_LACK = """
    SELECT DISTINCT table_name, column_name FROM snapshot_rows JOIN information_schema.columns USING (table_name)
    WHERE table_schema = current_schema() AND NOT body ? column_name
"""


def without(value, fields):
    if isinstance(value, dict):
        return {key: without(each, fields) for key, each in value.items() if key not in fields}
    return [without(each, fields) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("version", releases.DUMPS)
def test_a_released_database_opens_whole(postgres, version):
    then = asyncio.run(releases.load(url := fresh_database(postgres), version))
    with Site.running(url) as site:
        api = site.client(headers={"Authorization": then["authorization"]})
        arena = f"/api/v1/arenas/{releases.ARENA}"
        assert site.client().post("/sign-in", data=then["sign_in"]).status_code == 303
        if version <= 8:
            live = {path: shown for path, shown in then["shown"].items() if not path.startswith("/reports")}
            then["shown"] |= without(live, CHANGED_SINCE_8)
        if "provenance" in then["shown"].get("/standings", ()):
            del then["shown"]["/standings"]["provenance"]["made_on"]
        assert not site.sql(COLUMNS_THAT_SNAPSHOTS_LACK)
        assert within({path: ok(api.get(arena + path)) for path in then["shown"]}, then["shown"]) == then["shown"]
        for subject, text in then["exports"].items():
            old, new = (
                [*map(json.loads, each.splitlines())] for each in (text, api.get(f"{arena}/exports/{subject}").text)
            )
            assert within(new, old) == old
        for path, records in then["imports"].items():
            assert ok(api.post(arena + path, json=records))["id"] is None

        ok(api.post(f"{arena}/outputs", json=[{"prompt_id": "p0", "variant": "later", "output": "A later answer"}]))
        rows = ok(api.get(f"{arena}/standings", params={"wait": True}))["standings"]
        assert {row["variant"] for row in rows if row["source"] == "predicted"} == {"avocet", "later"}


def test_the_newest_schema_has_its_dump():
    assert migrate.NEWEST in releases.DUMPS


RENAMED = {13: {"images": "files", "verdicts": "judgments", "outputs.attachment_id": "file_id"}}


def name_at(version, name, since):
    """What a table or a `table.column` of the schema `since` is called in a later one."""
    return next(
        (names[name] for at, names in RENAMED.items() if since < at <= version and name in names),
        name.rpartition(".")[2],
    )


async def rows_of(db, tables, since, version):
    found = {}
    for old_name, old_columns in tables.items():
        table, columns = (
            name_at(version, old_name, since),
            [name_at(version, f"{old_name}.{each}", since) for each in old_columns],
        )
        query = f'SELECT {", ".join(columns)} FROM {table} ORDER BY {table}::text COLLATE "C"'
        await db.copy_from_query(query, output=(rows := io.BytesIO()))
        found[old_name] = sorted(rows.getvalue().splitlines(keepends=True))
    return found


@pytest.mark.parametrize("version", range(2, migrate.NEWEST + 1))
def test_each_migration_keeps_the_data_that_it_finds(postgres, version):
    """The data is the newest release's, as far as the schema before the migration has room for it."""
    newest_url, url = fresh_database(postgres), fresh_database(postgres)

    now = partial(name_at, migrate.NEWEST, since=version - 1)

    async def migrating():
        await releases.load(newest_url, migrate.NEWEST)
        async with (
            connect(newest_url) as newest,
            connect(url) as database,
            newest.connection() as source,
            database.transaction() as db,
        ):
            await migrate.apply(db, until=version - 1)
            kept = await backups.tables(source, migrate.NEWEST)
            tables = {
                name: [each for each in columns if now(f"{name}.{each}") in kept[now(name)]]
                for name, columns in (await backups.tables(db, version - 1)).items()
            }
            before = await rows_of(source, tables, version - 1, migrate.NEWEST)
            await db.execute("SET LOCAL session_replication_role = replica")
            for table, rows in before.items():
                await db.copy_to_table(table, columns=tables[table], source=io.BytesIO(b"".join(rows)))
            await db.execute("SET LOCAL session_replication_role = DEFAULT")
            await migrate.apply(db, until=version)
            return before, await rows_of(db, tables, version - 1, version)

    before, after = asyncio.run(migrating())
    assert before["votes"]
    if version == 15:  # It orders a new training.
        del before["evaluator_states"], after["evaluator_states"]
    assert after == before


def test_an_older_program_refuses_a_newer_database_and_is_no_longer_ready(own_site):
    async def start_again(site):
        async with site.runtime.database.transaction() as db:
            await migrate.apply(db)

    with own_site() as site:
        assert ok(site.client().get("/readyz")) == {"status": "ready"}
        site.sql("INSERT INTO migrations (version) VALUES ($1)", migrate.NEWEST + 1)
        assert [site.client().get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        with pytest.raises(Unavailable, match="Upgrade Arena"):
            site.run(start_again(site))


def test_a_card_from_before_probes_and_judges_is_completed(postgres):
    asyncio.run(releases.load(url := fresh_database(postgres), 3))
    with Site.running(url) as site:
        cards = [msgspec.json.decode(row[0], type=Card) for row in site.sql("SELECT card FROM evaluators")]
    assert {(card.medium, *card.judges, *card.probes) for card in cards} == {("text",)}
