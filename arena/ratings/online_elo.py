"""Classic Elo (1978), for comparison with other arenas: after each vote, the winner takes points from the loser."""

import dataclasses

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import Dataset
from arena.base.arrays import Floats, Ints
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS, Design
from arena.ratings.comparisons import Comparisons, comparisons_of
from arena.ratings.leaderboard import board_of, rows_by
from arena.ratings.structs import Standings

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


_CAUTION = (
    f"Online Elo (K = {K_FACTOR}) depends on the order of the votes, lags behind them and ignores style. "
    "Decide on the Bradley-Terry ratings."
)


def elo_standings(dataset: Dataset, *, baseline: str | None = None) -> Standings:
    board = board_of(dataset, style=False, baseline=baseline)
    if board.fit is None:
        return board.standings
    in_order = replace(dataset, votes=dataset.votes.where(np.argsort(dataset.votes.time, kind="stable")))
    comparisons = comparisons_of(in_order, style=False)
    strengths, covariance = online_elo(*_games(comparisons))
    # The fitted model's floor stays under the intervals, since resampling collapses on few votes too.
    uncertainty = dataclasses.replace(board.fit.uncertainty, clustered=covariance)
    fit = dataclasses.replace(board.fit, strengths=strengths, raw_strengths=strengths, uncertainty=uncertainty)
    return replace(
        board.standings, standings=rows_by(fit, board.standings), warnings=[_CAUTION, *board.standings.warnings]
    )


def _games(comparisons: Comparisons) -> tuple[Design, Floats, Ints]:
    """Elo knows no weights, so a capped voter plays only a share of their votes, drawn by a fixed lot."""
    design, score, prompt = comparisons.design, comparisons.score, comparisons.cluster
    if design.weight is None:
        return design, score, prompt
    played = np.random.default_rng(0).random(len(score)) < design.weight / design.weight.max()
    return Design.plain(design.variants, design.a[played], design.b[played]), score[played], prompt[played]
