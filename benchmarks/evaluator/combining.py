"""Do combined intervals keep their coverage when the evaluator is wrong? The votes are simulated."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from arena.analysis.evaluator import combined
from arena.analysis.standings import board_of
from arena.content.style import TERMS
from arena.model.arrays import Floats
from arena.model.snapshot import Outputs, Snapshot, Votes
from arena.model.standings import Standing, Standings
from arena.stats.scale import POINTS_PER_LOG_ODDS
from benchmarks.evaluator.sets import Options, Row

NEWCOMER = "v5"

_STRENGTHS = np.array([-1.0, -0.5, 0.0, 0.5, 1.0, 0.4])
_RUNS = 1000


def simulated(
    random: np.random.Generator, prompts: int, old_votes: int, new_votes: int, off: float = 0.0, insight: float = 1.0
) -> tuple[Snapshot, Floats]:
    """An arena, and an evaluator's scores that put the newcomer `off` points too high.

    Each output has normal noise of its own, and `insight` is the correlation of the evaluator's guess with it.
    The newcomer is dealt strong opponents more often than weak ones.
    """
    size, newcomer = len(_STRENGTHS), len(_STRENGTHS) - 1
    noise, blur = random.standard_normal((2, prompts, size))
    old = random.integers(newcomer, size=old_votes)
    a = np.append(old, np.full(new_votes, newcomer))
    b = np.append(
        (old + random.integers(1, newcomer, old_votes)) % newcomer,
        random.choice(newcomer, new_votes, p=[0.05, 0.1, 0.2, 0.35, 0.3]),
    )
    prompt, zeros = random.integers(prompts, size=len(a)), np.zeros(len(a), np.int64)
    merit = _STRENGTHS + noise
    votes = Votes(
        a=a,
        b=b,
        winner=(random.random(len(a)) > expit(merit[prompt, a] - merit[prompt, b])).astype(np.int64),
        prompt=prompt,
        sample_a=zeros,
        sample_b=zeros,
        voter=zeros,
        automatic=zeros.astype(bool),
        time=zeros.astype(float),
    )
    output_prompt, variant = np.divmod(np.arange(prompts * size), size)
    outputs = Outputs(
        variant=variant, prompt=output_prompt, sample=0 * variant, style=np.zeros((len(variant), len(TERMS)))
    )
    scores = _STRENGTHS + insight * noise + np.sqrt(1 - insight**2) * blur
    scores[:, newcomer] += off / POINTS_PER_LOG_ODDS
    snapshot = Snapshot(
        criterion="overall", variants=[f"v{each}" for each in range(size)], votes=votes, outputs=outputs
    )
    return snapshot, scores.ravel()


def true_rating() -> float:
    snapshot, _ = simulated(np.random.default_rng(0), 200_000, 800_000, 200_000)
    return newcomer_row(board_of(snapshot, style=False).standings).rating


def newcomer_row(standings: Standings) -> Standing:
    return next(row for row in standings.standings if row.variant == NEWCOMER)


def coverage(_: Options) -> Iterator[Row]:
    truth = true_rating()
    for prompts, new_votes, off, insight in [
        (300, 100, 100, 0.9),
        (300, 100, -100, 0.5),
        (300, 100, 100, 0.0),
        (300, 100, 100, -0.9),
        (300, 30, 100, 0.9),
        (50, 200, 100, 0.9),
    ]:
        random, rows = np.random.default_rng(1), []
        for _run in range(_RUNS):
            snapshot, scores = simulated(random, prompts, 1000, new_votes, off, insight)
            both = combined(snapshot, {NEWCOMER: scores}, style=False), board_of(snapshot, style=False).standings
            rows.append(both)
        yield {
            "Prompts": str(prompts),
            "Votes on the newcomer": str(new_votes),
            "Points off": f"{off:+}",
            "Insight": f"{insight:.1f}",
            **against_votes_alone(rows, truth),
        }


def against_votes_alone(runs: list[tuple[Standings, Standings]], truth: float) -> Row:
    """Each run has the combined standings, and those from the votes alone."""
    low, high = np.transpose([[(row.low, row.high) for row in map(newcomer_row, both)] for both in runs])
    held, width = ((low <= truth) & (truth <= high)).mean(axis=1), (high - low).mean(axis=1)
    return {
        "Coverage, combined": f"{held[0]:.1%}",
        "Coverage, votes alone": f"{held[1]:.1%}",
        "Width against votes alone": f"{width[0] / width[1]:.2f}",
    }
