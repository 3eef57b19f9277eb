"""The evaluator: a model distilled from an arena's votes, which rates variants that have none."""

from arena.analysis.evaluator.combination import combined
from arena.analysis.evaluator.evaluator import Evaluator, score
from arena.analysis.evaluator.prediction import predict, predicted_verdict
from arena.analysis.evaluator.training import FEWEST_VOTES, train, votes_needed

__all__ = ["FEWEST_VOTES", "Evaluator", "combined", "predict", "predicted_verdict", "score", "train", "votes_needed"]
