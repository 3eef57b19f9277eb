"""Ratings of a factor's levels (simulated: 600 votes on 5 models by 4 templates, 300 runs; and `basse-es`)."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import Dataset
from arena.ratings.bradley_terry import CENTRE
from arena.ratings.factors import factors_of
from arena.ratings.structs import Standings
from benchmarks.figures import Figure, Options, figure
from testbed.reading import read_corpus
from testbed.team import Team, evenly_spaced, grid, true_ratings

_RUNS, _VOTES, _SHAPE = 300, 600, (5, 4)


def measure(options: Options) -> Iterator[Figure]:
    generator = np.random.default_rng(options.seed)
    # The noise of single outputs shrinks every rating by about the same share.
    points = np.ptp(true_ratings(evenly_spaced(5), generator)) / np.ptp(evenly_spaced(5))
    for tried, interaction in product((20, 12), (0, 0.5)):
        case, held, led, departed = f"{tried} of 20 tried, interactions of {interaction}", [], [], []
        for _ in range(_RUNS):
            dataset, truth = _simulated(generator, tried, interaction)
            found = factors_of(dataset, style=False)
            rows = found.standings["model"].standings
            centre = np.mean([truth[row.variant] for row in rows])
            held += [row.low <= CENTRE + points * (truth[row.variant] - centre) <= row.high for row in rows]
            led.append(_has_clear_leader(found.standings["template"]))
            departed.append(bool(found.departures))
        yield figure(f"{case}: intervals hold", np.mean(held), "{:.1%}", least=0.93)
        yield figure(f"{case}: idle factor has a leader", np.mean(led), "{:.1%}", most=0.07)
        yield figure(
            f"{case}: a departure is named", np.mean(departed), "{:.1%}", most=0.07 if not interaction else np.inf
        )
    for kind, style in {"raw": False, "style-controlled": True}.items() if options.data else ():
        case = f"basse-es, 5w1h, {kind}: clear best template, of 20"
        yield figure(case, _clear_draws(Path(options.data or ""), style), "{:.0f}", least=18)


def _simulated(generator: np.random.Generator, tried: int, interaction: float) -> tuple[Dataset, dict[str, float]]:
    """Templates have no effect on the whole. The truth is each model's mean strength."""
    models, noise = np.linspace(-0.8, 0.8, _SHAPE[0]), generator.normal(0, interaction, _SHAPE)
    strengths = models[:, None] + noise - noise.mean(axis=0)
    cells = generator.permutation(strengths.size)[:tried]
    team = Team.of(strengths.ravel()[cells], 100, generator)
    truth = {f"m{row}": mean for row, mean in enumerate(strengths.mean(axis=1))}
    return replace(team.dataset(team.uniform(_VOTES)), factors=grid(_SHAPE, cells.tolist())), truth


def _clear_draws(data: Path, style: bool) -> int:
    whole = read_corpus(data / "basse-es/votes.jsonl", data / "basse-es/outputs.jsonl", "5w1h")[0].dataset
    in_grid = np.array(["-" in name for name in whole.variants])
    factors = {
        name: dict(zip(("model", "template"), name.split("-"), strict=True)) for name in whole.variants if "-" in name
    }
    among = np.flatnonzero(in_grid[whole.votes.a] & in_grid[whole.votes.b])
    draws = (whole.votes.where(np.random.default_rng(draw).permutation(among)[:_VOTES]) for draw in range(20))
    boards = (
        factors_of(replace(whole, votes=votes, factors=factors), style=style).standings["template"] for votes in draws
    )
    return sum(map(_has_clear_leader, boards))


def _has_clear_leader(board: Standings) -> bool:
    return board.standings[0].rank_worst == 1
