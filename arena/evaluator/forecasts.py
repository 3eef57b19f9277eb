"""Predictions are made once and kept. Here they are made, and later set beside the standings of the day."""

import math
import statistics
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from arena.errors import InvalidInput
from arena.evaluator.model import Evaluator
from arena.evaluator.prediction import margin_of, newcomers_beside, predicted_row, with_rows
from arena.evaluator.structs import Card, Corpus, Outcome, Prediction, Ratings, Recorded
from arena.evaluator.training import train
from arena.ratings.leaderboard import board_of
from arena.ratings.structs import Standing, Standings


class Forecast(NamedTuple):
    trained: tuple[bytes, Card] | None  # A new evaluator, if one was needed.
    scores: list[float]
    anchors: dict[str, Ratings]
    predictions: list[Prediction]
    warnings: list[str]


def forecast(corpus: Corpus, kept: Evaluator | None, on_progress: Callable[[float], None]) -> Forecast:
    """Predict with the evaluator that was `kept`. Without one, train one first."""
    evaluator = kept or train(corpus, lambda done: on_progress(0.9 * done))
    human = board_of(corpus.snapshot).standings
    newcomers = newcomers_beside(human, evaluator, corpus)
    anchors = {row.variant: _ratings(row) for row in human.standings}
    margins = Ratings(margin_of(evaluator.card, style=True), margin_of(evaluator.card, style=False))
    return Forecast(
        trained=None if kept else (evaluator.to_bytes(), evaluator.card),
        scores=newcomers.scores.tolist(),
        anchors=anchors,
        predictions=[
            Prediction(variant=row.variant, ratings=_ratings(row), margins=margins, anchors=anchors)
            for row in newcomers.rows
        ],
        warnings=newcomers.cautions,
    )


def usable(corpus: Corpus, stored: bytes | None) -> Evaluator | None:
    """The stored evaluator, if this release can read it and it suits the corpus."""
    with suppress(InvalidInput):
        if stored and (evaluator := Evaluator.from_bytes(stored)).suits(corpus):
            return evaluator
    return None


def with_predictions(
    board: Standings, predictions: Iterable[Prediction], warnings: list[str], card: Card | None = None
) -> Standings:
    """Adds a row for each predicted variant that still has no votes. `card` says whether to trust them."""
    rows = [row for each in predictions if each.variant in board.unrated and (row := _as_of_today(each, board))]
    return with_rows(board, rows, warnings, card) if rows else board


def track_record(board: Standings, predictions: Iterable[Recorded]) -> list[Outcome]:
    voted = {row.variant: row for row in board.standings}
    return [
        Outcome(
            variant=each.variant,
            version=each.version,
            trusted=each.trusted,
            made_at=each.made_at,
            predicted=then.rating,
            predicted_low=then.low,
            predicted_high=then.high,
            rating=now.rating,
            low=now.low,
            high=now.high,
            votes=now.votes,
            held=then.low <= now.rating <= then.high,
        )
        for each in predictions
        if (now := voted.get(each.variant)) and (then := _as_of_today(each, board))
    ]


def _as_of_today(prediction: Prediction, board: Standings) -> Standing | None:
    """Newcomers and baselines shift the scale. The variants that were rated both then and now show how far."""
    anchors = [row for row in board.standings if row.variant in prediction.anchors]
    if not anchors:
        return None

    def carried(style: bool) -> float:
        shifts = (_ratings(row).pick(style) - prediction.anchors[row.variant].pick(style) for row in anchors)
        return prediction.ratings.pick(style) + statistics.fmean(shifts)

    rating, margin = carried(board.style_control), prediction.margins.pick(board.style_control)
    if board.baseline:  # The margin was measured from the mean, and the baseline's own place is uncertain.
        margin = math.hypot(margin, min(row.margin for row in board.standings if row.variant != board.baseline))
    return predicted_row(prediction.variant, rating, carried(style=False), margin)


def _ratings(row: Standing) -> Ratings:
    return Ratings(row.rating, row.raw_rating)
