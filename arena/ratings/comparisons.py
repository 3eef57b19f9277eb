"""From a dataset's votes and outputs to the arrays that the model is fitted on."""

from dataclasses import dataclass

import numpy as np

from arena.arenas.dataset import NONE, Dataset, Outputs, Votes
from arena.base.arrays import Floats, Ints
from arena.ratings.bradley_terry import Design
from arena.ratings.voter_cap import Capping, capping_of


@dataclass(frozen=True)
class Comparisons:
    """The votes, with the variants that have any numbered from zero."""

    variants: list[str]
    design: Design
    score: Floats
    cluster: Ints
    prompts: int
    terms: list[str]
    without_outputs: int
    capping: Capping | None = None  # Set only where the cap holds someone back.


def comparisons_of(dataset: Dataset, *, style: bool) -> Comparisons:
    votes, size = dataset.votes, len(dataset.variants)
    rated = np.bincount(votes.a, minlength=size) + np.bincount(votes.b, minlength=size) > 0
    position = np.cumsum(rated) - 1
    cluster, prompts = _clusters(votes.prompt)

    differences, varying, without_outputs = np.empty((0, len(votes))), [], len(votes)
    if style and dataset.outputs:
        differences, without_outputs = _style_differences(votes, dataset.outputs)
        varying = [term for term, row in enumerate(differences) if _varies(row, votes)]
        if len(varying) < len(differences):
            differences = differences[varying]

    capping = None if dataset.voter_cap is None else capping_of(votes.voter, votes.automatic, dataset.voter_cap)
    weight = capping.weight if capping else None
    design_effect: Floats | float = 1.0
    if votes.derived.any():
        design_effect = _design_effects(votes)
        weight = (np.ones(len(votes)) if weight is None else weight) / design_effect
    deviations = np.array([dataset.medium.style[term].effect_deviation for term in varying])
    return Comparisons(
        variants=[name for name, has_votes in zip(dataset.variants, rated, strict=True) if has_votes],
        design=Design(
            int(rated.sum()),
            position[votes.a],
            position[votes.b],
            differences,
            weight,
            deviations,
            design_effect=design_effect,
        ),
        score=votes.score,
        cluster=cluster,
        prompts=prompts,
        terms=[dataset.medium.style_terms[term] for term in varying],
        without_outputs=without_outputs,
        capping=capping,
    )


def _design_effects(votes: Votes) -> Floats:
    """Two votes that share a rating are correlated by a third. Among all pairs of m outputs, that makes (m + 1) / 3."""
    rows = votes.derived & (votes.prompt != NONE)
    derived, rating = votes.where(rows), np.zeros(2 * int(rows.sum()), np.int64)
    for column in (
        np.tile(derived.prompt, 2),
        np.tile(derived.voter - NONE, 2),
        np.append(derived.a, derived.b),
        np.append(derived.sample_a, derived.sample_b),
    ):
        rating = np.unique(rating * (column.max(initial=0) + 1) + column, return_inverse=True)[1]
    effects = np.ones(len(votes))
    effects[rows] += (np.bincount(rating)[rating] - 1).reshape(2, -1).sum(axis=0) / 6
    return effects


def output_rows(votes: Votes, outputs: Outputs) -> tuple[Ints, Ints]:
    """Where in `outputs` each vote's two sides are, or `NONE`."""
    samples = np.union1d(0, outputs.sample[outputs.sample > 0])  # Most are 0, and need no sorting.
    first_prompt = outputs.prompt.min()
    shape = (outputs.prompt.max() - first_prompt + 1, outputs.variant.max() + 1, len(samples))
    keys = np.ravel_multi_index(
        (outputs.prompt - first_prompt, outputs.variant, np.searchsorted(samples, outputs.sample)), shape
    )
    prompt = votes.prompt - first_prompt

    def rows(variant: Ints, sample: Ints) -> Ints:
        sample_rank = _positions(samples, sample)
        wanted = (prompt * shape[1] + variant) * shape[2] + sample_rank
        return np.where((variant < shape[1]) & (sample_rank != NONE), _positions(keys, wanted), NONE)

    return rows(votes.a, votes.sample_a), rows(votes.b, votes.sample_b)


def _positions(keys: Ints, wanted: Ints) -> Ints:
    """Where each wanted value stands among the distinct, non-negative `keys`, or `NONE`."""
    beyond = int(keys.max()) + 1
    if beyond < 16 * len(wanted):  # A lookup table is many times faster than a search.
        table = np.full(beyond + 1, NONE)
        table[keys] = np.arange(len(keys))
        return table[np.clip(wanted, -1, beyond)]
    order = np.argsort(keys)
    found = order.take(np.searchsorted(keys[order], wanted), mode="clip")
    return np.where(keys[found] == wanted, found, NONE)


def _style_differences(votes: Votes, outputs: Outputs) -> tuple[Floats, int]:
    row_a, row_b = output_rows(votes, outputs)
    missing = (row_a == NONE) | (row_b == NONE)
    row_b[missing] = row_a[missing]
    differences = outputs.medium.style_differences(outputs.style.take(row_a, 0), outputs.style.take(row_b, 0))
    return differences.T.copy(), int(missing.sum())


def _varies(difference: Floats, votes: Votes) -> bool:
    """False for a term that is zero throughout, or the same in every vote between the only two variants."""
    if not difference.any():
        return False
    if (np.abs(difference) != abs(difference[0])).any():
        return True
    one_pair = np.ptp(votes.a + votes.b) == 0 and np.ptp(np.minimum(votes.a, votes.b)) == 0
    return not one_pair or bool(np.ptp(np.where(votes.a < votes.b, difference, -difference)) > 0)


def _clusters(prompt: Ints) -> tuple[Ints, int]:
    """Prompts numbered from zero, and how many there are. A vote with no prompt is a cluster of its own."""
    used = np.bincount(prompt - NONE) > 0
    used[0] = False
    cluster = (np.cumsum(used) - 1)[prompt - NONE]
    alone = prompt == NONE
    cluster[alone] = used.sum() + np.arange(alone.sum())
    return cluster, int(used.sum())
