"""Is a planted cause the first reason given? (Simulated: 300 votes on three variants made of real outputs.)"""

import os
from collections.abc import Iterator

import numpy as np

from arena.explanations.attribution import Share
from benchmarks.figures import Figure, Options, figure
from testbed.planted import PHRASE, Cause, analysis_of, planted, records
from testbed.rig import Skipped

_RUNS = int(os.environ.get("RUNS", 40))
_SETS: dict[Cause, tuple[str, ...]] = {
    "phrase": ("mtbench", "tulu", "faithbench"),
    "category": ("mtbench", "mtrag", "wmt23-zhen"),
    "code block": ("mtbench", "tulu"),
    "nothing": ("mtbench", "tulu", "faithbench"),
    "nothing that matters": ("mtbench", "tulu", "faithbench"),
}


def measure(options: Options) -> Iterator[Figure]:
    if not options.data:
        raise Skipped("it needs --data.")
    for cause, names in _SETS.items():
        for name in names:
            real, generator = records(options.data / name / "outputs.jsonl"), np.random.default_rng(options.seed)
            hits = []
            for _ in range(_RUNS):
                votes, outputs, category = planted(real, cause, generator)
                shares = analysis_of(votes, outputs, ("new", "old")).shares(0)
                hits.append(bool(shares) and _is_the_cause(shares[0], cause, category))
            if cause.startswith("nothing"):
                yield figure(f"{cause}, {name}: any reason", np.mean(hits), "{:.0%}", most=0.1)
            else:
                yield figure(f"{cause}, {name}: the first reason", np.mean(hits), "{:.0%}", least=0.85)


def _is_the_cause(first: Share, cause: Cause, category: str) -> bool:
    """Where there is none, any reason counts."""
    name = first.cause.name
    found = {"phrase": name in PHRASE, "category": name == category, "code block": name == "a code block"}
    return cause not in found or (found[cause] and first.points < 0)
