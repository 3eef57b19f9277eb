"""An explanation of 1,000 prompts and 2,000 simulated votes, on three variants made of real chat answers."""

import time
from collections.abc import Iterator

import numpy as np

import arena
from benchmarks.figures import Figure, Options, figure
from testbed.planted import planted, records
from testbed.rig import Skipped

_PROMPTS = 1000


def measure(options: Options) -> Iterator[Figure]:
    if not options.data:
        raise Skipped("it needs --data.")
    real = records(options.data / "mtbench" / "outputs.jsonl")
    copies = [each | {"prompt_id": f"{copy} {each['prompt_id']}"} for copy in range(7) for each in real]
    kept = set(sorted({each["prompt_id"] for each in copies})[:_PROMPTS])
    many = [each | {"category": ""} for each in copies if each["prompt_id"] in kept]
    votes, outputs, _ = planted(many, "phrase", np.random.default_rng(options.seed), votes=2000)
    arena.rank(votes)  # Loads the libraries.
    began = time.perf_counter()
    arena.explain(votes, outputs, "new", "old")
    yield figure("`arena.explain`, reading included", time.perf_counter() - began, "{:.1f} s", most=5)
