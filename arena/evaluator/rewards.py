"""What an evaluator rewards and the votes support, in plain words."""

from dataclasses import replace

import numpy as np

from arena.base.arrays import Ints
from arena.evaluator.measures import Measures
from arena.evaluator.scorer import Learnt, TrainingVotes
from arena.evaluator.structs import Reward
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS, Design, fit_with_style
from arena.ratings.intervals import ERROR_RATE, estimate

_MAX_REWARDS = 6
_MIN_SPREAD = 0.2  # A feature below this is too faint or too rare to be a reason, whatever it goes along with.


def rewards(learnt: Learnt, measures: Measures, variant: Ints, votes: TrainingVotes, judges: list[str]) -> list[Reward]:
    """Features join a Bradley-Terry model one by one, and are tested as the leaderboard's style effects are.

    The evaluator's own weights would mislead: related features share out their credit, some with the opposite sign.
    So a feature must also point the same way when taken alone, in the votes and in the evaluator's scores.
    """
    basis, found = learnt.scorer.basis, learnt.found
    features = np.column_stack([*(each[:, 0] for each in basis.judges(found, variant)), basis.standardised(found)])
    usual = features.std(axis=0)
    features /= np.where(usual < _MIN_SPREAD, np.inf, usual)
    words = [*(f"what the judge {judge} prefers" for judge in judges), *(each.words for each in found.named)]
    leads = np.tanh(features[votes.a] - features[votes.b]).T
    direction = np.sign(leads @ (votes.share - 0.5))
    direction *= direction == np.sign(leads @ (learnt.scores[votes.a] - learnt.scores[votes.b]))

    voted, (a, b) = np.unique(variant[np.stack([votes.a, votes.b])], return_inverse=True)
    prompt = np.unique(measures.prompt[votes.a], return_inverse=True)[1]
    design, chosen = Design.plain(len(voted), a, b), list[int]()
    fitted = fit_with_style(design, votes.share, np.zeros(len(voted)))
    for _ in range(_MAX_REWARDS):
        gains = direction * (leads @ (votes.share - design.win_chance(fitted))) / (np.linalg.norm(leads, axis=1) + 1e-9)
        gains[chosen] = -np.inf
        tried = [*chosen, int(gains.argmax())]
        wider = replace(design, style=leads[tried])
        refitted = fit_with_style(wider, votes.share, fitted[: len(voted)])
        effects = refitted[len(voted) :]
        p_values = estimate(wider, votes.share, prompt, refitted).of_effects().p_value(effects)
        if p_values[-1] > ERROR_RATE / len(words) or (effects * direction[tried] <= 0).any():
            break
        chosen, design, fitted = tried, wider, refitted

    points = zip(chosen, (fitted[len(voted) :] * POINTS_PER_LOG_ODDS).round(1).tolist(), strict=True)
    return [
        Reward(f"{'Rewards' if gain > 0 else 'Penalises'} {words[feature]}", gain)
        for feature, gain in sorted(points, key=lambda pair: -abs(pair[1]))
    ]
