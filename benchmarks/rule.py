"""A rule of two criteria, read after every 50 of 1,000 votes on each (simulated: 300 runs, 200 prompts)."""

from collections.abc import Iterator

import numpy as np

from arena.verdicts.decision import by_rule, verdict_of
from benchmarks.figures import Figure, Options, figure
from testbed.team import Team, true_ratings

_RUNS, _MARGIN = 300, 20.0


def measure(options: Options) -> Iterator[Figure]:
    generator = np.random.default_rng(options.seed)
    points = np.ptp(true_ratings(np.array([0.0, 0.5]), generator)) / 0.5
    for case, leads, bounds in (
        ("no better on the first, far better on the second", (0, 150), {"most": 0.05}),
        ("far better on the first, 21 points worse on the second", (150, -21), {"most": 0.05}),
        ("100 points better on the first, 50 on the second", (100, 50), {}),
    ):
        passed = [_ever_passes(generator, np.divide(leads, points)) for _ in range(_RUNS)]
        yield figure(f"{case}: passes", np.mean(passed), "{:.1%}", **bounds)


def _ever_passes(generator: np.random.Generator, leads: np.ndarray) -> bool:
    teams = [Team.of(np.array([lead, 0]), 200, generator) for lead in leads]
    criteria = [(team, team.uniform(1000), margin) for team, margin in zip(teams, (0, _MARGIN), strict=True)]
    for cast in range(50, 1001, 50):
        looks = [(team.dataset(votes.where(np.arange(cast))), margin) for team, votes, margin in criteria]
        parts = [verdict_of(look, *look.variants, style=False, margin=margin) for look, margin in looks]
        if by_rule(parts).verdict == "better":
            return True
    return False
