"""What an evaluator rewards, in plain words."""

import numpy as np

from arena.base.arrays import Ints
from arena.evaluator.measures import Measures
from arena.evaluator.scorer import Learnt
from arena.evaluator.structs import Reward
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS

_MAX_REWARDS = 6
_SMALLEST_POINTS = 5.0
_MIN_SPREAD = 0.2  # A feature below this is too faint or too rare to be a reason, whatever it goes along with.


def rewards(learnt: Learnt, measures: Measures, variant: Ints, judges: list[str]) -> list[Reward]:
    """The few features that together explain most of the scores, found by forward selection.

    The model's own weights would mislead: related features share out their credit, some with the opposite sign.
    """
    scorer, found, scores = learnt.scorer, learnt.found, learnt.scores
    opinions = [columns[:, 0] for columns in scorer.basis.judges(found, variant)]
    features = np.column_stack([*opinions, scorer.basis.standardised(found)])
    usual = features.std(axis=0)
    features /= np.where(usual < _MIN_SPREAD, np.inf, usual)
    words = [*(f"what the judge {judge} prefers" for judge in judges), *(each.words for each in found.named)]
    prompt = np.unique(measures.prompt, return_inverse=True)[1]
    scores = scores - (np.bincount(prompt, scores) / np.bincount(prompt))[prompt]

    chosen: list[int] = []
    weights, unexplained = np.zeros(0), scores
    for _ in range(_MAX_REWARDS):
        gains = np.abs(unexplained @ features) / (np.linalg.norm(features, axis=0) + 1e-9)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        weights = np.asarray(np.linalg.lstsq(features[:, chosen], scores)[0], np.float64)
        unexplained = scores - features[:, chosen] @ weights

    points = zip(chosen, (weights * POINTS_PER_LOG_ODDS).round(1).tolist(), strict=True)
    return [
        Reward(f"{'Rewards' if gain > 0 else 'Penalises'} {words[feature]}", gain)
        for feature, gain in sorted(points, key=lambda pair: -abs(pair[1]))
        if abs(gain) >= _SMALLEST_POINTS
    ]
