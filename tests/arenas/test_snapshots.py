import asyncio
import json
import random
from datetime import UTC, datetime

import pytest

import arena
from arena.config import VERSION, Settings
from arena.maintenance.ops import backups
from testbed.harness import Site, fresh_database, ok, outputs, refused, votes
from testbed.image_files import data_url, encoded, picture

TWO = {"candidate": "heron", "baseline": "plover"}
NAMES = ("heron", "plover", "stilt")


def take(team, name="review"):
    return ok(team.post("/snapshots", {"name": name}))


def purge(team, path, confirm):
    return ok(team.owner.api.delete(team.path + path, params={"confirm": confirm}))


def figures(api, path, **query):
    results = [
        ok(api.get(path + tail, params=query | more))
        for tail, more in (("/standings", {}), ("/standings", {"category": "maths"}), ("/compare", TWO))
    ]
    for result in results:
        del result["provenance"]["snapshot"], result["provenance"]["made_on"]
        result.pop("vote_link", None)
    return [*results, *(api.get(f"{path}/exports/{each}", params=query).text for each in ("votes", "outputs", "all"))]


def random_votes(draw, count, names=NAMES):
    return [
        {"prompt_id": f"p{draw.randrange(12)}", "voter": f"v{draw.randrange(4)}", "vote_id": str(draw.random())}
        | dict(zip(("variant_a", "variant_b"), draw.sample(names, 2), strict=True))
        | {"winner": draw.choice(["a", "a", "b", "tie"])}
        for _ in range(count)
    ]


def change_at_random(team, draw, step):
    """Some of these are refused, such as excluding a prompt that a rollback took away."""
    names = [each["name"] for each in team.get("/variants")["items"]]
    imports = [each["id"] for each in team.get("/imports")["items"] if not each["rolled_back_at"]]
    match draw.choice(
        ["votes", "outputs", "rollback", "rollback", "exclude", "rename", "vote", "settings", "snapshot"]
    ):
        case "votes":
            team.post("/votes", random_votes(draw, 20))
        case "outputs":
            team.post("/outputs", [each | {"variant": f"new {step}"} for each in outputs(["stilt"], 14)])
        case "rollback" if imports:
            purge(team, f"/imports/{(chosen := draw.choice(imports))}", chosen)
        case "exclude":
            whom = draw.choice([{"prompt_id": f"p{draw.randrange(12)}"}, {"voter": f"v{draw.randrange(4)}"}])
            team.post("/exclusions", whom | {"reason": "Broken"})
        case "rename" if names:
            ok(team.change_variant(draw.choice(names), name=f"renamed {step}", status="retired"))
        case "vote" if pair := team.deal():
            ok(team.vote(pair))
        case "settings":
            team.configure(voter_cap=0.3, baseline=draw.choice(names) if names else None)
        case "snapshot":
            take(team, f"step {step}")


@pytest.mark.parametrize("seed", range(3))
def test_a_snapshot_stays_the_same_whatever_happens_later(own_site, postgres, tmp_path, seed):
    draw = random.Random(seed)
    with own_site() as site:
        team = site.team()
        team.stock(prompts=12, category="maths")
        for _ in range(3):
            ok(team.post("/votes", random_votes(draw, 40)))
        ok(team.post("/exclusions", {"prompt_id": "p3", "reason": "Broken"}))
        ok(team.vote(team.deal()))
        team.configure(baseline="plover", voter_cap=0.4)
        before = figures(team.owner.api, team.path)
        take(team)
        for step in range(16):
            change_at_random(team, draw, step)
        assert team.standings() != before[0]
        assert figures(team.owner.api, team.path, snapshot="review") == before

        (export := tmp_path / "all.jsonl").write_text(before[-1])
        ok((copy := site.team()).upload(export))
        assert copy.standings()["standings"] == before[0]["standings"]
        assert copy.standings()["provenance"]["votes_digest"] == before[0]["provenance"]["votes_digest"]
        asyncio.run(backups.back_up(site.runtime.settings, tmp_path / "backup"))
    asyncio.run(
        backups.restore(Settings(database_url=(url := fresh_database(postgres))), tmp_path / "backup", overwrite=False)
    )
    with Site.running(url) as site:
        assert figures(site.client("/api/v1", headers=team.owner.api.headers), team.path, snapshot="review") == before


def test_predictions_outlast_retraining_and_the_rollback_of_everything(team):
    first = team.stock(prompts=12, category="maths")["id"]
    second = ok(team.post("/votes", random_votes(random.Random(0), 120, ("plover", "stilt"))))["id"]
    assert "predicted" in [row["source"] for row in team.standings(wait=True)["standings"]]
    before = figures(team.owner.api, team.path)
    take(team)
    third = team.add_votes(80, prompts=12, voter="late")["id"]
    team.standings(wait=True)
    assert purge(team, f"/imports/{third}", third)["snapshots"] == []
    assert [purge(team, f"/imports/{each}", each)["snapshots"] for each in (second, first)] == [["review"]] * 2
    assert team.get("/variants")["items"] == []
    assert figures(team.owner.api, team.path, snapshot="review") == before
    for tail in ("leaderboard", "compare", "views/matrix"):
        assert "stilt" in ok(team.owner.web.get(f"{team.path}/{tail}", params={"snapshot": "review"}))


def test_a_second_snapshot_copies_only_what_changed(stocked):
    def rows():
        query = "SELECT table_name FROM snapshot_rows WHERE arena_id = $1 ORDER BY 1"
        return [row[0] for row in stocked.site.sql(query, stocked.get("")["id"])]

    stocked.add_votes(50)
    take(stocked, "first")
    assert rows() == ["arenas", "criteria", *["prompts"] * 4, *["variants"] * 3]
    ok(stocked.change_variant("stilt", name="dunlin"))
    take(stocked, "second")
    assert rows() == ["arenas", "arenas", "criteria", *["prompts"] * 4, *["variants"] * 4]
    assert [stocked.standings(snapshot=each)["unrated"] for each in ("first", "second")] == [["stilt"], ["dunlin"]]


@pytest.mark.parametrize("target", ["variant", "prompt"])
def test_a_purge_reaches_snapshots_and_they_say_so(team, target):
    first = team.stock()["id"]
    second = team.add_votes(40)["id"]
    take(team)
    for each in (second, first):
        purge(team, f"/imports/{each}", each)
    team.stock()  # The same again, under new ids.
    name, text = {"variant": ("heron", outputs()[0]["output"]), "prompt": ("p0", "Question 0?")}[target]
    assert purge(team, f"/{target}s/{team.get(f'/{target}s')['items'][0]['id']}", name)["snapshots"] == ["review"]
    board = team.standings(snapshot="review")
    assert board["votes"] == {"variant": 0, "prompt": 30}[target]
    assert board["provenance"]["purged_at"]
    assert any("took data from this snapshot" in each for each in board["warnings"])
    kept = team.site.sql("SELECT body::text FROM snapshot_rows WHERE arena_id = $1", team.get("")["id"])
    assert not any(text in row[0] for row in kept)


def test_the_purge_of_a_revised_prompt_takes_all_its_texts(stocked):
    stocked.add_votes(40)
    take(stocked)
    revised = ok(stocked.post(f"/prompts/{stocked.get('/prompts')['items'][0]['id']}/revisions", {"prompt": "Anew?"}))
    done = purge(stocked, f"/prompts/{revised['id']}", "p0")
    assert (done["prompts"], done["votes"], done["snapshots"]) == (2, 10, ["review"])
    assert "Question 0?" not in export(stocked)


def test_purging_a_snapshot_deletes_what_only_it_kept(team):
    image = data_url(encoded(picture()))
    stored = ok(team.post("/outputs", [{"prompt": "A bird", "variant": "heron", "image": image}]))["id"]
    snapshot = take(team)["id"]
    purge(team, f"/imports/{stored}", stored)
    assert json.loads(export(team))["image"] == image
    purge(team, f"/snapshots/{snapshot}", "review")
    for table in ("snapshot_rows", "files"):
        assert not team.site.sql(f"SELECT FROM {table} WHERE arena_id = $1", team.get("")["id"])


def export(team):
    return team.owner.api.get(f"{team.path}/exports/outputs", params={"snapshot": "review"}).text


def test_passages_that_come_later_stay_out(stocked):
    take(stocked)
    before = export(stocked)
    stocked.stock(contexts=["A passage."])
    assert export(stocked) == before


def test_two_snapshots_do_not_give_a_voter_s_single_vote_away(team):
    team.stock(prompts=12)
    team.add_votes(20)
    take(team, "before")
    ok(team.vote(team.deal()))
    take(team, "after")
    for _ in range(10):
        ok(team.vote(team.deal()))
    seen = [ok(team.voter.api.get(f"{team.path}/standings", params={"snapshot": each})) for each in ("before", "after")]
    assert seen[0]["standings"] == seen[1]["standings"]
    assert team.standings(snapshot="after")["votes"] == 21


def test_the_commands(stocked, arena_command):
    stocked.add_votes(100, prompts=100)
    assert arena_command("snapshot", stocked.name, "week 1").code == 0
    stocked.add_votes(400, winner="b", prompts=100, voter="late")
    assert arena_command("compare", stocked.name, "heron", "plover").code == 1
    assert arena_command("compare", stocked.name, "heron", "plover", "--snapshot", "week 1").code == 0
    assert "Snapshot week 1, of " in arena_command("standings", stocked.name, "--snapshot", "week 1").out
    assert len(arena_command("export", stocked.name, "votes", "--snapshot", "week 1").out.splitlines()) == 100
    assert "already a snapshot" in arena_command("snapshot", stocked.name, "week 1").err
    assert "Choose week 1" in refused(stocked.owner.api.get(f"{stocked.path}/standings?snapshot=week+2"), 400)


def test_a_result_says_when_and_from_which_votes():
    cast = votes(5) + votes(2, winner="tie", b="stilt")
    swapped = votes(2, a="stilt", b="heron", winner="tie") + votes(5, a="plover", b="heron", winner="b")
    first, second, other = (arena.rank(each).provenance for each in (cast, swapped, cast[1:]))
    assert first == second
    assert (first.version, first.made_on) == (VERSION, datetime.now(UTC).date())
    assert other.votes_digest != first.votes_digest
