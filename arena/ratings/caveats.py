"""What a reader of the standings should be told about the votes behind them."""

import numpy as np

from arena.arenas.dataset import Dataset
from arena.base.arrays import Bools, Ints
from arena.base.wording import counted, listed
from arena.media.medium import Medium
from arena.ratings.comparisons import Comparisons
from arena.ratings.held_out import prompt_caveats
from arena.ratings.intervals import Uncertainty
from arena.ratings.provenance import snapshot_caveats

_FEW_VOTES = 10
_FEW_PROMPTS = 10


def caveats(
    dataset: Dataset, comparisons: Comparisons, island: Ints, uncertainty: Uncertainty, *, style: bool
) -> list[str]:
    found = _of_islands(comparisons, island) + _of_prompts(comparisons, uncertainty) + _of_results(comparisons)
    if style and dataset.outputs:
        found += style_caveats(comparisons, dataset.outputs.medium)
    return snapshot_caveats(dataset) + prompt_caveats(dataset) + found + cap_caveats(comparisons)


def _of_islands(comparisons: Comparisons, island: Ints) -> list[str]:
    if island.max() == 0:
        return []
    names = np.array(comparisons.variants, dtype=object)
    groups = sorted(f"({listed(sorted(names[island == label]), 4)})" for label in range(island.max() + 1))
    return [
        f"These {len(groups)} groups were never compared with each other, "
        f"so the order between them means nothing: {listed(groups)}."
    ]


def _of_prompts(comparisons: Comparisons, uncertainty: Uncertainty) -> list[str]:
    if comparisons.prompts == 1 and comparisons.cluster.max() == 0:
        return ["All votes are on one prompt, so the intervals say nothing about other prompts."]
    if comparisons.prompts and comparisons.cluster.max() + 1 < _FEW_PROMPTS:
        return [f"The votes cover only {counted(comparisons.prompts, 'prompt')}. More prompts would help most."]
    if narrow := _named(comparisons, uncertainty.from_mean().rests_on_one_prompt & (comparisons.prompts > 0)):
        return [f"Seen on hardly more than one prompt, so the interval says little about others: {narrow}."]
    return []


def _of_results(comparisons: Comparisons) -> list[str]:
    table = comparisons.design.wins(comparisons.score)
    wins, losses = table.sum(axis=1), table.sum(axis=0)
    found = []
    if (comparisons.score == 0.5).all():
        found.append("Every vote is a tie, so nothing separates the variants.")
    if few := _named(comparisons, wins + losses < _FEW_VOTES):
        found.append(f"Fewer than {_FEW_VOTES} votes, so the rating is rough: {few}.")
    if undefeated := _named(comparisons, losses == 0):
        found.append(f"Never lost, so the true rating could be far higher: {undefeated}.")
    if winless := _named(comparisons, wins == 0):
        found.append(f"Never won, so the true rating could be far lower: {winless}.")
    return found


def style_caveats(comparisons: Comparisons, medium: Medium) -> list[str]:
    missing, total = comparisons.without_outputs, len(comparisons.score)
    if missing == total:
        return [f"No vote's outputs are known ({counted(total, 'vote')}), so these ratings are raw."]
    found = []
    if missing:
        found.append(f"Counted with no style difference, for lack of outputs: {missing:,} of {total:,} votes.")
    if caveat := medium.style_caveat(comparisons.terms):
        found.append(caveat)
    return found


def cap_caveats(comparisons: Comparisons) -> list[str]:
    """Viewers read these, so they name no voter."""
    if (capping := comparisons.capping) is None:
        return []
    held_back, cap = counted(capping.capped, "voter"), f"{100 * capping.cap:.3g}%"
    if not capping.reached:
        return [
            f"There are too few voters to hold each to {cap} of the weight, so all weigh the same. "
            f"The votes of {held_back} count for less."
        ]
    return [f"The votes of {held_back} count for less, so that nobody has more than {cap} of the weight."]


def _named(comparisons: Comparisons, which: Bools) -> str:
    return listed(sorted(comparisons.variants[variant] for variant in np.flatnonzero(which)))
