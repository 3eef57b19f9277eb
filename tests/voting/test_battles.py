import asyncio
import json

import pytest

from arena.voting.ops import battle_answers
from arena.voting.structs import VOID
from testbed.harness import MARKS, eventually, ok, refused, variant_of
from testbed.model_server import echo, fails, says


@pytest.fixture
def ring(team, endpoint):
    team.connect(endpoint, "heron", "plover")
    return team


def start(team, prompt="Hello?"):
    return f"/battles/{ok(team.voter.api.post(f'{team.path}/battles', json={'prompt': prompt}))['id']}"


def begin_answering(team, path):
    [(number,)] = team.site.sql("SELECT number FROM battles WHERE id::text = $1", path.rpartition("/")[2])
    return asyncio.run_coroutine_threadsafe(battle_answers.answer(team.site.runtime, number), team.site._loop)


def answered(team, path):
    begin_answering(team, path).result(30)
    return ok(team.voter.api.get(path))


def play(team, *prompts, winner="a"):
    path = start(team, prompts[0])
    answered(team, path)
    for prompt in prompts[1:]:
        ok(team.voter.api.post(f"{path}/turns", json={"prompt": prompt}))
        answered(team, path)
    return ok(team.voter.api.post(f"{path}/vote", json={"winner": winner}))


def test_the_names_come_only_after_the_vote_which_counts(ring, models):
    models.answer = lambda request: says(f"<think>I am secret</think>I am Heron or plover. {request['model']}")
    battle = answered(ring, path := start(ring))
    assert battle["state"] == "open"
    seen = json.dumps(battle) + ring.voter.web.get(f"{ring.path}/battle").text
    assert [word for word in ("heron", "plover", "secret", "latency") if word in seen.lower()] == []

    voted = ok(ring.voter.api.post(f"{path}/vote", json={"winner": "b"}))
    assert voted["revealed"] == {side: variant_of(battle["turns"][0][side]) for side in "ab"}
    assert ok(ring.voter.api.post(f"{path}/vote", json={"winner": "b"})) == voted
    refused(ring.voter.api.post(f"{path}/vote", json={"winner": "a"}), 409)
    refused(ring.voter.api.post(f"{path}/turns", json={"prompt": "More"}), 409)
    board = ring.standings()
    assert (board["votes"], board["standings"][0]["variant"]) == (1, voted["revealed"]["b"])


def test_a_slow_side_holds_both_back(ring, models):
    models.answer = lambda request: (models.held if request["model"] == "alpha" else echo)(request)
    working = begin_answering(ring, path := start(ring))
    eventually(lambda: len(models.requests) == 2 and models.busy == 1)
    waiting = ok(ring.voter.api.get(path))
    assert (waiting["state"], waiting["turns"][0]["a"], waiting["turns"][0]["b"]) == ("answering", None, None)
    refused(ring.voter.api.post(f"{path}/vote", json={"winner": "a"}), 409)
    models.released.set()
    working.result(30)
    assert all(ok(ring.voter.api.get(path))["turns"][0][side] for side in "ab")


def test_a_failed_side_voids_the_battle_and_only_owners_learn_why(ring, models):
    models.answer = lambda request: fails(400, "Acme Cloud is down") if request["model"] == "alpha" else echo(request)
    battle = answered(ring, path := start(ring))
    assert (battle["state"], battle["message"], battle["revealed"]) == ("void", VOID, None)
    seen = json.dumps(battle) + ring.voter.web.get(f"{ring.path}/battle").text
    assert [word for word in ("Acme", "beta", "heron") if word in seen] == []
    assert refused(ring.voter.api.post(f"{path}/vote", json={"winner": "a"}), 409) == VOID
    assert ring.standings()["votes"] == 0
    assert "heron: The endpoint answered with status 400. Acme" in ring.get("/void-battles")["items"][0]["cause"]


def test_each_side_goes_on_from_its_own_answers(ring, models, site):
    play(ring, "First?", "Second?")
    for request in models.requests[2:]:
        assert [each["content"] for each in request["messages"]] == ["First?", f"First? {request['model']}", "Second?"]

    copy = site.team()
    for subject in ("outputs", "votes"):
        exported = ring.owner.api.get(f"{ring.path}/exports/{subject}", params={"format": "csv"})
        ok(copy.owner.api.post(f"{copy.path}/{subject}", content=exported.content))
    assert copy.standings() == ring.standings()
    lengths = (
        "SELECT style[1] FROM outputs JOIN variants ON variants.id = variant_id JOIN arenas ON arenas.id = arena_id"
    )
    for team in (ring, copy):
        found = site.sql(f"{lengths} WHERE arenas.name = $1 AND variants.name = 'plover' ORDER BY sample", team.name)
        assert found == [(len("First? beta"),), (len("First? beta Second? beta"),)]


def test_a_retry_starts_one_battle_and_one_turn(ring):
    path = start(ring)
    assert start(ring) == path
    refused(ring.voter.api.post(f"{ring.path}/battles", json={"prompt": "Another"}), 409)
    answered(ring, path)
    turns = [ok(ring.voter.api.post(f"{path}/turns", json={"prompt": "More"}))["turns"] for _ in range(2)]
    assert list(map(len, turns)) == [2, 2]
    ok(ring.voter.api.post(f"{path}/skip"))
    assert (answered(ring, path)["state"], ring.standings()["votes"]) == ("skipped", 0)
    assert start(ring, "Another") != path


def test_a_live_prompt_is_dealt_and_generated_for_only_once_it_is_promoted(ring, endpoint):
    play(ring, "First?", "Second?")
    ring.connect(endpoint, "stilt", live=False)
    runs, other = f"/variants/{ring.variant('stilt')['id']}/runs", ring.site.person("voter", ring.name)
    assert (ring.deal(other), ring.finish(ring.post(runs, {}))["calls"]) == (None, 0)

    [prompt] = ring.get("/prompts", live=True)["items"]
    path = f"{ring.path}/prompts/{prompt['id']}"
    assert ok(ring.owner.api.patch(path, json={"category": "chat"}))["live"]
    assert not ok(ring.owner.api.patch(path, json={"sealed": True}))["live"]
    assert ring.get("/prompts", live=True)["items"] == []
    assert ring.finish(ring.post(runs, {}))["done"] == 1
    dealt = {pair[side]["output"] for pair in ring.every_pair(other) for side in "ab"}
    assert dealt == {f"First? {MARKS[name]}" for name in ("heron", "plover", "stilt")}
    assert ring.deal() is None  # Its voter has seen the names.


def test_a_prompt_that_is_typed_again_is_the_same_prompt(ring):
    play(ring, "Hello?")
    play(ring, " Hello?\r\n", winner="tie")
    assert (ring.standings()["votes"], ring.standings()["prompts"]) == (2, 1)


def test_a_purge_takes_the_conversation_with_it(ring):
    path = f"/battles/{play(ring, 'Private')['id']}"
    [prompt] = ring.get("/prompts")["items"]
    ok(ring.owner.api.delete(f"{ring.path}/prompts/{prompt['id']}", params={"confirm": prompt["prompt_id"]}))
    refused(ring.voter.api.get(path), 404)


def test_a_battle_needs_two_variants_with_endpoints(stocked, endpoint):
    stocked.connect(endpoint, "heron")
    assert "two active variants" in refused(
        stocked.voter.api.post(f"{stocked.path}/battles", json={"prompt": "Hi"}), 409
    )


def test_a_battle_on_a_sealed_prompt_leaves_it_alone_and_withdraws_the_answers_that_it_unmasks(ring):
    ok(ring.post("/prompts", [{"prompt_id": "sealed", "prompt": "Hello?"}]))
    for name in ("heron", "plover"):
        ring.finish(ring.post(f"/variants/{ring.variant(name)['id']}/runs", {}))
    pair = ring.deal()
    play(ring, "Hello?")
    refused(ring.vote(pair, "a"), 409)
    assert [(each["live"], each["outputs"]) for each in ring.get("/prompts")["items"]] == [(False, 2), (True, 2)]


def test_an_import_never_joins_a_live_prompt_by_its_text(ring):
    play(ring, "Hello?")
    ok(ring.post("/outputs", [{"prompt": "Hello?", "variant": "heron", "output": "Something else"}]))
    assert [(each["live"], each["outputs"]) for each in ring.get("/prompts")["items"]] == [(True, 2), (False, 1)]


def test_identical_answers_are_a_tie_whatever_is_voted(ring, models):
    models.answer = lambda request: says("Paris.\nSurely." if request["model"] == "alpha" else "Paris.\r\nSurely.")
    battle = play(ring, "The capital?", winner="a")
    assert (battle["winners"], "counts as a tie" in battle["message"]) == ({"overall": "tie"}, True)
    assert ring.site.sql(
        "SELECT automatic FROM votes JOIN battles USING (pair_id) WHERE battles.id::text = $1", battle["id"]
    ) == [(True,)]
    assert ok(ring.voter.api.post(f"/battles/{battle['id']}/vote", json={"winner": "a"})) == battle


def test_skipping_drops_the_calls_under_way(ring, models):
    models.answer = models.held
    working = begin_answering(ring, path := start(ring))
    eventually(lambda: models.busy == 2)
    ok(ring.voter.api.post(f"{path}/skip"))
    working.result(30)
    assert (models.released.is_set(), ok(ring.voter.api.get(path))["state"]) == (False, "skipped")


def test_checks_take_in_a_battle_s_answers(ring):
    play(ring, "First?")
    judge = ok(ring.post("/judges", {"name": "json", "rule": {"kind": "json"}}))["id"]
    assert ring.get(f"/judges/{judge}/card")["verdicts"] == 2
    play(ring, "Second?")
    card = ring.get(f"/judges/{judge}/card")
    assert (card["verdicts"], card["coverage"]) == (4, 1)
