"""Votes to place a newcomer among 11 settled variants as well as 600 uniform votes do (simulated)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from arena.arenas.dataset import Votes
from arena.base.arrays import Floats
from benchmarks.figures import Figure, Options, figure
from testbed.team import Team, evenly_spaced, ratings, true_ratings

_RUNS_PER_STRENGTH = 200
_UNIFORM_VOTES = 600
_DEALT_VOTES = range(50, 301, 10)


def measure(options: Options) -> Iterator[Figure]:
    generator = np.random.default_rng(options.seed)
    errors = []
    for strength in evenly_spaced(5):
        strengths = np.append(evenly_spaced(11), strength)
        truth = true_ratings(strengths, generator)[-1]
        errors += [_placings(Team.of(strengths, 200, generator)) - truth for _ in range(_RUNS_PER_STRENGTH)]
    uniform, *dealt = np.sqrt(np.mean(np.square(errors), axis=0))
    needed = next((cast for cast, error in zip(_DEALT_VOTES, dealt, strict=True) if error <= uniform), np.inf)
    yield figure(f"root mean square error after {_UNIFORM_VOTES} uniform votes, points", uniform, "{:.1f}")
    yield figure("dealt votes for the same error", needed, "{:.0f}")
    yield figure("share of the uniform votes", needed / _UNIFORM_VOTES, "{:.2f}", most=0.25)


def _placings(team: Team) -> Floats:
    """The last variant's rating after the uniform votes, and then after each number of dealt ones."""
    settled = replace(team, quality=team.quality[:-1], length=team.length[:-1]).uniform(3000)
    # Both get the least seen prompts, so that only the choice of variants differs.
    a, b = team.any_pairs(_UNIFORM_VOTES)
    uniform = team.vote_on(a, b, team.least_seen(a, b, team.exposures(settled)))
    dealt = team.dealt(_DEALT_VOTES[-1], after=settled)
    arrivals = [uniform, *(dealt.where(np.arange(cast)) for cast in _DEALT_VOTES)]
    return np.array([ratings(team.dataset(Votes.joined([settled, new])), style=False)[-1] for new in arrivals])
