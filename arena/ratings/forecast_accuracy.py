"""Judge forecasts by how they fared on a few independent cases."""

import numpy as np
from scipy.special import stdtr

from arena.base.arrays import Floats

_SHUFFLES = 4000


def rank_correlation(first: Floats, second: Floats) -> float | None:
    """Spearman's. None where either side is constant."""
    first, second = _centred_ranks(first), _centred_ranks(second)
    size = np.linalg.norm(first) * np.linalg.norm(second)
    return float(first @ second / size) if size else None


def order_p_value(forecast: Floats, truth: Floats) -> float:
    """How often shuffled forecasts put the cases in as good an order."""
    forecast, truth = _centred_ranks(forecast[np.argsort(truth)]), _centred_ranks(np.sort(truth))
    shuffled = np.random.default_rng(0).permuted(np.tile(forecast, (_SHUFFLES, 1)), axis=1)
    return float(np.mean(shuffled @ truth >= forecast @ truth))


def gain_p_value(gains: Floats) -> float:
    """How often a mean gain this large arises from none: Student's one-sided test."""
    error = gains.std(ddof=1) / np.sqrt(len(gains))
    return float(stdtr(len(gains) - 1, -gains.mean() / max(error, 1e-12)))


def _centred_ranks(values: Floats) -> Floats:
    ranks: Floats = np.sign(values[:, None] - values).sum(axis=1)
    return ranks
