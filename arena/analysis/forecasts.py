"""Predictions are made once and kept. Here they are made, and later set beside the standings of the day."""

import math
import statistics
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from arena.analysis.evaluator import Evaluator, predict, train
from arena.analysis.evaluator.prediction import merged, predicted_row
from arena.analysis.standings import board_of
from arena.analysis.verdict import call_of
from arena.errors import InvalidInput
from arena.model.evaluator import Card, Corpus
from arena.model.forecasts import Outcome, Prediction, Ratings, Recorded
from arena.model.standings import Standing, Standings
from arena.model.verdict import Verdict


class Forecast(NamedTuple):
    trained: tuple[bytes, Card] | None  # A new evaluator, if one was needed.
    scores: list[float]
    anchors: dict[str, Ratings]
    predictions: list[Prediction]
    warnings: list[str]


def forecast(corpus: Corpus, stored: bytes | None, on_progress: Callable[[float], None]) -> Forecast:
    """Predict with the stored evaluator. Without a usable one, train one first."""
    kept = usable(corpus, stored)
    evaluator = kept or train(corpus, lambda done: on_progress(0.9 * done))
    controlled, raw = (predict(evaluator, corpus, style=style) for style in (True, False))
    raw_rows = {row.variant: row for row in raw.standings}
    anchors = {row.variant: _ratings(row) for row in controlled.standings if row.source == "human"}
    predictions = [
        Prediction(
            variant=row.variant,
            ratings=_ratings(row),
            margins=Ratings(_margin(row), _margin(raw_rows[row.variant])),
            anchors=anchors,
        )
        for row in controlled.standings
        if row.source == "predicted"
    ]
    about_the_votes = board_of(corpus.snapshot).standings.warnings
    return Forecast(
        trained=None if kept else (evaluator.to_bytes(), evaluator.card),
        scores=[each.score for each in controlled.scores],
        anchors=anchors,
        predictions=predictions,
        warnings=[warning for warning in controlled.warnings if warning not in about_the_votes],
    )


def usable(corpus: Corpus, stored: bytes | None) -> Evaluator | None:
    """The stored evaluator, if this release can read it and it suits the corpus. Otherwise `forecast` will train."""
    with suppress(InvalidInput):
        if stored and (evaluator := Evaluator.from_bytes(stored)).suits(corpus):
            return evaluator
    return None


def with_predictions(board: Standings, predictions: Iterable[Prediction], warnings: list[str]) -> Standings:
    """Adds a row for each predicted variant that still has no votes."""
    rows = [row for each in predictions if each.variant in board.unrated and (row := _as_of_today(each, board))]
    if not rows:
        return board
    return replace(
        board,
        standings=merged(board.standings, rows),
        unrated=[name for name in board.unrated if name not in {row.variant for row in rows}],
        warnings=board.warnings + warnings,
    )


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


def combined_verdict(verdict: Verdict, human: Standings, combined: Standings) -> Verdict:
    """People's verdict, moved as the combined ratings are. It keeps its width, and so holds at every look."""
    if verdict.difference is None or verdict.low is None or verdict.high is None:
        return verdict

    def lead(board: Standings) -> float:
        ratings = {row.variant: row.rating for row in board.standings}
        return ratings[verdict.candidate] - ratings[verdict.baseline]

    shift = lead(combined) - lead(human)
    difference, low, high = (round(value + shift, 1) for value in (verdict.difference, verdict.low, verdict.high))
    too_few_prompts = verdict.verdict != call_of(verdict.low, verdict.high, verdict.margin)
    call = "undecided" if too_few_prompts else call_of(low, high, verdict.margin)
    moved = replace(verdict, verdict=call, difference=difference, low=low, high=high, source="combined")
    return moved if call == "undecided" else replace(moved, more_votes=None, needs_more_prompts=False)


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
        margin = math.hypot(margin, min(_margin(row) for row in board.standings if row.variant != board.baseline))
    return predicted_row(prediction.variant, rating, carried(style=False), margin)


def _ratings(row: Standing) -> Ratings:
    return Ratings(row.rating, row.raw_rating)


def _margin(row: Standing) -> float:
    return (row.high - row.low) / 2
