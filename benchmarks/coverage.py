"""How often a 95% interval holds the true rating (simulated: 8 variants, 3,000 votes)."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from arena.ratings.leaderboard import board_of
from benchmarks.figures import Figure, Options, figure
from testbed.team import PAIRINGS, Team, evenly_spaced, true_ratings

_RUNS = 200


def measure(options: Options) -> Iterator[Figure]:
    generator, strengths = np.random.default_rng(options.seed), evenly_spaced(8)
    for kind, length_effect in (("raw", 0), ("style-controlled", 2)):
        truth = true_ratings(strengths, generator, length_effect)
        for pairing, prompts in product(PAIRINGS, (20, 50, 200)):
            held = []
            for _ in range(_RUNS):
                team = Team.of(strengths, prompts, generator, length_effect)
                board = board_of(team.dataset(team.votes(3000, pairing)), style=bool(length_effect))
                rows = sorted(board.standings.standings, key=lambda row: row.variant)
                held += [row.low <= true <= row.high for row, true in zip(rows, truth, strict=True)]
            yield figure(f"{kind}, {pairing}, {prompts} prompts", np.mean(held), "{:.1%}", least=0.93, most=0.98)
