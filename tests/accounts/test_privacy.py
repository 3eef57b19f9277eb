"""What leaves the server, and what it remembers of people."""

import asyncio
import socket

import pytest

from arena.accounts.ops import members
from arena.config import Settings
from arena.db import migrate
from arena.db.connection import connect
from arena.maintenance.ops import backups
from arena.remote import Remote
from arena.reports.ops import deliveries
from testbed.harness import Site, fresh_database, ok
from testbed.model_server import says
from tests import releases
from tests.reports.test_delivering import do_what_is_due, send_one


def test_runs_that_send_prompts_are_logged(stocked, endpoint, models):
    stocked.connect(endpoint, "avocet")
    stocked.finish(stocked.post(f"/variants/{stocked.variant('avocet')['id']}/runs", {}))
    models.answer = lambda _: says("VERDICT: TIE")
    judge = ok(stocked.post("/judges", {"name": "big", "endpoint": endpoint, "rule": {"kind": "model", "model": "m"}}))
    stocked.finish(stocked.post(f"/judges/{judge['id']}/runs", {"max_calls": 6}))
    assert [entry["subject"] for entry in stocked.get("/log")["items"] if "sealed" in entry["action"]] == [
        f"{endpoint}, for the judge big (6 calls)",
        f"{endpoint}, for the variant avocet (4 calls)",
    ]


def test_calls_to_this_machine_pass_by_the_proxy(site, stocked, endpoint, receiver, monkeypatch):
    token = stocked.owner.api.headers["Authorization"].split()[1]
    stocked.connect(endpoint, "avocet")
    site.run(deliveries.add_webhook(site.runtime.operator, stocked.name, "slack", receiver.url))

    async def ask():
        async with Remote.at(site.url, token) as remote:
            return await remote.variant(stocked.name, "heron")

    with socket.socket() as proxy:  # It never listens, so it refuses whatever is sent to it.
        proxy.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
            monkeypatch.delenv(name.replace("http", "no").replace("HTTP", "NO"), raising=False)
        assert site.run(ask()).name == "heron"
        send_one(stocked)
        assert len(receiver.posts) == 1
        assert stocked.finish(stocked.post(f"/variants/{stocked.variant('avocet')['id']}/runs", {}))["done"] == 4


@pytest.mark.parametrize("before_the_upgrade", [False, True])
def test_reports_and_the_log_forget_a_voter_who_is_made_anonymous(site, stocked, before_the_upgrade):
    leaver = stocked.voter
    stocked.add_votes(3, voter=f"not.{leaver.email}")
    stocked.configure(reveal=True)  # So that one vote counts at once.
    ok(stocked.vote(stocked.deal()))
    path = f"/reports/{ok(stocked.post('/reports', None))['id']}"
    ok(stocked.post("/exclusions", {"voter": leaver.email, "reason": "Careless"}))
    assert {each["voter"] for each in stocked.get(path)["turnout"]} == {leaver.email, f"not.{leaver.email}"}

    if before_the_upgrade:
        site.run(members.set_role(stocked.owner.caller, stocked.name, leaver.caller.user.id, None))
        site.sql("UPDATE voters SET user_id = NULL WHERE user_id = $1", leaver.caller.user.id)
        site.sql("SELECT forget_anonymous_voters(id) FROM arenas")
    else:
        ok(stocked.owner.api.delete(f"{stocked.path}/members/{leaver.caller.user.id}", params={"anonymous": True}))
    assert f"not.{leaver.email} (3) and a former member (1)." in stocked.get(path, format="markdown").replace("\\", "")
    assert [each["voter"] for each in stocked.get(path)["turnout"]] == [f"not.{leaver.email}", "a former member"]
    assert "a former member: Careless" in [entry["subject"] for entry in stocked.get("/log")["items"]]


def test_a_restored_copy_sends_nothing_until_an_owner_says_so(own_site, postgres, receiver, models, tmp_path):
    with own_site() as site:
        team = site.team()
        team.stock()
        site.endpoint(models, "local")
        team.connect("local", "avocet")
        ok(team.post(f"/variants/{team.variant('avocet')['id']}/runs", {}))
        site.run(deliveries.add_webhook(site.runtime.operator, team.name, "slack", receiver.url))
        ok(team.post("/reports", None, send=True))
        headers = team.owner.api.headers
        asyncio.run(backups.back_up(site.runtime.settings, file := tmp_path / "arena.backup"))
    asyncio.run(backups.restore(Settings(database_url=(url := fresh_database(postgres))), file, overwrite=False))

    with Site.running(url) as copy:
        api = copy.client(f"/api/v1{team.path}", headers=headers)
        do_what_is_due(copy)
        assert (receiver.posts, ok(api.get("/sending"))) == ([], {"paused": True})
        assert [run["state"] for run in ok(api.get("/runs"))["items"]] == ["cancelled"]
        ok(api.put("/sending", json={"paused": False}))
        do_what_is_due(copy)
        assert len(receiver.posts) == 1


def test_an_upgrade_takes_template_text_out_of_variants_names(postgres):
    async def upgrade():
        await releases.load(url := fresh_database(postgres), 3)
        async with connect(url) as database, database.transaction() as db:
            await db.execute("UPDATE variants SET name = 'openai:m / Secret: {{question}}' WHERE name = 'heron'")
            await migrate.apply(db)
            return [row[0] for row in await db.fetch("SELECT name FROM variants WHERE name LIKE 'openai%'")]

    [name] = asyncio.run(upgrade())
    assert name.startswith("openai:m / prompt ")
    assert "Secret" not in name
