"""32 clients read standings with their tokens, beside a bare route (simulated: 100 variants, 100,000 votes)."""

from collections.abc import Iterator

import numpy as np

from benchmarks.crowd import crowd
from benchmarks.figures import Figure, Options, figure
from testbed.rig import ARENA, Rig, free_port, is_healthy, until

_CLIENTS = 32
_ROUNDS, _SECONDS = 5, 2


def measure(options: Options) -> Iterator[Figure]:
    with Rig.with_postgres() as rig:
        rig.load(*rig.files(100_000, options.seed, prompts=100))
        yield from trial(rig)


def trial(rig: Rig) -> Iterator[Figure]:
    viewers, ours, bare = rig.tokens(_CLIENTS, "viewer"), free_port(), free_port()
    rig.arena("serve", "--port", ours, "--no-worker")
    rig.start("-m", "benchmarks.bare_server", bare)
    until(lambda: is_healthy(ours) and is_healthy(bare))

    def rate(port: int, path: str) -> float:
        return crowd(port, viewers, lambda client: client.ask("GET", path), _SECONDS).rate

    # In turns, so that both meet the same noise. The first round warms up.
    rates = [(rate(bare, "/healthz"), rate(ours, f"/api/v1/arenas/{ARENA}/standings")) for _ in range(1 + _ROUNDS)]
    yardstick, reads = np.mean(rates[1:], axis=0)
    yield figure("a bare route with one query, a second", yardstick, "{:,.0f}")
    yield figure("standings, a second", reads, "{:,.0f}")
    yield figure("  as a share of the bare route's", reads / yardstick, "{:.2f}", least=0.5)
