"""Runs with a false "better" or "worse" between equals, in 20 looks 100 dealt votes apart (simulated)."""

from collections.abc import Iterator

import numpy as np

from arena.verdicts.decision import verdict_of
from benchmarks.figures import Figure, Options, figure
from testbed.team import Team, name

_RUNS = 300
_LOOKS = range(100, 2001, 100)

# Variants, prompts, and the question that an owner has pointed the team at.
_CASES = ((2, 20, None), (2, 200, None), (8, 50, None), (8, 50, (0, 1)))


def measure(options: Options) -> Iterator[Figure]:
    generator = np.random.default_rng(options.seed)
    for variants, prompts, question in _CASES:
        calls = [_ever_calls(Team.of(np.zeros(variants), prompts, generator), question) for _ in range(_RUNS)]
        case = f"{variants} variants, {prompts} prompts" + (", the pair set as the question" if question else "")
        yield figure(case, np.mean(calls), "{:.1%}", most=0.07)


def _ever_calls(team: Team, question: tuple[int, int] | None) -> bool:
    votes = team.dealt(_LOOKS[-1], question=question)
    looks = (team.dataset(votes.where(np.arange(cast))) for cast in _LOOKS)
    return any(verdict_of(look, name(0), name(1)).verdict != "undecided" for look in looks)
