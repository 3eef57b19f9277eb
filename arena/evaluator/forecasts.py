"""Predictions are made once and kept. Here they are made, and later set beside the standings of the day."""

import math
import statistics
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from arena.errors import InvalidInput
from arena.evaluator.combining import Interval, combined
from arena.evaluator.model import Evaluator
from arena.evaluator.prediction import Newcomers, newcomers_of, predicted_row, with_rows
from arena.evaluator.structs import Card, Corpus, OnRecord, Outcome, Prediction, Ratings, Recorded
from arena.evaluator.training import train
from arena.ratings.leaderboard import board_of, ranked
from arena.ratings.structs import Standing, Standings


class Forecast(NamedTuple):
    trained: tuple[bytes, Card] | None  # A new evaluator, if one was needed.
    newcomers: Newcomers


def forecast(
    corpus: Corpus, kept: Evaluator | None, earlier: list[Recorded], on_progress: Callable[[float], None]
) -> Forecast:
    """Predict with the evaluator that was `kept`. Without one, train one first."""
    if kept:
        return Forecast(None, newcomers_of(kept, corpus))
    outcomes = track_record(board_of(corpus.dataset, style=False).standings, earlier)
    errors = [each.standard_error for each in outcomes if not each.is_too_early]
    evaluator = train(corpus, lambda done: on_progress(0.8 * done), errors)
    return Forecast((evaluator.to_bytes(), evaluator.card), newcomers_of(evaluator, corpus))


def usable(corpus: Corpus, stored: bytes | None) -> Evaluator | None:
    """The stored evaluator, if this release can read it and it suits the corpus."""
    with suppress(InvalidInput):
        if stored and (evaluator := Evaluator.from_bytes(stored)).suits(corpus):
            return evaluator
    return None


def with_predictions(board: Standings, record: OnRecord, *, every_checkpoint: bool = False) -> Standings:
    """Adds a row for each predicted variant that still has no votes. Earlier checkpoints are left to their series."""
    unvoted = [each for each in record.predictions if each.variant in board.unrated]
    gone = {each.variant for each in unvoted if each.superseded and not every_checkpoint}
    board = replace(board, unrated=[name for name in board.unrated if name not in gone])
    shown = [each for each in unvoted if each.in_use and each.variant not in gone]
    rows = [row for each in shown if (row := _as_of_today(each, board))]
    warnings = [*record.warnings, *(warning for each in shown for warning in each.warnings)]
    return with_rows(board, rows, warnings, record.card) if rows else board


def with_combined(board: Standings, record: OnRecord) -> Standings:
    """A variant with few votes keeps the weight of the trusted prediction that came before them."""
    before = {each.variant: _as_of_today(each, board) for each in record.predictions if each.trusted}

    def row_of(row: Standing) -> Standing:
        if not (then := before.get(row.variant)) or row.variant == board.baseline:
            return row
        predicted, voted = (Interval(each.rating, each.low, each.high) for each in (then, row))
        both = combined(predicted, voted, row.votes, widened=False)
        if both is None:
            return row
        rating, low, high = (round(each, 1) for each in both)
        raw = round(row.raw_rating + rating - row.rating, 1)
        return replace(row, rating=rating, low=low, high=high, raw_rating=raw, source="combined")

    return replace(board, standings=ranked([row_of(row) for row in board.standings]))


def track_record(board: Standings, predictions: Iterable[Recorded]) -> list[Outcome]:
    voted = {row.variant: row for row in board.standings}
    return [
        Outcome(
            variant=each.variant,
            version=each.version,
            trusted=each.trusted,
            made_at=each.made_at,
            predicted_then=round(each.ratings.pick(board.style_control), 1),
            predicted=then.rating,
            predicted_low=then.low,
            predicted_high=then.high,
            rating=now.rating,
            low=now.low,
            high=now.high,
            votes=now.votes,
            held=abs(then.rating - now.rating) <= math.hypot(then.margin, now.margin),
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
