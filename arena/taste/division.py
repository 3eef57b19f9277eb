"""Whether a team falls into two camps, and who is in which.

The voters' noisy positions on a line form two groups, or one bell curve. Both models are fitted by
expectation-maximisation, and their likelihood ratio is set against its own distribution under the bell curve, by a
parametric bootstrap (McLachlan, 1987).
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from arena.base.arrays import Bools, Floats
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.ratings.intervals import ERROR_RATE, Z_95
from arena.taste.ballots import Ballots
from arena.taste.disagreement import disagreement_axis_of
from arena.taste.hierarchy import Hierarchy
from arena.taste.structs import Split
from arena.taste.variances import EVIDENCE_NEEDED

_DRAWS = 199
_STEPS = 40
_MAX_TESTED = 200  # The best measured positions. More would add time, and little else.
MIN_VOTERS = 4
MIN_VOTES = 10
MIN_PROMPTS = 6
_MIN_CAMP = 2
_MIN_CAMP_SHARE = 0.1  # Any large crowd has a tail, and a tail is not a camp.
_SURE = 0.9  # The chance of belonging that puts a voter into a camp.
_WIDE_SPREAD = 100 / POINTS_PER_LOG_ODDS  # "They agree" is said only if this much disagreement would have shown.
_RELIABLE = 0.8  # Two even camps begin to show as two humps about here.
_PARALLEL = 0.8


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


class Pattern(Enum):
    TOO_FEW_VOTERS = auto()
    TOO_FEW_VOTES = auto()
    AGREEMENT = auto()
    BLURRED = auto()  # Tastes differ, and the positions are too noisy to show a gap.
    GRADUAL = auto()
    FIRMNESS = auto()  # Some voters follow the common order more firmly than others.
    FRINGE = auto()
    CAMPS = auto()

    @property
    def verdict(self) -> Split:
        if self in (Pattern.TOO_FEW_VOTERS, Pattern.TOO_FEW_VOTES, Pattern.BLURRED):
            return "cannot_tell"
        return "split" if self is Pattern.CAMPS else "no_split"


@dataclass(frozen=True)
class Place:
    voter: int
    votes: int
    position: float  # In log-odds, like the margin.
    margin: float
    camp: int | None  # 0 is the larger.


@dataclass(frozen=True)
class Division:
    pattern: Pattern
    places: list[Place] = field(default_factory=list)


def division_of(hierarchy: Hierarchy) -> Division:
    everyone, components = hierarchy.ballots, hierarchy.components
    ballots = everyone.where(np.bincount(everyone.by_voter)[everyone.by_voter] >= MIN_VOTES)
    voters, votes = np.unique(ballots.voter, return_counts=True)
    if len(voters) < MIN_VOTERS or len(np.unique(ballots.prompt)) < MIN_PROMPTS:
        return Division(Pattern.TOO_FEW_VOTERS)
    if not components.variances.any():
        would_show = EVIDENCE_NEEDED * components.standard_errors[0] < _WIDE_SPREAD**2
        return Division(Pattern.AGREEMENT if would_show else Pattern.TOO_FEW_VOTES)

    line = disagreement_axis_of(ballots)
    groups = two_groups(line.positions, line.noise)
    upper, lower = groups.upper >= _SURE, groups.upper <= 1 - _SURE
    sign, sides = (1, [upper, lower]) if upper.sum() >= lower.sum() else (-1, [lower, upper])
    pattern = _pattern(ballots, line.lead, groups, sides)
    camps = np.full(len(voters), None)
    if pattern is Pattern.CAMPS:
        camps[sides[0]], camps[sides[1]] = 0, 1
    columns = (voters, votes, sign * line.positions, Z_95 * np.sqrt(line.noise), camps)
    return Division(pattern, list(map(Place, *(column.tolist() for column in columns))))


def _pattern(ballots: Ballots, lead: Floats, groups: TwoGroups, sides: list[Bools]) -> Pattern:
    if _only_in_firmness(ballots, lead, sides):
        return Pattern.FIRMNESS
    smaller = min(int(side.sum()) for side in sides)
    if groups.p_value > ERROR_RATE or smaller == 0:
        return Pattern.GRADUAL if groups.reliability >= _RELIABLE else Pattern.BLURRED
    is_a_camp = smaller >= max(_MIN_CAMP, _MIN_CAMP_SHARE * len(groups.upper))
    return Pattern.CAMPS if is_a_camp else Pattern.FRINGE


def _only_in_firmness(ballots: Ballots, lead: Floats, sides: list[Bools]) -> bool:
    """Careless voters are not a camp: the line then runs along the team's own order, and no side votes against it."""
    team = ballots.expected
    if abs(lead @ team) <= _PARALLEL * np.linalg.norm(lead) * np.linalg.norm(team):
        return False
    support = np.bincount(ballots.by_voter, team * (ballots.score - 0.5))
    noise = np.bincount(ballots.by_voter, team**2 / 4)
    return all(support[side].sum() >= -EVIDENCE_NEEDED * np.sqrt(noise[side].sum()) for side in sides)
