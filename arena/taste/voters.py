"""From a snapshot's votes to the hierarchical model of its voters."""

from arena.arenas.snapshot import Votes
from arena.base.arrays import Floats
from arena.ratings.comparisons import Comparisons
from arena.taste.ballots import Ballots
from arena.taste.hierarchy import Hierarchy


def hierarchy_of(votes: Votes, comparisons: Comparisons, team: Floats) -> Hierarchy:
    """Automatic ties and votes with no voter count for the team, and say nothing about anyone's taste."""
    design = comparisons.design
    ballots = Ballots(design, comparisons.score, design.log_odds(team), votes.voter, comparisons.cluster)
    return Hierarchy.of(ballots.where(votes.named), team)
