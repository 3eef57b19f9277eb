"""Two servers and two workers on one database, with a job of every kind."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import httpx2

from testbed.harness import ok, outputs, votes
from testbed.model_server import ModelServer, Reply, echo
from testbed.rig import Rig, until

PROMPTS = 6
# What each of these jobs writes when it has done its work. Triggers count that, in the trial's database only.
_EFFECTS = {
    "evaluate": "INSERT ON evaluators FOR EACH ROW",
    "report": "INSERT ON reports FOR EACH ROW",
    "check": "UPDATE OF edits ON judges FOR EACH ROW",
    "audit": "INSERT OR UPDATE ON audits FOR EACH ROW",
}
# Ends the leases of the killed worker, where waiting for that would take too long.
_TIME_PASSES = (
    "UPDATE runs SET held_until = now()",
    "UPDATE pgqueuer SET heartbeat = heartbeat - interval '1 minute'",
)


class Outcome(NamedTuple):
    times_done: dict[str, float]  # For each kind of job.
    standings: list[list[bytes]]  # From each server, before and after a vote through the first.
    callers: list[str]  # The workers that made the call which the kill interrupted.
    outputs_after_takeover: int
    takeover_seconds: float


def trial(rig: Rig, first: httpx2.Client, second: httpx2.Client, *, hurry: bool) -> Outcome:
    """Takes an admin's clients of two servers that have no worker."""
    with ModelServer.running() as models, ModelServer.running() as webhook:
        webhook.answer = lambda _: Reply(body={})
        _count_effects(rig)
        _order_every_job(rig, first, models.url, webhook.url)
        # A worker's key is its name, so the endpoint can tell who is calling.
        workers = {name: rig.arena("worker", ARENA_KEY_TRIAL=name) for name in ("one", "two")}
        until(lambda: webhook.requests and _is_all_done(rig))
        effects, calls = Counter(kind for (kind,) in rig.sql("SELECT * FROM effects")), _calls(models)
        times_done = {kind: float(effects[kind]) for kind in _EFFECTS}
        times_done |= {"deliver": len(webhook.requests), "run": calls["run"] / PROMPTS, "answer": calls["answer"] / 2}

        models.requests.clear()
        models.headers.clear()
        models.answer = models.held
        run = _order_run(first, "run", "plover")
        until(lambda: models.headers)
        workers[_callers(models)[0]].kill()
        killed_at, models.answer = time.perf_counter(), echo
        for statement in _TIME_PASSES if hurry else ():
            rig.sql(statement)
        until(lambda: ok(second.get(run))["state"] == "done")
        seconds = time.perf_counter() - killed_at
        [variant] = ok(second.get("/arenas/run/variants?name=plover"))["items"]
        return Outcome(times_done, _standings(first, second), _callers(models)[:2], variant["outputs"], seconds)


def _count_effects(rig: Rig) -> None:
    body = "BEGIN INSERT INTO effects VALUES (TG_NAME); RETURN NULL; END"
    rig.sql("CREATE TABLE effects (kind text)")
    rig.sql(f"CREATE FUNCTION note_effect() RETURNS trigger LANGUAGE plpgsql AS '{body}'")
    for kind, event in _EFFECTS.items():
        rig.sql(f'CREATE TRIGGER "{kind}" AFTER {event} EXECUTE FUNCTION note_effect()')


def _order_every_job(rig: Rig, api: httpx2.Client, endpoint: str, webhook: str) -> None:
    """Each in an arena named after it, as one job can rightly make another due again."""

    def arena(name: str) -> Callable[[str, object], Any]:
        ok(api.post("/arenas", json={"name": name}))
        return lambda path, body: ok(api.post(f"/arenas/{name}{path}", json=body))

    ok(api.post("/endpoints", json={"name": "models", "url": endpoint, "key_variable": "ARENA_KEY_TRIAL"}))
    evaluate, check, report, audit, run, answer = map(arena, ("evaluate", "check", "report", "audit", "run", "answer"))
    for post in (evaluate, check, report, audit):
        post("/outputs", outputs())
    evaluate("/votes", votes(70) + votes(50, a="stilt", winner="b"))
    check("/judges", {"name": "json", "rule": {"kind": "json"}})
    report("/webhooks", {"kind": "json", "url": webhook})
    run("/prompts", [{"prompt_id": f"p{n}", "prompt": f"Question {n}?"} for n in range(PROMPTS)])
    for variant in ("heron", "plover"):
        run("/variants", {"variant": variant, "endpoint": "models", "model": "run"})
        answer("/variants", {"variant": variant, "endpoint": "models", "model": "answer"})
    _order_run(api, "run", "heron")
    answer("/battles", {"prompt": "Hello?"})
    rig.sql("UPDATE schedules SET next_at = now() FROM arenas WHERE id = arena_id AND name = 'report'")
    rig.sql("INSERT INTO audit_states SELECT id, NULL, 'infinity' FROM arenas WHERE name <> 'audit'")


def _order_run(api: httpx2.Client, arena: str, name: str) -> str:
    [variant] = ok(api.get(f"/arenas/{arena}/variants", params={"name": name}))["items"]
    run = ok(api.post(f"/arenas/{arena}/variants/{variant['id']}/runs", json={"concurrency": 1}))
    return f"/arenas/{arena}/runs/{run['id']}"


def _is_all_done(rig: Rig) -> bool:
    has_effects = f"(SELECT count(DISTINCT kind) FROM effects) = {len(_EFFECTS)}"
    return bool(rig.sql(f"SELECT WHERE {has_effects} AND NOT EXISTS (SELECT FROM pgqueuer)"))


def _calls(models: ModelServer) -> Counter[str]:
    return Counter(request["model"] for request in models.requests)


def _callers(models: ModelServer) -> list[str]:
    return [headers["Authorization"].split()[-1] for headers in models.headers]


def _standings(first: httpx2.Client, second: httpx2.Client) -> list[list[bytes]]:
    def from_both() -> list[bytes]:
        return [api.get("/arenas/evaluate/standings").raise_for_status().content for api in (first, second)]

    before = from_both()
    ok(first.post("/arenas/evaluate/votes", json=votes(1, voter="late")))
    return [before, from_both()]
