"""32 clients deal and vote beside pgbench, after 1,000,000 votes (simulated: 100 variants, 1,000 prompts)."""

import os
import re
import subprocess
import threading
from collections.abc import Iterator
from functools import partial

import httpx2
import msgspec
import numpy as np

from arena.db.embedded.binaries import find_binaries
from benchmarks.crowd import Client, Load, crowd
from benchmarks.figures import Figure, Options, figure
from testbed.rig import ARENA, Rig, free_port, is_healthy, until

_CLIENTS = 32
_WARMING_SECONDS, _SECONDS = 5, 20
_SHARE_OF_PGBENCH, _MOST_MILLISECONDS = 25, 250


def measure(options: Options) -> Iterator[Figure]:
    with Rig.with_postgres() as rig:
        rig.load(*rig.files(1_000_000, options.seed))
        yield from trial(rig)


def trial(rig: Rig) -> Iterator[Figure]:
    rig.sql("VACUUM votes, outputs, tallies, exposures")  # Or autovacuum would, in the middle of a measurement.
    rig.sql("CHECKPOINT")
    port, voters = free_port(), rig.tokens(_CLIENTS, "voter")
    owner, voting = rig.api(port, *rig.tokens(1, "owner")), partial(crowd, port, voters, deal_and_vote)
    rig.arena("serve", "--port", port, "--processes", min(os.cpu_count() or 1, 4), "--no-worker")
    until(lambda: is_healthy(port))
    voting(_WARMING_SECONDS)

    before, load, after = _pgbench(rig), voting(_SECONDS), _pgbench(rig)
    inserts = (before + after) / 2
    yield figure(f"pgbench's single inserts a second ({before:,.0f} before, {after:,.0f} after)", inserts, "{:,.0f}")
    yield figure("votes a second", load.rate, "{:,.0f}", least=inserts / _SHARE_OF_PGBENCH)
    yield from _waits(load)

    fits, is_over = [], threading.Event()
    refitting = threading.Thread(target=lambda: fits.extend(iter(partial(_refit, owner, is_over), None)))
    refitting.start()
    load = voting(_SECONDS)
    is_over.set()
    refitting.join()
    yield figure(f"votes a second during fits, one after another ({len(fits)})", load.rate, "{:,.0f}")
    yield from _waits(load)

    rig.arena("worker")
    until(lambda: rig.sql("SELECT FROM pg_tables WHERE tablename = 'pgqueuer'"))
    load = voting(2 * _SECONDS)
    yield figure("votes a second from the start of training and of an audit", load.rate, "{:,.0f}")
    yield from _waits(load)
    was_training = bool(rig.sql("SELECT FROM evaluator_states WHERE progress IS NOT NULL"))
    yield Figure("  the training lasted to the end", str(was_training), "True", was_training)


async def deal_and_vote(client: Client) -> None:
    pair = msgspec.json.decode(await client.ask("POST", f"/api/v1/arenas/{ARENA}/pairs"))
    winner = "a" if len(pair["a"]["output"]) > len(pair["b"]["output"]) else "b"
    await client.ask("POST", f"/api/v1/pairs/{pair['id']}/vote", f'{{"winner": "{winner}"}}')


def _waits(load: Load) -> Iterator[Figure]:
    median, slow = np.percentile(load.milliseconds, [50, 99])
    yield figure("  a deal and its vote together, median", median, "{:.0f} ms")
    yield figure("  99th percentile", slow, "{:.0f} ms", most=_MOST_MILLISECONDS)


def _refit(owner: httpx2.Client, is_over: threading.Event) -> httpx2.Response | None:
    return None if is_over.is_set() else owner.get(f"/arenas/{ARENA}/standings?fresh=true").raise_for_status()


def _pgbench(rig: Rig) -> float:
    rig.sql("CREATE TABLE IF NOT EXISTS yardstick (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n integer)")
    pgbench = find_binaries(rig.settings, None) / "pgbench"
    printed = subprocess.check_output(
        [pgbench, "--no-vacuum", f"--client={_CLIENTS}", "--jobs=2", "--time=5", "--file=-", rig.url or ""],
        input="INSERT INTO yardstick (n) VALUES (1);",
        text=True,
    )
    return float(re.findall(r"tps = ([\d.]+)", printed)[0])
