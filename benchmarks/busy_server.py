"""Voting while the evaluator trains, and the wait for a prediction, on a real server with simulated votes."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
import numpy as np

from benchmarks.figures import Figure, Options, figure

_VARIANTS, _PROMPTS, _VOTES = 10, 300, 5000
_IDLE_VOTES = 90  # Too few to train on.
_PATIENCE_SECONDS = 300


def measure(options: Options) -> Iterator[Figure]:
    generator = np.random.default_rng(options.seed)
    with tempfile.TemporaryDirectory() as home, _server(home) as api:

        def call(method: str, path: str, **request: Any) -> Any:
            return api.request(method, path, **request).raise_for_status().json()

        def is_pending() -> bool:
            return bool(call("GET", "/arenas/busy/evaluator")["pending"])

        def vote() -> float:
            began = time.perf_counter()
            call("POST", f"/pairs/{call('POST', '/arenas/busy/pairs')['id']}/vote", json={"winner": "a"})
            return 1000 * (time.perf_counter() - began)

        call("POST", "/arenas", json={"name": "busy"})
        for variant in range(_VARIANTS):
            call("POST", "/arenas/busy/outputs", json=_outputs(generator, f"v{variant}"))
        idle = [vote() for _ in range(_IDLE_VOTES)]
        call("POST", "/arenas/busy/votes", json=_votes(generator))
        busy = [vote() for _ in _while(is_pending)]
        for name, percentile in (("median", 50), ("99th percentile", 99)):
            during, before = np.percentile(busy, percentile), np.percentile(idle, percentile)
            yield figure(f"deal and vote while training, {name}", during, "{:.0f} ms")
            yield figure("  as a multiple of the same on an idle server", during / before, "{:.1f}")

        began = time.perf_counter()
        call("POST", "/arenas/busy/outputs", json=_outputs(generator, "newcomer"), params={"waiting": True})
        for _ in _while(lambda: "newcomer" in call("GET", "/arenas/busy/standings")["unrated"]):
            time.sleep(0.1)
        yield figure(f"from posting {_PROMPTS} outputs to their predicted row", time.perf_counter() - began, "{:.1f} s")


def _while(condition: Callable[[], bool]) -> Iterator[None]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the server did not finish")
        yield


@contextmanager
def _server(home: str) -> Iterator[httpx2.Client]:
    arena = [sys.executable, "-m", "arena"]
    environment = os.environ | {"ARENA_HOME": home, "DATABASE_URL": "", "ARENA_URL": ""}
    subprocess.check_output([*arena, "user", "add", "admin@example.org", "--role", "admin"], env=environment)
    token = subprocess.check_output([*arena, "token", "create", "admin@example.org"], env=environment, text=True)
    with subprocess.Popen(
        [*arena, "serve", "--port", "0"], env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stdout
            url, headers = server.stdout.readline().split()[-1], {"Authorization": f"Bearer {token.strip()}"}
            with httpx2.Client(base_url=f"{url}api/v1", headers=headers, timeout=60) as api:
                yield api
        finally:
            server.send_signal(signal.SIGINT)


def _outputs(generator: np.random.Generator, variant: str) -> list[dict[str, str]]:
    texts = (" ".join(f"w{word}" for word in generator.zipf(1.3, 150) % 5000) for _ in range(_PROMPTS))
    return [
        {"prompt_id": f"p{n}", "prompt": f"Task {n}", "variant": variant, "output": text}
        for n, text in enumerate(texts)
    ]


def _votes(generator: np.random.Generator) -> list[dict[str, str]]:
    pairs = (generator.choice(_VARIANTS, 2, replace=False) for _ in range(_VOTES))
    return [
        {
            "prompt_id": f"p{generator.integers(_PROMPTS)}",
            "variant_a": f"v{a}",
            "variant_b": f"v{b}",
            "winner": "a" if generator.logistic() < (a - b) / 5 else "b",
        }
        for a, b in pairs
    ]
