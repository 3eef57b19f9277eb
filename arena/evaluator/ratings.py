"""From the scores of outputs to a strength on people's scale.

A new variant meets every voted variant on every prompt they share, and wins the share of each meeting that the
scores give it. Its strength is the one that explains those wins, with the rest of people's fit held fixed.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from arena.arenas.dataset import Dataset, Outputs
from arena.base.arrays import Floats, Ints, rows_by_label
from arena.ratings.bradley_terry import PRIOR_PRECISION
from arena.ratings.comparisons import comparisons_of
from arena.ratings.leaderboard import fit_of

_MAX_OPPONENTS = 100


@dataclass(frozen=True)
class Scale:
    """People's fit. `strengths` has an entry for each of the dataset's variants, NaN for one without votes."""

    strengths: Floats
    noise: Floats  # The variance that each strength owes to which votes happened to be cast on these prompts.
    effects: Floats  # For each style term.

    @classmethod
    def of(cls, dataset: Dataset, *, style: bool) -> Self:
        comparisons = comparisons_of(dataset, style=style)
        fit = fit_of(comparisons)
        size, chance = len(fit.variants), comparisons.design.win_chance(np.append(fit.strengths, fit.effects))
        dispersion = ((comparisons.score - chance) ** 2).sum() / (chance * (1 - chance)).sum()  # Ties lower it.
        covariance = dispersion * fit.uncertainty.model[:size, :size]
        position = {name: variant for variant, name in enumerate(dataset.variants)}
        strengths, noise = np.full((2, len(position)), np.nan)
        rated = [position[name] for name in fit.variants]
        strengths[rated] = fit.strengths - fit.strengths.mean()
        noise[rated] = covariance.diagonal() - 2 * covariance.mean(axis=1) + covariance.mean()
        effect = dict(zip(comparisons.terms, fit.effects, strict=True))
        effects = np.array([effect.get(term, 0.0) for term in dataset.medium.style_terms])
        return cls(strengths, noise, effects)


class Opponents:
    """The scored outputs of the voted variants, which a new variant is set against."""

    def __init__(self, outputs: Outputs, scores: Floats, scale: Scale) -> None:
        self._outputs, self._scores, self._scale = outputs, scores, scale
        rated = np.flatnonzero(np.isfinite(scale.strengths[outputs.variant] + scores))
        rated = rated[np.argsort(scale.strengths[outputs.variant[rated]])]
        self._opponents = {
            prompt: rated[rows[:: -(-len(rows) // _MAX_OPPONENTS)]]
            for prompt, rows in rows_by_label(outputs.prompt[rated]).items()
        }

    def meets(self, rows: Ints) -> bool:
        return not self._opponents.keys().isdisjoint(self._outputs.prompt[rows].tolist())

    def _meetings(self, rows: Ints) -> tuple[Ints, Ints]:
        """For each meeting, the position in `rows` and the opponent's row."""
        nobody = np.arange(0)
        opponents = [self._opponents.get(prompt, nobody) for prompt in self._outputs.prompt[rows].tolist()]
        counts = np.array([len(found) for found in opponents], np.int64)
        return np.repeat(np.arange(len(rows)), counts), np.concatenate([nobody, *opponents])

    def strength(self, rows: Ints) -> float:
        """Of the variant that has these outputs."""
        own, theirs = self._meetings(rows)
        wins = expit(self._scores[rows[own]] - self._scores[theirs]).sum()
        lead = -self._scale.strengths[self._outputs.variant[theirs]]
        reach = len(own) / PRIOR_PRECISION + 1
        return float(brentq(lambda at: expit(at + lead).sum() - wins + PRIOR_PRECISION * at, -reach, reach, xtol=1e-6))
