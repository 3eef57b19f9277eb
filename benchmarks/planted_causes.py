"""Is a planted cause the first reason given? (Simulated: 300 votes on variants made of real outputs, 30 runs.)"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from arena.explanations.attribution import Share
from benchmarks.figures import Figure, Options, figure
from testbed.planted import PHRASE, Cause, Record, analysis_of, planted, records
from testbed.rig import Skipped

_RUNS = 30
_SETS: dict[Cause, tuple[str, ...]] = {
    "phrase": ("mtbench", "tulu", "faithbench"),
    "category": ("mtbench", "tulu"),
    "code block": ("mtbench", "conala"),
    "nothing": ("tulu", "faithbench"),
    "nothing that matters": ("mtbench", "faithbench"),
}


def measure(options: Options) -> Iterator[Figure]:
    if not options.data:
        raise Skipped("it needs --data.")
    generator = np.random.default_rng(options.seed)
    for cause, names in _SETS.items():
        for name in names:
            real = _outputs(options.data, name)
            for variants in (2, 3):
                hits = np.mean([_is_found(real, cause, variants, generator) for _ in range(_RUNS)])
                if cause.startswith("nothing"):
                    yield figure(f"{cause}, {name}, {variants} variants: any reason", hits, "{:.0%}", most=0.1)
                else:
                    yield figure(f"{cause}, {name}, {variants} variants: first", hits, "{:.0%}", least=0.85)


def _outputs(data: Path, name: str) -> list[Record]:
    """Of `conala`, which is bare code, half are put in code blocks."""
    real = records(data / name / "outputs.jsonl")
    for each in real[::2] if name == "conala" else ():
        each["output"] = f"Use this:\n```python\n{each['output']}\n```"
    return real


def _is_found(real: list[Record], cause: Cause, variants: int, generator: np.random.Generator) -> bool:
    votes, outputs, category = planted(real, cause, generator, variants=variants)
    shares = analysis_of(votes, outputs, ("new", "old")).shares(0)
    return bool(shares) and _is_the_cause(shares[0], cause, category)


def _is_the_cause(first: Share, cause: Cause, category: str) -> bool:
    """Where there is none, any reason counts."""
    name = first.cause.name
    found = {"phrase": name in PHRASE, "category": name == category, "code block": name == "a code block"}
    return cause not in found or (found[cause] and first.points < 0)
