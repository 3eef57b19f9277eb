"""A checkpoint each night, on a server with three voted variants (simulated)."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import psutil

from arena.config import Settings
from arena.db.embedded.server import embedded_postgres
from benchmarks.figures import Figure, Options, figure
from testbed.harness import Site, Team, fresh_database, ok
from testbed.text_arenas import Records, simulated_arena

_VOTED = {"production": 0.6, "old": 0.4, "older": 0.2}
_NIGHTS, _COMPARED = 63, 3  # One night alone is too noisy: the second to fourth are set against the last three.


def measure(options: Options) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as home, embedded_postgres(Settings(home=home), durable=False) as url:
        with _nights(url, options.seed, _NIGHTS, prompts=200) as (team, nights):
            seconds = [_night(team, outputs)[1] for outputs in nights]
        early, late = np.median(seconds[1 : 1 + _COMPARED]), np.median(seconds[-_COMPARED:])
        yield figure("processor time of the second night, 200 prompts", early, "{:.2f} s")
        yield figure("the 61st night against the second", late / early, "{:.2f}", most=1.2)
        with _nights(url, options.seed, 1, prompts=1000) as (team, nights):
            yield figure(
                "from the import of 1,000 outputs to the verdict", _night(team, nights[0])[0], "{:.1f} s", most=15
            )


@contextmanager
def _nights(url: str, seed: int, count: int, prompts: int) -> Iterator[tuple[Team, list[Records]]]:
    names = [f"night-{each}" for each in range(count)]
    skills = _VOTED | dict.fromkeys(names, 0.6)
    votes, outputs = simulated_arena(skills, list(_VOTED), prompts=prompts, votes=300, words=160, seed=seed)
    with Site.running(fresh_database(url)) as site:
        team = site.team()
        ok(team.post("/outputs", [each for each in outputs if each["variant"] in _VOTED]))
        ok(team.post("/votes", votes))
        team.standings(wait=True)
        yield team, [[each | {"series": "nightly"} for each in outputs if each["variant"] == name] for name in names]


def _night(team: Team, outputs: Records) -> tuple[float, float]:
    """Seconds on the clock, and of the processor: the server's, its workers' and Postgres's."""
    wall, processor = time.perf_counter(), _processor_seconds()
    ok(team.post("/outputs", outputs, waiting=True))
    verdict = team.get("/compare", candidate=outputs[0]["variant"], baseline="production", wait=True)
    if verdict["source"] != "predicted":
        raise RuntimeError(f"The verdict rests on no prediction: {verdict}")
    return time.perf_counter() - wall, _processor_seconds() - processor


def _processor_seconds() -> float:
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:2]) for each in (own, *own.children(recursive=True)))
