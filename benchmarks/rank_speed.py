"""`arena.rank` with intervals, against Evalica's point estimate (simulated: 100,000 votes on 50 variants)."""

import json
from collections.abc import Iterator
from functools import partial

import numpy as np

import arena
from benchmarks.figures import Figure, Options, figure
from benchmarks.rivals import race
from testbed.team import Team, evenly_spaced, name


def measure(options: Options) -> Iterator[Figure]:
    for prompts in (None, 200, 2000, 20_000):
        votes = Team.of(evenly_spaced(50), prompts or 2000, np.random.default_rng(options.seed)).uniform(100_000)
        columns = {
            "variant_a": [name(variant) for variant in votes.a],
            "variant_b": [name(variant) for variant in votes.b],
            "winner": np.where(votes.score == 1, "a", "b").tolist(),
        }
        if prompts:
            columns["prompt_id"] = [f"q{prompt}" for prompt in votes.prompt]
        columns = json.loads(json.dumps(columns))  # Strings laid out in memory as the rival's are.
        ours, theirs = race(partial(arena.rank, columns), "run_evalica.py", columns, rounds=40)
        case = f"{prompts:,} prompt ids" if prompts else "no prompt ids"
        yield figure(f"{case}: {ours * 1000:.1f} ms against {theirs * 1000:.1f} ms", ours / theirs, "{:.2f}", most=1.5)
