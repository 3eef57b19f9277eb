"""An A/B about length, with style control (simulated: 200 runs of 150 votes on 60 prompts)."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from arena.records import A_WINS, B_WINS
from arena.verdicts.decision import verdict_of
from benchmarks.figures import Figure, Options, figure
from testbed.team import Team

_RUNS, _VOTES, _PROMPTS = 200, 150, 60


def measure(options: Options) -> Iterator[Figure]:
    generator = np.random.default_rng(options.seed)
    brief = [_is_better(generator, generator.uniform(0.35, 0.5, _PROMPTS), 0.8) for _ in range(_RUNS)]
    yield figure("0.35 to 0.5 times as long, wins 80%: called better", np.mean(brief), "{:.0%}", least=0.75)
    padded = [_is_better(generator, np.full(_PROMPTS, 2.0), 0.62) for _ in range(_RUNS)]
    yield figure("padded to twice the length, wins 62%: called better", np.mean(padded), "{:.0%}", most=0.1)


def _is_better(generator: np.random.Generator, length_ratio: np.ndarray, win_rate: float) -> bool:
    team = Team.of(np.zeros(2), _PROMPTS, generator)
    team.length[0] = length_ratio * team.length[1]
    votes = team.uniform(_VOTES)
    has_won = generator.random(_VOTES) < win_rate
    dataset = team.dataset(replace(votes, winner=np.where(has_won == (votes.a == 0), A_WINS, B_WINS)))
    return verdict_of(dataset, *dataset.variants).verdict == "better"
