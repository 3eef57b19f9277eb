"""The lead, in points, of a twin padded to double length (simulated: 100 runs of 3,000 votes, 200 prompts)."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks.figures import Figure, Options, figure
from testbed.team import PAIRINGS, Team, evenly_spaced, ratings

_RUNS = 100
_LENGTH_EFFECT = 2.5  # Makes doubling worth about 100 raw points.
_ORIGINAL, _TWIN = 3, 7


def measure(options: Options) -> Iterator[Figure]:
    generator = np.random.default_rng(options.seed)
    for (noise, shared), pairing in product((("its own", False), ("the original's", True)), PAIRINGS):
        teams = (_team_with_twin(generator, shared) for _ in range(_RUNS))
        datasets = [team.dataset(team.votes(3000, pairing)) for team in teams]
        raw, controlled = (np.mean([ratings(each, style=style) for each in datasets], 0) for style in (False, True))
        case = f"twin with {noise} noise, {pairing}: of {raw[_TWIN] - raw[_ORIGINAL]:.0f} raw points"
        yield figure(case, controlled[_TWIN] - controlled[_ORIGINAL], "{:.1f}", least=-5, most=5)


def _team_with_twin(generator: np.random.Generator, shares_noise: bool) -> Team:
    strengths = evenly_spaced(_TWIN)
    team = Team.of(np.append(strengths, strengths[_ORIGINAL]), 200, generator, _LENGTH_EFFECT)
    if shares_noise:
        team.quality[_TWIN] = team.quality[_ORIGINAL]
    team.length[_TWIN] = 2 * team.length[_ORIGINAL]
    return team
