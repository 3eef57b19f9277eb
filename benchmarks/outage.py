"""How soon a vote gets 503 while the database is away, and how soon all works again."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import httpx2

from benchmarks.figures import Figure, Options, figure
from testbed.relay import Relay
from testbed.rig import ARENA, Rig, free_port, is_healthy, postgres_processes, send, until

_SECONDS_AWAY = 5


def measure(options: Options) -> Iterator[Figure]:
    with Rig.with_postgres() as rig, Relay.before(rig.url or "") as relay:
        rig.load(*rig.files(50, options.seed, variants=4, prompts=20))
        owner = rig.api(port := free_port(), *rig.tokens(1, "owner"))
        viewer = rig.api(port, *rig.tokens(1, "viewer"))  # A voter's own figures take their votes in batches.
        rig.arena("serve", "--port", port, DATABASE_URL=relay.url)
        until(lambda: is_healthy(port))
        faults = {"refusing": relay.refusing(), "black-holed": relay.swallowing(), "frozen": _frozen(rig)}
        for name, fault in faults.items():
            yield from _outage(name, fault, owner, viewer)


def _outage(
    name: str, fault: AbstractContextManager[None], owner: httpx2.Client, viewer: httpx2.Client
) -> Iterator[Figure]:
    def status_of_vote() -> int:
        return owner.post(f"/pairs/{pair['id']}/vote", json={"winner": "a"}).status_code

    def counted() -> int:
        return int(viewer.get(f"/arenas/{ARENA}/standings").json()["votes"])

    def refusal() -> None:
        if (status := status_of_vote()) != 503:
            raise RuntimeError(f"The vote got {status}.")

    pair, before = owner.post(f"/arenas/{ARENA}/pairs").json(), counted()
    with fault:
        first, next_one = _seconds(refusal), _seconds(refusal)
        time.sleep(_SECONDS_AWAY)
    recovery = _seconds(lambda: until(lambda: status_of_vote() == 200))
    yield figure(f"{name}: the first 503", first, "{:.2f} s", most=6)
    yield figure("  the next", next_one, "{:.2f} s", most=6)
    yield figure("  from the database's return to the vote's 200", recovery, "{:.2f} s", most=4)
    yield figure("  times that the vote counts", counted() - before, "{:.0f}", least=1, most=1)
    yield figure("  until the worker has done a new job", _seconds(lambda: _run_a_check(owner, name)), "{:.1f} s")


def _run_a_check(owner: httpx2.Client, name: str) -> None:
    owner.post(f"/arenas/{ARENA}/judges", json={"name": name, "rule": {"kind": "json"}}).raise_for_status()
    until(lambda: not any(judge["pending"] for judge in owner.get(f"/arenas/{ARENA}/judges").json()))


def _seconds(act: Callable[[], object]) -> float:
    began = time.perf_counter()
    act()
    return time.perf_counter() - began


@contextmanager
def _frozen(rig: Rig) -> Iterator[None]:
    send(signal.SIGSTOP, postgres_processes(rig)[:1])  # First the parent, so that it starts no more.
    send(signal.SIGSTOP, processes := postgres_processes(rig))
    try:
        yield
    finally:
        send(signal.SIGCONT, processes)
