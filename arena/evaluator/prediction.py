"""People's standings, with a predicted row for each variant that has outputs and no votes."""

from typing import NamedTuple

from msgspec.structs import asdict, replace

from arena.base.arrays import Floats
from arena.evaluator import calibration, cautions
from arena.evaluator.model import Evaluator
from arena.evaluator.newcomers import Rated, rate, score
from arena.evaluator.peers import contrasts
from arena.evaluator.ratings import Scale
from arena.evaluator.structs import Card, Corpus, Prediction, Predictions, Ratings, Score, Scored, outputs_of
from arena.ratings.bradley_terry import CENTRE, POINTS_PER_LOG_ODDS
from arena.ratings.held_out import counts
from arena.ratings.leaderboard import board_of, ranked
from arena.ratings.structs import Standing, Standings


class Newcomers(NamedTuple):
    """What an evaluator says of a corpus's variants that have no votes."""

    predictions: list[Prediction]
    scored: Scored
    anchors: dict[str, Ratings]
    warnings: list[str]  # Those that belong to no prediction.


def predict(evaluator: Evaluator, corpus: Corpus, *, style: bool = True) -> Predictions:
    human, found = board_of(corpus.dataset, style=style).standings, newcomers_of(evaluator, corpus)
    controlled = human.style_control
    rows = [
        predicted_row(each.variant, each.ratings.pick(controlled), each.ratings.raw, each.margins.pick(controlled))
        for each in found.predictions
    ]
    warnings = found.warnings + [warning for each in found.predictions for warning in each.warnings]
    standings = with_rows(human, rows, warnings, evaluator.card)
    return Predictions(**asdict(standings), scores=_scores(corpus, found.scored.raw.round(4)), card=evaluator.card)


def newcomers_of(evaluator: Evaluator, corpus: Corpus) -> Newcomers:
    dataset, card = corpus.dataset, evaluator.card
    human = board_of(dataset).standings
    scorer, measures = evaluator.meet(corpus)
    found = contrasts(measures, scorer.peer_set)
    scales = Scale.of(dataset, style=False), Scale.of(dataset, style=True)
    scored = score(corpus, measures, scorer, found, scales, evaluator.known_phrases)
    rated = {dataset.variants[variant]: each for variant, each in rate(corpus, scored, scales).items()}
    anchors = {row.variant: Ratings(row.rating, row.raw_rating) for row in human.standings}
    own_warnings = cautions.of_variants(corpus, card, scorer, found, human, set(rated))

    def prediction(name: str, each: Rated) -> Prediction:
        raw, controlled = (CENTRE + POINTS_PER_LOG_ODDS * strength for strength in each.strength)
        margin = calibration.half_width(card.error_scale, each.deviation)
        ratings, margins = Ratings(controlled, raw), Ratings(margin, margin)
        return Prediction(variant=name, ratings=ratings, margins=margins, anchors=anchors, warnings=own_warnings[name])

    warnings = cautions.of_card(card)
    if rated and not counts(dataset, outputs_of(corpus).prompt).all():
        warnings.append("Predictions leave out the outputs on open and leaked prompts.")
    warnings += [warning for name, own in own_warnings.items() if name not in rated for warning in own]
    return Newcomers([prediction(*each) for each in rated.items()], scored, anchors, warnings)


def predicted_row(name: str, rating: float, raw: float, margin: float) -> Standing:
    """Its ranks are set by `with_rows`."""
    return Standing(
        variant=name,
        rank=1,
        rank_best=1,
        rank_worst=1,
        rating=round(rating, 1),
        low=round(rating - margin, 1),
        high=round(rating + margin, 1),
        raw_rating=round(raw, 1),
        votes=0,
        source="predicted",
    )


def with_rows(board: Standings, predicted: list[Standing], warnings: list[str], card: Card | None) -> Standings:
    """Rows from votes keep their ratings and intervals. Their ranks make room, for trusted predictions only.

    A predicted row is surely above or below another only where their intervals do not overlap.
    """

    def making_room(row: Standing, others: list[Standing]) -> Standing:
        others = [other for other in others if other is not row]
        above, maybe_above = sum(each.low > row.high for each in others), sum(each.high >= row.low for each in others)
        return replace(row, rank_best=row.rank_best + above, rank_worst=row.rank_worst + maybe_above)

    def beside(row: Standing) -> Standing:
        return replace(
            making_room(row, board.standings), rank=1 + sum(each.rating >= row.rating for each in board.standings)
        )

    trusted = card is not None and card.trusted
    predicted = [replace(row, trusted=trusted) for row in predicted]
    if trusted:
        rows = [making_room(row, predicted) for row in board.standings]
        rows = ranked(rows + [making_room(row, board.standings + predicted) for row in predicted])
    else:
        rows = sorted([*board.standings, *map(beside, predicted)], key=lambda row: (-row.rating, row.variant))
    unrated = [name for name in board.unrated if all(row.variant != name for row in predicted)]
    return replace(board, standings=rows, unrated=unrated, warnings=board.warnings + warnings)


def _scores(corpus: Corpus, scores: Floats) -> list[Score]:
    outputs, names = outputs_of(corpus), corpus.dataset.variants
    columns = (outputs.prompt, outputs.variant, outputs.sample, scores)
    return [
        Score(corpus.prompt_ids.get(prompt, str(prompt)), names[variant], sample, score)
        for prompt, variant, sample, score in zip(*(column.tolist() for column in columns), strict=True)
    ]
