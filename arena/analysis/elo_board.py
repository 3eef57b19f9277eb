"""Standings by classic online Elo, for comparison with other arenas."""

import dataclasses

import numpy as np
from msgspec.structs import replace

from arena.analysis.comparisons import Comparisons, comparisons_of
from arena.analysis.standings import board_of, rows_by
from arena.model.arrays import Floats, Ints
from arena.model.snapshot import Snapshot
from arena.model.standings import Standings
from arena.stats.bradley_terry import Design
from arena.stats.online_elo import K_FACTOR, online_elo

_CAUTION = (
    f"Online Elo (K = {K_FACTOR}) depends on the order of the votes, lags behind them and ignores style. "
    "Decide on the Bradley-Terry ratings."
)


def elo_standings(snapshot: Snapshot, *, baseline: str | None = None) -> Standings:
    board = board_of(snapshot, style=False, baseline=baseline)
    if board.fit is None:
        return board.standings
    in_order = replace(snapshot, votes=snapshot.votes.where(np.argsort(snapshot.votes.time, kind="stable")))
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
