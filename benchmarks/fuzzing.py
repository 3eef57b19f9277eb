"""Damaged input gets only clear errors, and the time for awkward input grows in proportion to its size."""

import itertools
import math
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from arena.config import MB
from arena.errors import CallFailed, InvalidInput
from benchmarks.figures import Figure, Options, figure
from testbed.fuzz.families import FAMILIES
from testbed.fuzz.targets import TARGETS, is_accepted

_SECONDS_FOR_A_TARGET = 15
_SEEDS_IN_A_RUN = 10**9
_SIZES = (MB // 64, MB // 16, MB - 1024)  # In the middle one, no text has enough marks to be shown plain.
_STEEPEST = 1.5  # As a power of the size: 1 is in proportion, and 2 is its square.
_NOISE_SECONDS = 0.05

_Family = Callable[[int, Path], Callable[[], object]]


class _Growth(NamedTuple):
    name: str
    power: float
    seconds: float


def measure(options: Options) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        for group, families in FAMILIES.items():
            growths = [_growth(name, family, Path(scratch)) for name, family in families.items()]
            steepest, slowest = max(growths, key=lambda each: each.power), max(growths, key=lambda each: each.seconds)
            case = f"{group}, steepest of {len(growths)}: {steepest.name}"
            yield figure(case, steepest.power, "size^{:.2f}", most=_STEEPEST)
            yield figure(f"  slowest up to 1 MB: {slowest.name}", slowest.seconds, "{:.1f} s")
        for target in TARGETS:
            yield _fuzzed(target, (options.seed + 1) * _SEEDS_IN_A_RUN, Path(scratch))


def _fuzzed(target: str, first_seed: int, folder: Path) -> Figure:
    outcomes, faults, deadline = [], [], time.process_time() + _SECONDS_FOR_A_TARGET
    for seed in itertools.takewhile(lambda _: time.process_time() < deadline, itertools.count(first_seed)):
        try:
            outcomes.append(is_accepted(target, seed, folder))
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A panic in a library that is written in Rust is no Exception.
            faults.append(f"{type(error).__name__} at seed {seed}")
    case = f"faults in {target}: {len(outcomes) + len(faults):,} inputs, {sum(outcomes):,} accepted"
    return figure("; ".join([case, *faults[:3]]), len(faults), "{}", most=0)


def _growth(name: str, family: _Family, folder: Path) -> _Growth:
    """The power is that of the steeper step between two sizes."""
    _seconds(family(1000, folder))  # What is loaded on first use.
    seconds = [max(_seconds(family(size, folder)), _NOISE_SECONDS) for size in _SIZES]
    steps = itertools.pairwise(zip(_SIZES, seconds, strict=True))
    power = max(math.log(later / earlier, large / small) for (small, earlier), (large, later) in steps)
    return _Growth(name, power, max(seconds))


def _seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    with suppress(InvalidInput, CallFailed):
        work()
    return time.process_time() - began
