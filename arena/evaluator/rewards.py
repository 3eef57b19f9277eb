"""What an evaluator rewards, in plain words."""

import numpy as np

from arena.base.arrays import Floats, Ints
from arena.evaluator.features import TRAITS
from arena.evaluator.measures import Measures
from arena.evaluator.peers import contrasts
from arena.evaluator.scorer import Scorer
from arena.evaluator.structs import Reward
from arena.ratings.scale import POINTS_PER_LOG_ODDS

_MOST_REWARDS = 6
_SMALLEST_POINTS = 5.0
_LEAST_SPREAD = 0.2  # A trait below this is too faint or too rare to be a reason, whatever it goes along with.


def rewards(scorer: Scorer, measures: Measures, variant: Ints, scores: Floats, judges: list[str]) -> list[Reward]:
    """The few traits that together explain most of the scores, found by forward selection.

    The model's own weights would mislead: related traits share out their credit, some with the opposite sign.
    """
    found = contrasts(measures, scorer.panel)
    opinions = [features[:, 0] for features in scorer.basis.judges(found, variant)]
    traits = np.column_stack([*opinions, scorer.basis.standardised(found)])
    usual = traits.std(axis=0)
    traits /= np.where(usual < _LEAST_SPREAD, np.inf, usual)
    words = [*(f"what the judge {judge} prefers" for judge in judges), *TRAITS[measures.medium]]
    prompt = np.unique(measures.prompt, return_inverse=True)[1]
    scores = scores - (np.bincount(prompt, scores) / np.bincount(prompt))[prompt]

    chosen: list[int] = []
    weights, unexplained = np.zeros(0), scores
    for _ in range(_MOST_REWARDS):
        gains = np.abs(unexplained @ traits) / (np.linalg.norm(traits, axis=0) + 1e-9)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        weights = np.asarray(np.linalg.lstsq(traits[:, chosen], scores)[0], np.float64)
        unexplained = scores - traits[:, chosen] @ weights

    points = zip(chosen, (weights * POINTS_PER_LOG_ODDS).round(1).tolist(), strict=True)
    return [
        Reward(f"{'Rewards' if gain > 0 else 'Penalises'} {words[trait]}", gain)
        for trait, gain in sorted(points, key=lambda pair: -abs(pair[1]))
        if abs(gain) >= _SMALLEST_POINTS
    ]
