import asyncio
import tempfile

from arena.config import Settings
from arena.db.embedded.server import embedded_postgres
from arena.ops import arenas, deliveries
from tests.harness import Site, Team, fresh_database, ok, outputs, votes
from tests.releases import ARENA, dump

PASSWORD = "only for this test"
IMPORTS = {
    "/outputs": outputs(prompts=8, category="maths", series="birds", cost=0.5),
    "/votes": [
        *votes(60, prompts=8, voter="v1", time="2026-10-01T12:00:00.25Z", comment="é"),
        *votes(50, a="stilt", winner="tie", prompts=8),
        *votes(1, winner="b", vote_id="v-1"),
    ],
}


def fill(site):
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
    team.standings(wait=True)
    report = ok(team.post("/reports", None, send=True))["id"]
    paths = ["", "/variants", "/prompts", "/imports", "/members", "/schedule", "/webhooks", "/deliveries", "/evaluator"]
    return {
        "sign_in": {"email": team.owner.email, "password": PASSWORD},
        "authorization": team.owner.api.headers["Authorization"],
        "imports": IMPORTS,
        "shown": {path: team.get(path) for path in (*paths, "/standings", f"/reports/{report}")},
        "exports": {
            subject: team.owner.api.get(f"{team.path}/exports/{subject}").text for subject in ("outputs", "votes")
        },
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, embedded_postgres(Settings(home=home), durable=False) as postgres:
        url = fresh_database(postgres)
        with Site.running(url) as site:
            expected = fill(site)
        asyncio.run(dump(url, expected))
