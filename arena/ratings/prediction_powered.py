"""Sharpen an estimate from votes with predictions that may be wrong (Angelopoulos, Duchi and Zrnic, 2023).

The predictions tell how lucky the voted pairs were, compared with all the pairs that could have been dealt.
That luck has a mean of zero whatever the predictions are, so taking it off adds no bias. How much is taken off
is tuned on the votes: nothing, where the predictions explain nothing.
"""

from typing import NamedTuple

import numpy as np

from arena.base.arrays import Floats, Ints

MIN_PROMPTS = 10
_CAUTION = 10  # Tuning on few prompts finds gains that are not there. With this many, half are believed.


class Correction(NamedTuple):
    shift: float
    saved_variance: float


def correction(influence: Floats, luck: Floats, voted_prompts: int) -> Correction:
    """For each prompt: how its votes moved the estimate, and how much of that the predictions put down to luck."""
    if voted_prompts < MIN_PROMPTS or not luck.any():
        return Correction(0.0, 0.0)
    belief = voted_prompts / (voted_prompts + _CAUTION)
    weight = belief * float(np.clip(influence @ luck / (luck @ luck), 0, 1))
    before, after = influence @ influence, ((influence - weight * luck) ** 2).sum()
    saved = before - after * (1 + 2 / voted_prompts)  # The weight was fitted to these same prompts.
    return Correction(-weight * float(luck.sum()), belief * max(float(saved), 0.0))


def luck_of_pairs(
    merit: Floats, prompt: Ints, variant: Ints, shape: tuple[int, int], a: Ints, b: Ints, weight: Floats
) -> Floats:
    """Prompts by variants: the lead in `merit` that each was dealt, less what an even deal would have given it.

    The first three describe outputs, with a negative variant for one that takes no part. The last three describe
    votes. Two variants may meet as often as the sampler likes, but on any prompt that they share with equal chance.
    """
    rated, size = variant >= 0, shape[1]
    samples, merits, luck = np.zeros((3, *shape))
    np.add.at(samples, (prompt[rated], variant[rated]), 1)
    np.add.at(merits, (prompt[rated], variant[rated]), merit[rated])
    present, merits = np.minimum(samples, 1), merits / np.maximum(samples, 1)
    shared = np.maximum(present.T @ present, 1)
    usual_lead = (merits.T @ present - present.T @ merits) / shared

    # A weight that varied between the votes of two variants could follow the luck, and so bias it.
    first, second = variant[a], variant[b]
    votes, weights = (np.bincount(first * size + second, each, size**2).reshape(size, size) for each in (None, weight))
    votes, weights = votes + votes.T, weights + weights.T
    dealt = (weights / np.maximum(votes, 1))[first, second] * (merit[a] - merit[b] - usual_lead[first, second])
    np.add.at(luck, (prompt[a], first), dealt)
    np.add.at(luck, (prompt[a], second), -dealt)

    due = weights / shared
    even: Floats = merits * (present @ due) - present * (merits @ due + present @ (due * usual_lead).T)
    beyond: Floats = luck - even
    return beyond


def explained_by_luck(influence: Floats, luck: Floats) -> Floats:
    """Prompts by predictors: how much of each one's luck to take off. `luck` stacks a table like `influence` for each.

    A prompt's weights are fitted to the other prompts, so that what is left is an honest measure of the noise.
    """
    grams, moments = np.einsum("ipv,jpv->pij", luck, luck), np.einsum("jpv,pv->pj", luck, influence)
    gram = grams.sum(axis=0)
    caution = np.diag(gram.diagonal() * _CAUTION / max(influence.any(axis=1).sum(), 1) / 2 + 1e-9)
    weights = np.linalg.solve(gram - grams + caution, (moments.sum(axis=0) - moments)[:, :, None])
    return np.asarray(weights[:, :, 0], np.float64)
