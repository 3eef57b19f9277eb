import asyncio
import json
import tempfile

from arena.arenas.ops import arenas
from arena.config import Settings
from arena.db.embedded.server import embedded_postgres
from arena.db.migrate import NEWEST
from arena.maintenance.ops import backups
from arena.reports.ops import deliveries
from arena.voting.ops import battle_answers
from testbed.harness import CANARY_FOUND, Site, Team, fresh_database, ok, outputs, votes
from testbed.image_files import data_url, encoded, picture
from testbed.model_server import ModelServer, fails, says
from tests.releases import ARENA, FOLDER

PASSWORD = "only for this test"
IMPORTS = {
    "/outputs": outputs(prompts=8, category="maths", series="birds", cost=0.5, factors={"size": "small"}),
    "/votes": [
        *votes(80, prompts=8, voter="v1", time="2026-10-01T12:00:00.25Z", comment="é"),
        *votes(50, a="stilt", winner="tie", prompts=8),
        *votes(1, winner="b", vote_id="v-1"),
    ],
}


def fill_from_models(team, models):
    team.site.endpoint(models, "local")
    team.connect("local", "heron", "plover", sampling={"temperature": 0.5})
    ok(team.post("/prompts", [{"prompt": "Describe this", "prompt_image": data_url(encoded(picture()))}]))
    models.queued = [fails(400)]
    recipe = f"/variants/{team.variant('heron')['id']}"
    runs = [team.finish(team.post(f"{recipe}/runs", {})) for _ in range(2)]

    battle = ok(team.voter.api.post(f"{team.path}/battles", json={"prompt": "Hello"}))["id"]
    team.site.run(battle_answers.answer(team.site.runtime, 1))
    ok(team.voter.api.post(f"/battles/{battle}/vote", json={"winner": "b"}))

    models.answer = lambda _: says("VERDICT: TIE")
    judge = ok(team.post("/judges", {"name": "big", "endpoint": "local", "rule": {"kind": "model", "model": "big"}}))
    team.finish(team.post(f"/judges/{judge['id']}/runs", {"max_calls": 6}))
    ok(team.post("/judges", {"name": "short", "rule": {"kind": "length", "most": 13}}))
    ok(team.post("/votes", votes(5, winner="b"), judge="outside"))
    cards = [f"/judges/{each['id']}/card" for each in team.get("/judges")]
    return [*cards, "/judges", "/runs", f"/runs/{runs[0]['id']}/failures", f"{recipe}/recipe"]


def fill_from_the_audit(team):
    ok(team.post("/benchmarks", [{"variant": "heron", "MMLU": 61}]))
    ok(team.post("/scans", CANARY_FOUND))
    ok(team.owner.api.put(f"{team.path}/thresholds", json={"gap_points": 50}))
    ok(team.post("/exclusions", {"prompt_id": "p7", "reason": "Broken"}))
    finding = team.get("/audit")["findings"][0]["id"]
    ok(team.owner.api.put(f"{team.path}/findings/{finding}/dismissal", json={"reason": "Known"}))
    return ["/thresholds", "/exclusions", "/secrets"]


def fill(site, models):
    team = Team(site, site.run(arenas.create(site.runtime.operator, ARENA)).name)
    site.client().post(team.owner.password_link, data={"password": PASSWORD})
    for path, records in IMPORTS.items():
        ok(team.post(path, records))
    ok(team.post("/outputs", outputs(["avocet"], 8), waiting=True))
    ok(team.change_variant("stilt", name="dunlin", aliases=["Sandpiper"]))
    kept, undone = team.deal(), team.deal()
    for pair in (kept, undone):
        ok(team.vote(pair, comment="cast here"))
    ok(team.voter.api.delete(f"/pairs/{undone['id']}/vote"))
    ok(team.owner.api.put(f"{team.path}/question", json={"candidate": "heron", "baseline": "plover"}))
    ok(team.owner.api.put(f"{team.path}/schedule", json={"enabled": False, "zone": "Europe/Paris"}))
    site.run(deliveries.add_webhook(site.runtime.operator, ARENA, "slack", "https://example.org/hook"))
    more = fill_from_models(team, models) + fill_from_the_audit(team)
    team.standings(wait=True)
    ok(team.post("/snapshots", {"name": "review"}))
    report = ok(team.post("/reports", None, send=True))["id"]
    paths = ["", "/variants", "/prompts", "/imports", "/members", "/schedule", "/webhooks", "/deliveries", "/evaluator"]
    return {
        "sign_in": {"email": team.owner.email, "password": PASSWORD},
        "authorization": team.owner.api.headers["Authorization"],
        "imports": IMPORTS,
        "shown": {
            path: ok(team.owner.api.get(team.path + path))
            for path in (*paths, *more, "/standings", "/standings?snapshot=review", f"/reports/{report}")
        },
        "exports": {
            subject: team.owner.api.get(f"{team.path}/exports/{subject}").text for subject in ("outputs", "votes")
        },
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, embedded_postgres(Settings(home=home), durable=False) as postgres:
        url = fresh_database(postgres)
        with Site.running(url) as site, ModelServer.running() as models:
            expected = fill(site, models)
        path = FOLDER / f"schema-{NEWEST}.backup"
        asyncio.run(backups.back_up(Settings(database_url=url), path))
        path.with_suffix(".json").write_text(json.dumps(expected) + "\n")
