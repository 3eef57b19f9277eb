"""What happened between two variants, or on one prompt, beside what the ratings expect."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from arena.analysis.comparisons import comparisons_of
from arena.analysis.held_out import prompt_caveats
from arena.analysis.standings import fit_of
from arena.model.snapshot import NONE, Snapshot
from arena.model.views import Matrix, Meeting

_STEADYING_VOTES = 4  # Added to each prompt's count, so that one lucky vote does not top the list.


class Surprise(NamedTuple):
    prompt: int
    votes: int
    observed: float
    expected: float


def matrix_of(snapshot: Snapshot) -> Matrix:
    """Raw, since observed wins include style. Best first."""
    if not snapshot.votes:
        return Matrix(snapshot.criterion, [], [], [])
    comparisons = comparisons_of(snapshot, style=False)
    fit, design = fit_of(comparisons), comparisons.design
    wins = design.wins(comparisons.score)
    votes, expected = wins + wins.T, expit(fit.strengths[:, None] - fit.strengths)
    order = sorted(range(design.variants), key=lambda each: (-fit.strengths[each].round(6), fit.variants[each]))
    meetings = [
        Meeting(
            variant=fit.variants[row],
            opponent=fit.variants[column],
            votes=int(votes[row, column]),
            observed=round(float(wins[row, column] / votes[row, column]), 4) if votes[row, column] else None,
            expected=round(float(expected[row, column]), 4) if fit.island[row] == fit.island[column] else None,
        )
        for row in order
        for column in order
        if row != column
    ]
    return Matrix(snapshot.criterion, [fit.variants[each] for each in order], meetings, prompt_caveats(snapshot))


def surprises(snapshot: Snapshot, variant: str) -> list[Surprise]:
    """A variant's prompts, from where it most beat what its rating and its opponents' predict."""
    votes, number = snapshot.votes, snapshot.variants.index(variant)
    is_a = votes.a == number
    played = (is_a | (votes.b == number)) & (votes.prompt != NONE)
    if not played.any():
        return []
    comparisons = comparisons_of(snapshot, style=False)
    chance = comparisons.design.win_chance(fit_of(comparisons).strengths)
    prompts, place, counts = np.unique(votes.prompt[played], return_inverse=True, return_counts=True)
    won, due = (np.bincount(place, np.where(is_a, for_a, 1 - for_a)[played]) for for_a in (votes.score, chance))
    return [
        Surprise(int(prompts[n]), int(counts[n]), *(round(float(wins[n] / counts[n]), 4) for wins in (won, due)))
        for n in np.argsort((due - won) / (counts + _STEADYING_VOTES), kind="stable")
    ]
