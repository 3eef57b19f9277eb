"""Simulated voters with tastes of their own, and cross-validation of personal ratings."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from msgspec.structs import replace
from scipy.special import expit, log_expit

from arena.arenas.dataset import Dataset, Votes
from arena.base.arrays import Floats, Ints
from arena.ratings.comparisons import comparisons_of
from arena.ratings.leaderboard import fit_of
from arena.records import A_WINS, B_WINS
from arena.taste.hierarchy import hierarchy_of
from testbed.team import Team, evenly_spaced

Generator = np.random.Generator

_FOLDS = 5


class Disagreement(NamedTuple):
    """What a voter with a leaning of 1 adds to the common taste. One with a leaning of −1 takes it away."""

    variants: float  # The deviation of a liking for each variant, which no style term explains.
    length: float
    minority: float | None = 0.5  # The share that leans to −1. None spreads the leanings along a bell curve.


DISAGREEMENTS = {
    "no split": Disagreement(0, 0),
    "wide split": Disagreement(1, 3),
    "mild split": Disagreement(0.5, 1.5),
    "wide split, 9 against 3": Disagreement(1, 3, minority=0.25),
    "split over content alone": Disagreement(1, 0),
    "tastes by degrees": Disagreement(0.5, 1.5, minority=None),
}


@dataclass(frozen=True)
class SimulatedVoters:
    """The simulated team, with voters who lean one way or the other, and variants that each have a usual length."""

    strengths: Floats
    wordiness: Floats
    likings: Floats
    length_liking: float
    leanings: Floats
    generator: Generator

    @classmethod
    def of(cls, disagreement: Disagreement, generator: Generator, *, variants: int = 8, voters: int = 12) -> Self:
        if disagreement.minority is None:
            leanings = generator.standard_normal(voters)
        else:
            leanings = np.where(np.arange(voters) < disagreement.minority * voters, -1.0, 1.0)
        wordiness, likings = generator.lognormal(0, 0.5, variants), generator.normal(0, disagreement.variants, variants)
        return cls(
            generator.permutation(evenly_spaced(variants)), wordiness, likings, disagreement.length, leanings, generator
        )

    def answering(self, prompts: int) -> Team:
        team = Team.of(self.strengths, prompts, self.generator)
        return Team(team.quality, (team.length * self.wordiness[:, None]).round(), 0, self.generator)

    def votes(self, team: Team, voter: Ints) -> Votes:
        """One for each entry of `voter`, on any pair and prompt."""
        votes = replace(team.uniform(len(voter)), voter=voter)
        won = self.generator.random(len(voter)) < expit(self.log_odds(team, votes))
        return replace(votes, winner=np.where(won, A_WINS, B_WINS))

    def log_odds(self, team: Team, votes: Votes) -> Floats:
        a, b = (votes.a, votes.prompt), (votes.b, votes.prompt)
        longer = (team.length[a] - team.length[b]) / (team.length[a] + team.length[b] + 1)
        taste = self.likings[votes.a] - self.likings[votes.b] + self.length_liking * longer
        return team.quality[a] - team.quality[b] + self.leanings[votes.voter] * taste

    def everyone(self, times: int) -> Ints:
        return np.repeat(np.arange(len(self.leanings)), times)

    def dataset(self, votes_each: int, prompts: int = 50) -> Dataset:
        team = self.answering(prompts)
        return team.dataset(self.votes(team, self.everyone(votes_each)))


def cross_validated(dataset: Dataset, generator: Generator) -> tuple[Floats, Floats]:
    """The team's and the voter's own log-odds for each vote. A voter's votes on one prompt are held out together."""
    votes, everything = dataset.votes, comparisons_of(dataset, style=True)
    sitting = np.unique(np.column_stack([votes.voter, everything.cluster]), axis=0, return_inverse=True)[1]
    fold = generator.permutation(sitting.max() + 1)[sitting] % _FOLDS
    of_team, personal = np.zeros((2, len(votes)))
    for held_out in (fold == each for each in range(_FOLDS)):
        seen = replace(dataset, votes=votes.where(~held_out))
        comparisons = comparisons_of(seen, style=True)
        hierarchy = hierarchy_of(seen.votes, comparisons, fit_of(comparisons).parameters)
        known = [everything.variants.index(variant) for variant in comparisons.variants]
        known += [len(everything.variants) + everything.terms.index(term) for term in comparisons.terms]
        placed = np.eye(everything.design.parameters)[:, known]
        of_team[held_out] = everything.design.log_odds(placed @ hierarchy.team)[held_out]
        for voter in np.unique(votes.voter[held_out]):
            own, parameters = held_out & (votes.voter == voter), hierarchy.team + hierarchy.deviation(voter).mean
            personal[own] = everything.design.log_odds(placed @ parameters)[own]
    return of_team, personal


def accuracy(votes: Votes, log_odds: Floats) -> float:
    """In per cent, of the decided votes."""
    decided = votes.score != 0.5
    return 100 * float(np.mean((log_odds > 0)[decided] == (votes.score > 0.5)[decided]))


def log_loss(votes: Votes, log_odds: Floats) -> float:
    return -float(np.mean(votes.score * log_expit(log_odds) + (1 - votes.score) * log_expit(-log_odds)))
