"""Classic Elo (1978): after each vote, the winner takes points from the loser."""

import numpy as np

from arena.model.arrays import Floats, Ints
from arena.stats.bradley_terry import Design
from arena.stats.scale import POINTS_PER_LOG_ODDS

K_FACTOR = 4  # The most points that one vote can move.

_REPLICATES = 63


def online_elo(design: Design, score: Floats, prompt: Ints) -> tuple[Floats, Floats]:
    """Strengths after the votes in their given order, and their covariance over resampled prompts.

    Each replicate weighs every prompt by a Poisson draw. They run side by side with the real sequence.
    """
    weights = np.ones((prompt.max() + 1, 1 + _REPLICATES), np.uint8)
    generator = np.random.default_rng(0)
    for replicate in range(1, 1 + _REPLICATES):
        weights[:, replicate] = generator.poisson(1, len(weights))

    strengths = np.zeros((design.variants, 1 + _REPLICATES))
    rows, step = list(strengths), K_FACTOR / POINTS_PER_LOG_ODDS
    for a, b, won, cluster in zip(design.a.tolist(), design.b.tolist(), score.tolist(), prompt.tolist(), strict=True):
        change = (won - 1 / (1 + np.exp(rows[b] - rows[a]))) * step * weights[cluster]
        rows[a] += change
        rows[b] -= change
    return strengths[:, 0], np.cov(strengths[:, 1:])
