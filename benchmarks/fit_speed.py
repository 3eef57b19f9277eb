"""A fit with four style terms and intervals, against arena-rank (simulated: 100,000 votes on 50 variants)."""

from collections.abc import Iterator

import numpy as np

from arena.ratings.comparisons import comparisons_of
from arena.ratings.leaderboard import board_of
from benchmarks.figures import Figure, Options, figure
from benchmarks.rivals import race
from testbed.team import Team, evenly_spaced, name


def measure(options: Options) -> Iterator[Figure]:
    generator = np.random.default_rng(options.seed)
    team = Team.of(evenly_spaced(50), 2000, generator, length_effect=2)
    dataset = team.dataset(votes := team.uniform(100_000))
    assert dataset.outputs
    dataset.outputs.style[:, 1:4] = generator.poisson(2, (len(dataset.outputs), 3))

    comparisons = comparisons_of(dataset, style=True)
    columns = {
        "model_a": [name(variant) for variant in votes.a],
        "model_b": [name(variant) for variant in votes.b],
        "winner": np.where(votes.score == 1, "model_a", "model_b").tolist(),
        **dict(zip(comparisons.terms, comparisons.design.style.tolist(), strict=True)),
    }
    ours, theirs = race(lambda: board_of(dataset), "run_arena_rank.py", columns, rounds=7, laps=5)
    yield figure("Arena, the whole board", ours * 1000, "{:.1f} ms")
    yield figure("arena-rank, after its first run", theirs * 1000, "{:,.0f} ms")
    yield figure("times faster", theirs / ours, "{:.0f}", least=50)
