"""Runs in which the rank ranges of 8 equal variants claim any order (simulated: 3,000 votes)."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from arena.ratings.leaderboard import board_of
from benchmarks.figures import Figure, Options, figure
from testbed.team import PAIRINGS, Pairing, Team

_RUNS = 500


def measure(options: Options) -> Iterator[Figure]:
    generator = np.random.default_rng(options.seed)
    for pairing, prompts in product(PAIRINGS, (20, 50, 200)):
        claims = [_claims_an_order(Team.of(np.zeros(8), prompts, generator), pairing) for _ in range(_RUNS)]
        yield figure(f"{pairing}, {prompts} prompts", np.mean(claims), "{:.1%}", most=0.07)


def _claims_an_order(team: Team, pairing: Pairing) -> bool:
    rows = board_of(team.dataset(team.votes(3000, pairing))).standings.standings
    return any((row.rank_best, row.rank_worst) != (1, len(rows)) for row in rows)
