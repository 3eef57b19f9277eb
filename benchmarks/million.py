"""From Postgres to fresh style-controlled standings (simulated: 100 variants, 1,000 prompts)."""

import asyncio
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arena.arenas.dataset import Filters
from arena.base.cache import Cache
from arena.config import MB, Settings
from arena.evaluator.ops.standings import standings
from arena.imports.ops.importing import import_files
from arena.imports.structs import ImportOptions
from arena.imports.table import File
from arena.ratings.structs import Standings
from arena.runtime import Caller, started
from benchmarks.figures import Figure, Options, figure
from testbed.rig import Skipped
from testbed.team import Team, evenly_spaced, outputs_file, votes_file

_SIZES = (250_000, 500_000, 1_000_000)
_ROUNDS = 5
_ARENA = "benchmark"


class _Reading(NamedTuple):
    seconds: float
    peak_megabytes: float
    stale_seconds: float
    marked_stale: bool


def measure(options: Options) -> Iterator[Figure]:
    if sys.platform != "linux":
        raise Skipped("it reads peak memory from /proc, which needs Linux.")
    team = Team.of(evenly_spaced(100), 1000, np.random.default_rng(options.seed), length_effect=2)
    seconds_per_vote = []
    for size in _SIZES:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            folder.chmod(0o755)  # Under root, Postgres runs as another account.
            for_outputs = asyncio.run(_import(folder, outputs_file(folder, team)))
            for_votes = asyncio.run(_import(folder, votes_file(folder, team, size)))
            # In a new process, so that the peak is not the simulation's or the import's.
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                reading = process.submit(_read, folder, votes_file(folder, team, 10)).result()
        seconds_per_vote.append(reading.seconds / size)
        yield figure(f"{size:,} votes: import, after {for_outputs:.0f} s for 100,000 outputs", for_votes, "{:.1f} s")
        yield figure(f"{size:,} votes: fresh standings", reading.seconds, "{:.2f} s", most=3)
        yield figure(f"{size:,} votes: peak memory", reading.peak_megabytes, "{:,.0f} MB", most=1000)
    growth = seconds_per_vote[-1] / seconds_per_vote[0]
    yield figure("time per vote, largest size over smallest (1 is linear)", growth, "{:.2f}", most=1.25)
    yield figure("a reader's wait during a refit", reading.stale_seconds * 1000, "{:.0f} ms")
    yield Figure("that reader's fit is marked with its time", str(reading.marked_stale), "True", reading.marked_stale)


async def _import(folder: Path, file: File) -> float:
    async with started(_settings(folder)) as runtime:
        began = time.perf_counter()
        await import_files(runtime.operator, _ARENA, [file], ImportOptions(), create=True)
        return time.perf_counter() - began


def _read(folder: Path, more_votes: File) -> _Reading:
    async def read() -> _Reading:
        async with started(_settings(folder)) as runtime:
            # A new cache holds no fit, so each round starts from Postgres.
            fresh = [(await _timed(replace(runtime, cache=Cache()).operator))[0] for _ in range(_ROUNDS)]
            await _timed(runtime.operator)
            await import_files(runtime.operator, _ARENA, [more_votes], ImportOptions())
            await _timed(runtime.operator)  # Starts the refit.
            wait, last_fit = await _timed(runtime.operator)
            return _Reading(min(fresh), _peak_megabytes(), wait, last_fit.stale_since is not None)

    return asyncio.run(read())


async def _timed(caller: Caller) -> tuple[float, Standings]:
    began = time.perf_counter()
    result = await standings(caller, _ARENA, Filters())
    return time.perf_counter() - began, result


def _settings(folder: Path) -> Settings:
    return Settings(home=str(folder / "home"))


def _peak_megabytes() -> float:
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024 / MB
