import asyncio
import json
import re

import pytest

from arena.endpoints.ops import running
from arena.server.worker import carry_out_run
from testbed.harness import eventually, ok, refused
from testbed.model_server import ModelServer, echo, fails, says


@pytest.fixture
def ready(team, endpoint):
    """Six prompts with no outputs, and a variant that is made from the endpoint."""
    ok(team.post("/prompts", [{"prompt_id": f"p{n}", "prompt": f"Question {n}?"} for n in range(6)]))
    team.connect(endpoint, "heron", system_prompt="Be brief.", sampling={"seed": 5})
    return team


def order(team, **details):
    return team.post(f"/variants/{team.variant('heron')['id']}/runs", details)


def stored(team):
    lines = team.owner.api.get(f"{team.path}/exports/outputs").text.splitlines()
    return {(record["prompt_id"], record["sample"]): record for record in map(json.loads, lines)}


def in_background(team, run):
    return asyncio.run_coroutine_threadsafe(carry_out_run(team.site.runtime, run["id"]), team.site._loop)


def test_only_missing_outputs_are_asked_for(ready, models):
    run = ready.finish(order(ready))
    assert (run["state"], run["calls"], run["done"], run["failed"]) == ("done", 6, 6, 0)
    output = stored(ready)["p2", 0]
    assert (output["output"], output["prompt_tokens"], output["completion_tokens"]) == ("Question 2? alpha", 7, 3)
    assert output["latency_ms"] > 0
    assert models.requests[0]["messages"][0] == {"role": "system", "content": "Be brief."}

    assert ready.finish(order(ready))["calls"] == 0
    assert ready.finish(order(ready, samples=2))["done"] == 6
    assert [request["seed"] for request in models.requests] == [5] * 6 + [6] * 6


def test_a_failure_is_listed_and_not_stored_and_a_cut_off_answer_is_marked(ready, models, endpoint):
    odd = {"Question 1?": fails(400, "Too long."), "Question 2?": says("It begi", "length")}
    models.answer = lambda request: odd.get(request["messages"][-1]["content"]) or echo(request)
    run = ready.finish(order(ready))
    assert (run["state"], run["done"], run["failed"]) == ("done", 5, 1)
    [failure] = ready.get(f"/runs/{run['id']}/failures")["items"]
    assert (failure["prompt_id"], failure["cause"]) == ("p1", "The endpoint answered with status 400. Too long.")
    assert ("p1", 0) not in stored(ready)
    assert [key for key, record in stored(ready).items() if record.get("cut_off")] == [("p2", 0)]
    assert "Too long." in ready.owner.web.get(f"{ready.path}/variants/{ready.variant('heron')['id']}").text

    ok(ready.post("/outputs", [{"prompt_id": "p2", "variant": "plover", "output": "Whole"}]))
    pair = ready.deal()
    assert {pair[side]["output"]: pair[side]["cut_off"] for side in "ab"} == {"It begi": True, "Whole": False}

    models.answer = echo
    assert ready.finish(order(ready))["calls"] == 1


def test_failures_stay_listed_until_their_outputs_come_and_the_form_asks_for_them_again(ready, models):
    ok(ready.post("/prompts", [{"prompt": f"Further question {n}?"} for n in range(100)]))
    models.answer = lambda request: fails(400, "Too long.") if request["seed"] == 6 else echo(request)
    assert ready.finish(order(ready, samples=2))["failed"] == 106
    assert ready.finish(order(ready))["calls"] == 0

    web, path = ready.owner.web, f"{ready.path}/variants/{ready.variant('heron')['id']}"
    assert "106 outputs failed" in ok(web.get(f"{ready.path}/variants"))
    first = ok(web.get(path))
    assert ("106 are still missing" in first, "100 of 106 failures" in first) == (True, True)
    second = ok(web.get(path + re.search(r'href="(\?cursor=\d+)"', first)[1]))
    assert (first.count("Too long."), second.count("Too long.")) == (100, 6)

    models.answer = echo
    assert ready.finish(order(ready, samples=int(re.search(r'name="samples".*?value="(\d+)', first)[1])))["done"] == 106
    assert "failed" not in ok(web.get(f"{ready.path}/variants")) + ok(web.get(path))


def test_a_fault_that_every_call_would_meet_stops_the_run(ready, models):
    models.answer = lambda _: fails(404, "No such model.")
    run = ready.finish(order(ready, concurrency=1))
    assert (run["state"], len(models.requests)) == ("failed", 1)
    assert "No such model." in run["error"]
    assert "run stopped" in ok(ready.owner.web.get(f"{ready.path}/variants"))


def test_calls_stay_within_the_concurrency_and_stop_on_cancel(ready, models):
    models.answer, models.queued = models.held, [says("First")]
    run = ok(order(ready, concurrency=3))
    working = in_background(ready, run)
    eventually(lambda: len(models.requests) == 4)
    assert ok(order(ready))["id"] == run["id"]
    assert ok(ready.post(f"/runs/{run['id']}/cancel", None))["state"] == "cancelled"
    working.result(30)
    assert (models.busiest, len(models.requests), len(stored(ready))) == (3, 4, 1)


def test_a_run_goes_on_after_a_crash_without_asking_twice(ready, models):
    models.answer, models.queued = models.held, [says("First"), fails(400), says("Third")]
    run = ok(order(ready, concurrency=1))
    working = in_background(ready, run)
    eventually(lambda: len(models.requests) == 4 and len(stored(ready)) == 2)
    working.cancel()
    eventually(lambda: run["id"] in ready.site.run(running.due(ready.site.runtime)))
    ready.site.sql(
        "UPDATE runs SET held_until = now() + interval '1 hour' WHERE id = $1", run["id"]
    )  # As a kill leaves it.
    models.released.set()
    assert ready.finish(order(ready))["state"] == "running"

    ready.site.sql("UPDATE runs SET held_until = now() WHERE id = $1", run["id"])
    ended = ready.finish(order(ready))
    assert (ended["id"], ended["state"], ended["calls"], ended["done"], ended["failed"]) == (run["id"], "done", 6, 5, 1)
    assert [request["messages"][-1]["content"][-2] for request in models.requests] == list("0123345")


def test_a_changed_model_is_a_new_variant(ready, endpoint):
    ready.connect(endpoint, "heron", system_prompt="Be brief.", sampling={"seed": 5})
    changed = {"variant": "heron", "endpoint": endpoint, "model": "beta"}
    assert "new variant" in refused(ready.post("/variants", changed), 409)
    assert "no endpoint" in refused(ready.post("/variants", changed | {"endpoint": "other"}), 400)
    assert "stream" in refused(ready.post("/variants", changed | {"sampling": {"extra": {"stream": False}}}), 400)
    assert ok(ready.post("/variants", changed | {"variant": "tern", "model": "org/Tern-7B"}))["aliases"] == ["Tern-7B"]


def test_an_arena_without_prompts_says_what_to_do(team, endpoint):
    team.connect(endpoint, "heron")
    assert "--prompts" in refused(order(team), 409)
    assert "--prompts" in refused(team.post("/outputs", [{"prompt": "Only a prompt"}]), 400)


def test_prompts_alone_can_be_open_and_import_once(team):
    prompts = [{"prompt": "Sealed"}, {"messages": [{"role": "user", "content": "Open"}], "sealed": False}]
    assert [ok(team.post("/prompts", prompts))["prompts"] for _ in range(2)] == [2, 0]
    ok(team.post("/outputs", [{"prompt": "Open", "variant": "heron", "output": "Yes"}]))
    assert [prompt["sealed"] for prompt in team.get("/prompts")["items"]] == [True, False]


def test_an_admin_tests_an_endpoint_and_an_owner_sees_only_its_name(ready, models, endpoint, monkeypatch):
    monkeypatch.setenv("ARENA_KEY_TEST", "sk-made-up")
    admin = ready.site.person("admin")
    new = {"name": f"{endpoint}-keyed", "url": f"{models.url}/chat/completions", "key_variable": "ARENA_KEY_TEST"}
    path = f"/endpoints/{ok(admin.api.post('/endpoints', json=new))['id']}"
    assert ok(admin.api.post(f"{path}/test")) == {
        "works": True,
        "detail": "It answers, and serves 2 models.",
        "models": ["alpha", "beta"],
    }
    assert models.headers[-1]["Authorization"] == "Bearer sk-made-up"
    assert "sk-made-up" not in admin.web.get("/endpoints").text + admin.api.get("/endpoints").text
    assert {(each["url"], each["key_variable"]) for each in ok(ready.owner.api.get("/endpoints"))} == {(None, None)}

    ok(admin.api.put(path, json=new | {"url": models.url.removesuffix("/v1")}))
    assert "end in /v1" in ok(admin.api.post(f"{path}/test"))["detail"]


def test_removing_an_endpoint_stops_its_runs(ready, endpoint):
    admin, run = ready.site.person("admin").api, ok(order(ready))
    [stored_endpoint] = [each for each in ok(admin.get("/endpoints")) if each["name"] == endpoint]
    ok(admin.delete(f"/endpoints/{stored_endpoint['id']}"))
    assert ready.get(f"/runs/{run['id']}")["state"] == "failed"
    recipe = ok(
        ready.owner.api.patch(f"{ready.path}/variants/{ready.variant('heron')['id']}/recipe", json={"live": False})
    )
    assert (recipe["endpoint"], recipe["live"]) == (None, False)


def roll_back_first_import(team):
    first = min(each["id"] for each in team.get("/imports")["items"])
    ok(team.owner.api.delete(f"{team.path}/imports/{first}", params={"confirm": first}))


def held_run(team, models):
    models.answer = models.held
    run = ok(order(team, concurrency=1))
    working = in_background(team, run)
    eventually(lambda: models.busy == 1)
    return run, working


def test_a_run_leaves_an_address_that_was_corrected(ready, models, endpoint, site):
    run, working = held_run(ready, models)
    refused(order(ready, samples=2), 409)
    with ModelServer.running() as other:
        [(endpoint_id,)] = site.sql("SELECT id FROM endpoints WHERE name = $1", endpoint)
        ok(site.person("admin").api.put(f"/endpoints/{endpoint_id}", json={"name": endpoint, "url": other.url}))
        working.result(30)
        in_background(ready, run).result(30)
        assert (len(models.requests), len(other.requests), len(stored(ready))) == (1, 6, 6)


def test_prompts_that_are_rolled_back_meanwhile_are_not_asked(ready, models):
    ok(ready.post("/votes", [{"prompt_id": "p1", "variant_a": "x", "variant_b": "y", "winner": "a"}]))
    run, working = held_run(ready, models)
    roll_back_first_import(ready)
    models.released.set()
    working.result(30)
    assert (len(models.requests), stored(ready), ready.get(f"/runs/{run['id']}")["state"]) == (1, {}, "done")


def test_a_variant_that_gets_an_endpoint_later_is_masked_and_outlasts_a_rollback(team, endpoint):
    ok(team.post("/outputs", [{"prompt": "Who?", "variant": "heron", "output": "I am tern-7b"}]))
    ok(team.post("/variants", {"variant": "heron", "endpoint": endpoint, "model": "acme/tern-7b", "same_model": True}))
    assert team.variant("heron")["aliases"] == ["tern-7b"]
    roll_back_first_import(team)
    assert team.variant("heron")["outputs"] == 0


def test_a_prompt_that_a_file_sealed_is_not_opened_by_a_later_import(team):
    ok(team.post("/prompts", [{"prompt": "Secret", "sealed": True}, {"prompt": "Unsaid"}]))
    ok(
        team.post(
            "/outputs", [{"prompt": each, "variant": "x", "output": "y"} for each in ("Secret", "Unsaid")], open=True
        )
    )
    assert [each["sealed"] for each in team.get("/prompts")["items"]] == [True, False]


def test_prompts_alone_that_stay_sealed_against_the_flag_get_a_warning(team):
    ok(team.post("/prompts", [{"prompt": "Secret", "sealed": True}]))
    [warning] = ok(team.post("/prompts", [{"prompt": "Secret"}], open=True))["warnings"]
    assert "keeps the value of sealed" in warning
