"""The hierarchical Bradley-Terry model: each voter's parameters are drawn around the team's.

    voter = team + own + firmness · team + leaning · disagreement axis

`own` has an entry for each variant and term. Firmness is how much further the voter follows the team's order, and the
leaning is their place on the line along which the other voters differ most. That last part lets a few votes say much
about someone who votes like a camp. All are normal around zero, with variances that are learnt from the votes.
"""

from dataclasses import dataclass, replace

import numpy as np

from arena.arenas.snapshot import Votes
from arena.base.arrays import Floats, Ints
from arena.ratings.comparisons import Comparisons
from arena.taste.ballots import Ballots
from arena.taste.deviation import Deviation, deviation_of
from arena.taste.disagreement import direction_of
from arena.taste.variances import Diversity, diversity_of

_FOLDS = 5


@dataclass(frozen=True)
class Hierarchy:
    team: Floats
    ballots: Ballots
    voters: Ints  # Their labels, in order.
    disagreement_axiss: Floats  # One for each fold of the voters, learnt from the other folds.
    diversity: Diversity

    def deviation(self, voter: int) -> Deviation:
        """From the team's parameters."""
        own = self.ballots.where(self.ballots.voter == voter)
        line = self.disagreement_axiss[np.searchsorted(self.voters, voter) % _FOLDS]
        found = deviation_of(_with_shared_terms(own, own.design.log_odds(line)), self.diversity)
        folding = np.column_stack([np.eye(len(self.team)), self.team, line])
        return Deviation(folding @ found.mean, folding @ found.covariance @ folding.T)

    @property
    def unseen_variance(self) -> float:
        """Of a voter's deviation in the strength of a variant that nobody has voted on."""
        possible, variants = self.diversity.variances + self.diversity.doubts, self.ballots.design.variants
        along_line = self.disagreement_axiss[:, :variants].var(axis=1).mean()
        return float(possible[0] + possible[-2] * self.team[:variants].var() + possible[-1] * along_line)


def _with_shared_terms(ballots: Ballots, along_line: Floats) -> Ballots:
    terms = np.vstack([ballots.design.style, ballots.expected, along_line])
    return replace(ballots, design=replace(ballots.design, style=terms))


def hierarchy_of(votes: Votes, comparisons: Comparisons, team: Floats) -> Hierarchy:
    """Automatic ties and votes with no voter count for the team, and say nothing about anyone's taste."""
    design = comparisons.design
    ballots = Ballots(design, comparisons.score, design.log_odds(team), votes.voter, comparisons.cluster)
    ballots = ballots.where(votes.named)
    fold = ballots.by_voter % _FOLDS
    lines = np.array([direction_of(ballots.where(fold != each), ballots.design) for each in range(_FOLDS)])
    leads = np.choose(fold, [ballots.design.log_odds(line) for line in lines])
    return Hierarchy(team, ballots, np.unique(ballots.voter), lines, diversity_of(_with_shared_terms(ballots, leads)))
