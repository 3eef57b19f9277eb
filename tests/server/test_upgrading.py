import asyncio
import json
import shutil

import pytest

from arena.db.connection import connect
from arena.db.migrate import MIGRATIONS, migrate
from tests import releases
from tests.harness import Site, fresh_database, ok

DUMPS = {int(path.stem.partition("-")[2]): path for path in releases.FOLDER.glob("schema-*.zip")}


def within(now, then):
    """`now`, without the fields that have been added since."""
    if isinstance(then, dict):
        return {key: within(now[key], value) for key, value in then.items()}
    return [within(*pair) for pair in zip(now, then, strict=True)] if isinstance(then, list) else now


@pytest.mark.parametrize("version", DUMPS)
def test_a_released_database_opens_whole(postgres, tmp_path, version):
    for script in sorted(MIGRATIONS.iterdir())[:version]:
        shutil.copy(script, tmp_path)

    async def as_released(url):
        async with connect(url) as database:
            await migrate(database, tmp_path)
        return await releases.load(url, DUMPS[version])

    then = asyncio.run(as_released(url := fresh_database(postgres)))
    with Site.running(url) as site:
        api = site.client(headers={"Authorization": then["authorization"]})
        arena = f"/api/v1/arenas/{releases.ARENA}"
        assert site.client().post("/sign-in", data=then["sign_in"]).status_code == 303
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
    assert len(list(MIGRATIONS.iterdir())) in DUMPS
