"""Do combined intervals keep their coverage when the evaluator is wrong? The votes are simulated."""

from collections.abc import Iterator

import numpy as np

from arena.evaluator.combination import combined
from arena.ratings.leaderboard import board_of
from arena.ratings.structs import Standings
from benchmarks.evaluator.sets import Options
from testbed.hidden_variants import Row
from testbed.newcomers import NEWCOMER, newcomer_row, simulated, true_rating

_RUNS = 1000


def coverage(_: Options) -> Iterator[Row]:
    truth = true_rating()
    for prompts, new_votes, off, insight in [
        (300, 100, 100, 0.9),
        (300, 100, -100, 0.5),
        (300, 100, 100, 0.0),
        (300, 100, 100, -0.9),
        (300, 30, 100, 0.9),
        (50, 200, 100, 0.9),
    ]:
        random, rows = np.random.default_rng(1), []
        for _run in range(_RUNS):
            snapshot, scores = simulated(random, prompts, 1000, new_votes, off, insight)
            both = combined(snapshot, {NEWCOMER: scores}, style=False), board_of(snapshot, style=False).standings
            rows.append(both)
        yield {
            "Prompts": str(prompts),
            "Votes on the newcomer": str(new_votes),
            "Points off": f"{off:+}",
            "Insight": f"{insight:.1f}",
            **against_votes_alone(rows, truth),
        }


def against_votes_alone(runs: list[tuple[Standings, Standings]], truth: float) -> Row:
    """Each run has the combined standings, and those from the votes alone."""
    low, high = np.transpose([[(row.low, row.high) for row in map(newcomer_row, both)] for both in runs])
    held, width = ((low <= truth) & (truth <= high)).mean(axis=1), (high - low).mean(axis=1)
    return {
        "Coverage, combined": f"{held[0]:.1%}",
        "Coverage, votes alone": f"{held[1]:.1%}",
        "Width against votes alone": f"{width[0] / width[1]:.2f}",
    }
