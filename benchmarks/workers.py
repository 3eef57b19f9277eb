"""Two servers and two workers on one database: a job of every kind, and a worker that is killed at its work."""

from collections.abc import Iterator

from benchmarks.figures import Figure, Options, figure
from testbed.rig import Rig, free_port, is_healthy, until
from testbed.workers import PROMPTS, trial


def measure(_options: Options) -> Iterator[Figure]:
    with Rig.with_postgres() as rig:
        ports, [token] = (free_port(), free_port()), rig.tokens(1, "admin", None)
        for port in ports:
            rig.arena("serve", "--port", port, "--no-worker")
        until(lambda: all(map(is_healthy, ports)))
        outcome = trial(rig, *(rig.api(port, token) for port in ports), hurry=False)
    (before, also_before), (after, also_after) = outcome.standings
    are_same = before == also_before != after == also_after
    yield Figure("the same standings from both, before and after a vote", str(are_same), "True", are_same)
    for kind, times in outcome.times_done.items():
        yield figure(f"times that the job `{kind}` was done", times, "{:g}", least=1, most=1)
    yield figure("workers that made the interrupted call", len(set(outcome.callers)), "{}", least=2)
    yield figure("outputs of that run", outcome.outputs_after_takeover, "{}", least=PROMPTS, most=PROMPTS)
    yield figure("from the kill to the run's end", outcome.takeover_seconds, "{:.1f} s")
