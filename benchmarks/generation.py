"""500 generations at concurrency 16, against what the endpoint's latency alone requires."""

import math
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context

from arena.config import Settings
from arena.db.embedded.server import embedded_postgres
from benchmarks.figures import Figure, Options, figure
from testbed.harness import Site, eventually, ok
from testbed.model_server import USAGE, ModelServer, Reply, delta

_CALLS, _AT_ONCE, _TOKENS = 500, 16, 100
_LATENCIES = (0.25, 1.0)


def measure(_: Options) -> Iterator[Figure]:
    with (
        _endpoint() as models,
        tempfile.TemporaryDirectory() as home,
        embedded_postgres(Settings(home=home)) as url,
        Site.running(url, with_worker=True) as site,
    ):
        site.endpoint(models, "simulated")
        for latency in _LATENCIES:
            ratio = _seconds(site, latency) / (math.ceil(_CALLS / _AT_ONCE) * latency)
            yield figure(f"{latency} s a call: from the order to the last stored output", ratio, "{:.2f}×", most=1.2)


@contextmanager
def _endpoint() -> Iterator[ModelServer]:
    """In a process of its own, as a real one is. A model's name is its latency."""

    def answer(request: dict[str, str]) -> Reply:
        time.sleep(float(request["model"]))
        return Reply([*[delta(content=" word")] * _TOKENS, delta("stop"), USAGE, "[DONE]"])

    with ModelServer() as models:
        models.answer = answer
        (process := get_context("fork").Process(target=models.serve_forever, daemon=True)).start()
        yield models
        process.terminate()


def _seconds(site: Site, latency: float) -> float:
    team = site.team()
    ok(team.post("/prompts", [{"prompt": f"Question {number}?"} for number in range(_CALLS)]))
    team.connect("simulated", "heron", model=str(latency))
    began = time.perf_counter()
    run = ok(team.post(f"/variants/{team.variant('heron')['id']}/runs", {"concurrency": _AT_ONCE}))
    eventually(lambda: time.sleep(0.2) or team.get(f"/runs/{run['id']}")["state"] == "done", seconds=300)
    seconds = time.perf_counter() - began
    assert team.variant("heron")["outputs"] == _CALLS
    return seconds
