import asyncio
import json

import pytest

from arena.voting.ops import battle_answers
from arena.voting.structs import VOID
from testbed.harness import MARKS, eventually, ok, refused, variant_of
from testbed.model_server import echo, fails, says


@pytest.fixture
def battling(team, endpoint):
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


def test_the_names_come_only_after_the_vote_which_counts(battling, models):
    models.answer = lambda request: says(f"<think>I am secret</think>I am Heron or plover. {request['model']}")
    battle = answered(battling, path := start(battling))
    assert battle["state"] == "open"
    seen = json.dumps(battle) + battling.voter.web.get(f"{battling.path}/battle").text
    assert [word for word in ("heron", "plover", "secret", "latency") if word in seen.lower()] == []

    voted = ok(battling.voter.api.post(f"{path}/vote", json={"winner": "b"}))
    assert voted["revealed"] == {side: variant_of(battle["turns"][0][side]) for side in "ab"}
    assert ok(battling.voter.api.post(f"{path}/vote", json={"winner": "b"})) == voted
    refused(battling.voter.api.post(f"{path}/vote", json={"winner": "a"}), 409)
    refused(battling.voter.api.post(f"{path}/turns", json={"prompt": "More"}), 409)
    board = battling.standings()
    assert (board["votes"], board["standings"][0]["variant"]) == (1, voted["revealed"]["b"])


def test_a_slow_side_holds_both_back(battling, models):
    models.answer = lambda request: (models.held if request["model"] == "alpha" else echo)(request)
    working = begin_answering(battling, path := start(battling))
    eventually(lambda: len(models.requests) == 2 and models.busy == 1)
    waiting = ok(battling.voter.api.get(path))
    assert (waiting["state"], waiting["turns"][0]["a"], waiting["turns"][0]["b"]) == ("answering", None, None)
    refused(battling.voter.api.post(f"{path}/vote", json={"winner": "a"}), 409)
    models.released.set()
    working.result(30)
    assert all(ok(battling.voter.api.get(path))["turns"][0][side] for side in "ab")


def test_a_failed_side_voids_the_battle_and_only_owners_learn_why(battling, models):
    models.answer = lambda request: fails(400, "Acme Cloud is down") if request["model"] == "alpha" else echo(request)
    battle = answered(battling, path := start(battling))
    assert (battle["state"], battle["message"], battle["revealed"]) == ("void", VOID, None)
    seen = json.dumps(battle) + battling.voter.web.get(f"{battling.path}/battle").text
    assert [word for word in ("Acme", "beta", "heron") if word in seen] == []
    assert refused(battling.voter.api.post(f"{path}/vote", json={"winner": "a"}), 409) == VOID
    assert battling.standings()["votes"] == 0
    assert "heron: The endpoint answered with status 400. Acme" in battling.get("/void-battles")["items"][0]["cause"]


def test_each_side_goes_on_from_its_own_answers(battling, models, site):
    play(battling, "First?", "Second?")
    for request in models.requests[2:]:
        assert [each["content"] for each in request["messages"]] == ["First?", f"First? {request['model']}", "Second?"]

    whole, content = site.team(), battling.owner.api.get(f"{battling.path}/exports/all").content
    ok(whole.owner.api.post(f"{whole.path}/imports", files={"files": ("all.jsonl", content)}))
    assert whole.owner.api.get(f"{whole.path}/exports/all").content == content

    copy = site.team()
    for subject in ("outputs", "votes"):
        exported = battling.owner.api.get(f"{battling.path}/exports/{subject}", params={"format": "csv"})
        ok(copy.owner.api.post(f"{copy.path}/{subject}", content=exported.content))
    assert copy.standings() == battling.standings()
    lengths = (
        "SELECT style[1] FROM outputs JOIN variants ON variants.id = variant_id JOIN arenas ON arenas.id = arena_id"
    )
    for team in (battling, copy):
        found = site.sql(f"{lengths} WHERE arenas.name = $1 AND variants.name = 'plover' ORDER BY sample", team.name)
        assert found == [(len("First? beta"),), (len("First? beta Second? beta"),)]


def test_a_retry_starts_one_battle_and_one_turn(battling):
    path = start(battling)
    assert start(battling) == path
    refused(battling.voter.api.post(f"{battling.path}/battles", json={"prompt": "Another"}), 409)
    answered(battling, path)
    turns = [ok(battling.voter.api.post(f"{path}/turns", json={"prompt": "More"}))["turns"] for _ in range(2)]
    assert list(map(len, turns)) == [2, 2]
    ok(battling.voter.api.post(f"{path}/skip"))
    assert (answered(battling, path)["state"], battling.standings()["votes"]) == ("skipped", 0)
    assert start(battling, "Another") != path


def test_a_live_prompt_is_dealt_and_generated_for_only_once_it_is_promoted(battling, endpoint):
    play(battling, "First?", "Second?")
    battling.connect(endpoint, "stilt", live=False)
    runs, other = f"/variants/{battling.variant('stilt')['id']}/runs", battling.site.person("voter", battling.name)
    assert (battling.deal(other), battling.finish(battling.post(runs, {}))["calls"]) == (None, 0)

    [prompt] = battling.get("/prompts", live=True)["items"]
    path = f"{battling.path}/prompts/{prompt['id']}"
    assert ok(battling.owner.api.patch(path, json={"category": "chat"}))["live"]
    assert not ok(battling.owner.api.patch(path, json={"sealed": True}))["live"]
    assert battling.get("/prompts", live=True)["items"] == []
    assert battling.finish(battling.post(runs, {}))["done"] == 1
    dealt = {pair[side]["output"] for pair in battling.every_pair(other) for side in "ab"}
    assert dealt == {f"First? {MARKS[name]}" for name in ("heron", "plover", "stilt")}
    assert battling.deal() is None  # Its voter has seen the names.


def test_a_prompt_that_is_typed_again_is_the_same_prompt(battling):
    play(battling, "Hello?")
    play(battling, " Hello?\r\n", winner="tie")
    assert (battling.standings()["votes"], battling.standings()["prompts"]) == (2, 1)


def test_a_purge_takes_the_conversation_with_it(battling):
    path = f"/battles/{play(battling, 'Private')['id']}"
    [prompt] = battling.get("/prompts")["items"]
    ok(battling.owner.api.delete(f"{battling.path}/prompts/{prompt['id']}", params={"confirm": prompt["prompt_id"]}))
    refused(battling.voter.api.get(path), 404)


def test_a_battle_needs_two_variants_with_endpoints(stocked, endpoint):
    stocked.connect(endpoint, "heron")
    assert "two active variants" in refused(
        stocked.voter.api.post(f"{stocked.path}/battles", json={"prompt": "Hi"}), 409
    )


def test_a_battle_on_a_sealed_prompt_leaves_it_alone_and_withdraws_the_answers_that_it_unmasks(battling):
    ok(battling.post("/prompts", [{"prompt_id": "sealed", "prompt": "Hello?"}]))
    for name in ("heron", "plover"):
        battling.finish(battling.post(f"/variants/{battling.variant(name)['id']}/runs", {}))
    pair = battling.deal()
    play(battling, "Hello?")
    refused(battling.vote(pair, "a"), 409)
    assert [(each["live"], each["outputs"]) for each in battling.get("/prompts")["items"]] == [(False, 2), (True, 2)]


def test_an_import_never_joins_a_live_prompt_by_its_text(battling):
    play(battling, "Hello?")
    ok(battling.post("/outputs", [{"prompt": "Hello?", "variant": "heron", "output": "Something else"}]))
    assert [(each["live"], each["outputs"]) for each in battling.get("/prompts")["items"]] == [(True, 2), (False, 1)]


def test_identical_answers_are_a_tie_whatever_is_voted(battling, models):
    models.answer = lambda request: says("Paris.\nSurely." if request["model"] == "alpha" else "Paris.\r\nSurely.")
    battle = play(battling, "The capital?", winner="a")
    assert (battle["winners"], "counts as a tie" in battle["message"]) == ({"overall": "tie"}, True)
    assert battling.site.sql(
        "SELECT automatic FROM votes JOIN battles USING (pair_id) WHERE battles.id::text = $1", battle["id"]
    ) == [(True,)]
    assert ok(battling.voter.api.post(f"/battles/{battle['id']}/vote", json={"winner": "a"})) == battle


def test_skipping_drops_the_calls_under_way(battling, models):
    models.answer = models.held
    working = begin_answering(battling, path := start(battling))
    eventually(lambda: models.busy == 2)
    ok(battling.voter.api.post(f"{path}/skip"))
    working.result(30)
    assert (models.released.is_set(), ok(battling.voter.api.get(path))["state"]) == (False, "skipped")


def test_checks_take_in_a_battle_s_answers(battling):
    play(battling, "First?")
    judge = ok(battling.post("/judges", {"name": "json", "rule": {"kind": "json"}}))["id"]
    assert battling.get(f"/judges/{judge}/card")["verdicts"] == 2
    play(battling, "Second?")
    card = battling.get(f"/judges/{judge}/card")
    assert (card["verdicts"], card["coverage"]) == (4, 1)
