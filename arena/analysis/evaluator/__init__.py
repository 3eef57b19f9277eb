"""The evaluator: a model distilled from an arena's votes, which rates variants that have none."""

from arena.analysis.evaluator.combination import combined
from arena.analysis.evaluator.evaluator import Evaluator
from arena.analysis.evaluator.judged import combined_with_judges
from arena.analysis.evaluator.opinions import opinion_of
from arena.analysis.evaluator.prediction import predict, predicted_verdict
from arena.analysis.evaluator.probes import probed_images, with_probes
from arena.analysis.evaluator.training import FEWEST_VOTES, train, usable_votes, votes_needed

__all__ = [
    "FEWEST_VOTES",
    "Evaluator",
    "combined",
    "combined_with_judges",
    "opinion_of",
    "predict",
    "predicted_verdict",
    "probed_images",
    "train",
    "usable_votes",
    "votes_needed",
    "with_probes",
]
