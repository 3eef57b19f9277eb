"""A simulated newcomer whose true rating is known, with a prediction that may be wrong."""

import numpy as np
from scipy.special import expit

from arena.arenas.snapshot import Outputs, Snapshot, Votes
from arena.base.arrays import Floats
from arena.media.text.style import TERMS
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.ratings.leaderboard import board_of
from arena.ratings.structs import Standing, Standings

NEWCOMER = "v5"

_STRENGTHS = np.array([-1.0, -0.5, 0.0, 0.5, 1.0, 0.4])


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
