"""One export from which an import makes the same arena."""

import json

import pytest

import arena
from arena.errors import InvalidInput
from testbed.harness import ok, outputs, refused, votes


def exported(team, subject="all"):
    response = team.owner.api.get(f"{team.path}/exports/{subject}")
    assert response.status_code == 200
    return response.content


@pytest.fixture
def eventful(site, team):
    """An arena with one of everything that decides a board."""
    team.stock(prompts=6, factors={"size": "small"})
    ok(team.post("/votes", votes(12, prompts=6, voter="ann", criterion="tone") + votes(3, criterion="accuracy")))
    ok(team.post("/votes", votes(30, winner="b", prompts=7, voter="bob", criterion="accuracy")))
    ok(team.post("/votes", votes(9, a="stilt", voter="careless", criterion="accuracy")))
    ok(team.post("/votes", votes(5, b="stilt", voter=team.voter.email, criterion="accuracy")))
    ok(team.post("/votes", [each for name in ("x", "y") for each in votes(4, voter=name, criterion="accuracy")]))
    site.sql(
        "UPDATE voters SET name = NULL FROM arenas WHERE arenas.id = arena_id AND arenas.name = $1"
        " AND voters.name IN ('x', 'y')",
        team.name,
    )
    ok(team.owner.api.put(f"{team.path}/criteria", json=[{"name": "accuracy"}, {"name": "tone", "asked": False}]))
    for pair in team.every_pair():
        ok(team.vote(pair))
    ok(team.owner.api.put(f"{team.path}/rule", json={"margins": {"accuracy": 0, "tone": 20}}))
    for subject in ({"voter": "careless"}, {"prompt_id": "p1"}):
        ok(team.post("/exclusions", subject | {"reason": "Broken"}))
    ids = {each["prompt_id"]: each["id"] for each in team.get("/prompts")["items"]}
    for key, changes in {"p2": {"sealed": False}, "p3": {"retired": True}, "p6": {"category": "bare"}}.items():
        ok(team.owner.api.patch(f"{team.path}/prompts/{ids[key]}", json=changes))
    site.sql("INSERT INTO leaks VALUES ($1, false), ($2, false)", ids["p3"], ids["p4"])
    site.sql("UPDATE variants SET accepted_breakages = '{blank}' WHERE id = $1", team.variant("heron")["id"])
    team.change_variant("stilt", name="stilt-2", status="retired")
    ok(team.post("/outputs", outputs(["avocet"], 2), waiting=True))
    ok(team.post("/outputs", outputs(["heron", "plover"], 1, prompt="Question zero?"), revise=True))
    ok(team.post("/votes", votes(3, prompts=1, voter="eve", criterion="accuracy"), judged="latest"))
    team.configure(baseline="plover", voter_cap=0.3)
    return team


def test_the_copy_has_the_same_standings_verdict_and_export(site, eventful, saved):
    file, copy = saved(exported(eventful), "all.jsonl"), site.team()
    assert ok(copy.upload(file, dry_run=True))["id"] is None
    assert ok(copy.upload(file))["warnings"] == []
    for query in ({}, {"criterion": "tone"}, {"all_prompts": True}):
        ours, theirs = (each.standings(source="human", **query) for each in (copy, eventful))
        assert (ours["standings"], ours["votes"]) == (theirs["standings"], theirs["votes"])
    query = {"candidate": "heron", "baseline": "plover", "source": "human"}
    ours, theirs = (each.get("/compare", **query) for each in (copy, eventful))
    assert [ours[field] for field in ("verdict", "low", "high")] == [
        theirs[field] for field in ("verdict", "low", "high")
    ]
    assert exported(copy) == exported(eventful) == file.read_bytes()

    lines = [json.loads(line) for line in file.read_bytes().splitlines()]
    assert sum(line.get("voter") == "careless" for line in lines if line["record"] == "vote") == 9
    assert sum(line["name"].startswith("anonymous-") for line in lines if line["record"] == "voter") == 2
    for again in (copy, eventful):
        assert ok(again.upload(file))["id"] is None


def test_the_export_of_votes_counts_those_that_it_leaves_out(stocked):
    ok(stocked.post("/votes", votes(3, voter="ann") + votes(2, voter="bob")))
    ok(stocked.post("/exclusions", {"voter": "ann", "reason": "Careless"}))
    response = stocked.owner.api.get(f"{stocked.path}/exports/votes")
    assert (len(response.text.splitlines()), response.headers["Arena-Held-Back"]) == (2, "3")


def test_it_is_refused_where_it_would_give_other_standings(site, stocked, saved):
    stocked.add_votes(4)
    content, other = exported(stocked), site.team()
    lines = content.splitlines(keepends=True)
    for damaged, cause in (
        (b"".join(lines[:-1]), "cut short"),
        (b"".join(lines[:-2] + lines[-1:]), "cut short"),
        (content + content, "no part of the export"),
        (content.replace(b'"version":1', b'"version":2'), "later version"),
        (content.replace(b'"voter_cap":null', b'"voter_cap":7'), "line 1: the arena cannot be read"),
        (content.replace(b'"baseline":null', b'"baseline":"tern"'), "'tern' is mentioned"),
    ):
        assert cause in refused(other.upload(saved(damaged, "all.jsonl")), 400)
    file = saved(content, "all.jsonl")
    assert "with no options" in refused(other.upload(file, open=True), 400)
    other.stock()
    assert "under a new name" in refused(other.upload(file), 400)
    with pytest.raises(InvalidInput, match="whole export"):
        arena.rank(file)
