"""Runs in which a true lead of 100 points is called (simulated: 2 variants, 600 dealt votes, 200 prompts)."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import norm

from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.verdicts.decision import verdict_of
from benchmarks.figures import Figure, Options, figure
from testbed.team import Team, name

_RUNS = 1000


def measure(options: Options) -> Iterator[Figure]:
    generator = np.random.default_rng(options.seed)
    strengths = np.array([brentq(lambda gap: _lead_on_the_board(gap) - 100, 0, 2), 0])
    teams = (Team.of(strengths, 200, generator) for _ in range(_RUNS))
    verdicts = [verdict_of(team.dataset(team.dealt(600, question=(0, 1))), name(0), name(1)) for team in teams]
    called = np.mean([verdict.verdict == "better" for verdict in verdicts])
    yield figure("called at the 600th vote", called, "{:.1%}", least=0.9)
    yield figure("mean lead on the board, points", np.mean([each.difference or 0 for each in verdicts]), "{:.0f}")


def _lead_on_the_board(gap: float) -> float:
    """The two outputs' own noise makes it smaller than the gap in strength."""
    return float(POINTS_PER_LOG_ODDS * logit(norm(gap, np.sqrt(2)).expect(expit)))
