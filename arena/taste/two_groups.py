"""Whether noisy positions on a line form two groups, or one bell curve.

Both models are fitted by expectation-maximisation, and their likelihood ratio is set against its own distribution
under the bell curve, by a parametric bootstrap (McLachlan, 1987).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arena.base.arrays import Floats

_DRAWS = 199
_STEPS = 40
_MAX_TESTED = 200  # The best measured positions. More would add time, and little else.


@dataclass(frozen=True)
class TwoGroups:
    p_value: float
    upper: Floats  # Each position's chance of belonging to the upper group.
    reliability: float  # The share of a typical position's variance that is not noise.


class _Mixture(NamedTuple):
    """Each array is groups by samples by one, so that many samples are fitted at once."""

    shares: Floats
    means: Floats
    variance: Floats  # Within a group, and the same for all of them.

    def densities(self, positions: Floats, noise: Floats) -> Floats:
        total = self.variance + noise
        return self.shares * np.exp(-((positions - self.means) ** 2) / (2 * total)) / np.sqrt(total) + 1e-300


def two_groups(positions: Floats, noise: Floats) -> TwoGroups:
    tested = np.argsort(noise, kind="stable")[:_MAX_TESTED]
    seen, seen_noise = positions[None, tested], noise[tested]
    spread = float(_fit(seen, seen_noise, groups=1).variance.item())
    draws = np.random.default_rng(0).normal(0, np.sqrt(spread + seen_noise), (_DRAWS, len(tested)))
    gains = _gain(np.vstack([seen, draws]), seen_noise)
    lower, upper = _fit(seen, seen_noise, groups=2).densities(positions, noise)[:, 0]
    return TwoGroups(
        p_value=float(np.mean(gains >= gains[0])),
        upper=upper / (lower + upper),
        reliability=spread / (spread + float(np.median(seen_noise))),
    )


def _gain(samples: Floats, noise: Floats) -> Floats:
    one, two = (np.log(_fit(samples, noise, groups).densities(samples, noise).sum(axis=0)) for groups in (1, 2))
    gain: Floats = (two - one).sum(axis=1)
    return gain


def _fit(samples: Floats, noise: Floats, groups: int) -> _Mixture:
    above = samples > np.average(samples, axis=1, weights=1 / noise, keepdims=True)
    belonging = (np.stack([~above, above]) if groups == 2 else np.ones((1, *samples.shape))) + 1e-9
    variance = np.zeros((1, len(samples), 1))
    for _ in range(_STEPS):
        precision = 1 / (variance + noise)
        means = _mean(samples, belonging * precision, axis=(2,))
        variance = np.maximum(_mean((samples - means) ** 2 - noise, belonging * precision**2, axis=(0, 2)), 0)
        mixture = _Mixture(belonging.mean(axis=2, keepdims=True), means, variance)
        densities = mixture.densities(samples, noise)
        belonging = densities / densities.sum(axis=0) + 1e-9
    return mixture


def _mean(values: Floats, weights: Floats, axis: tuple[int, ...]) -> Floats:
    mean: Floats = (values * weights).sum(axis, keepdims=True) / weights.sum(axis, keepdims=True)
    return mean
