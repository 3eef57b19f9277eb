"""`arena import` of votes from CSV, into an arena that has their outputs (simulated: 100 variants, 1,000 prompts)."""

import os
import time
from collections.abc import Iterator

from benchmarks.figures import Figure, Options, figure
from testbed.rig import ARENA, Rig


def measure(options: Options) -> Iterator[Figure]:
    small, _ = _imported(100_000, options.seed)
    yield figure("100,000 votes", small, "{:.1f} s")
    large, megabytes = _imported(1_000_000, options.seed)
    yield figure("1,000,000 votes", large, "{:.1f} s", most=30)
    yield figure("  peak memory of the command", megabytes, "{:,.0f} MB", most=1000)
    yield figure("  time, as a multiple of that for a tenth", large / small, "{:.1f}", most=12)


def _imported(count: int, seed: int) -> tuple[float, float]:
    """The seconds from the command's start to its end, and its peak memory."""
    with Rig.with_postgres() as rig:
        outputs, votes = rig.files(count, seed)
        rig.load(outputs)
        began = time.perf_counter()
        _, _, usage = os.wait4(rig.arena("import", ARENA, votes).pid, 0)
        seconds = time.perf_counter() - began
        if rig.sql("SELECT count(*) FROM votes") != [(count,)]:
            raise RuntimeError("The import did not store every vote.")
        return seconds, usage.ru_maxrss / 1024
