"""People's standings, with a predicted row for each variant that has outputs and no votes."""

from typing import NamedTuple

from msgspec.structs import asdict, replace

from arena.base.arrays import Floats
from arena.evaluator.cautions import cautions
from arena.evaluator.measures import outputs_of
from arena.evaluator.model import Evaluator
from arena.evaluator.newcomers import rate
from arena.evaluator.peers import contrasts
from arena.evaluator.ratings import Scale
from arena.evaluator.structs import Card, Corpus, Predictions, Score
from arena.ratings.bradley_terry import CENTRE, POINTS_PER_LOG_ODDS
from arena.ratings.leaderboard import board_of, ranked
from arena.ratings.structs import Standing, Standings

_BLIND_MARGIN = 400.0  # Where no variant could be hidden, nothing is known about the errors.
_NARROWEST_MARGIN = 20.0


class Newcomers(NamedTuple):
    rows: list[Standing]
    scores: Floats  # For each output.
    cautions: list[str]


def predict(evaluator: Evaluator, corpus: Corpus, *, style: bool = True) -> Predictions:
    human = board_of(corpus.snapshot, style=style).standings
    newcomers = newcomers_beside(human, evaluator, corpus)
    standings = with_rows(human, newcomers.rows, newcomers.cautions, evaluator.card)
    return Predictions(**asdict(standings), scores=_scores(corpus, newcomers.scores), card=evaluator.card)


def newcomers_beside(human: Standings, evaluator: Evaluator, corpus: Corpus) -> Newcomers:
    """`human` is the corpus's own board, with no baseline pinned."""
    snapshot, card = corpus.snapshot, evaluator.card
    scorer, measures = evaluator.meet(corpus)
    found = contrasts(measures, scorer.peer_set)
    scores = scorer.scores(measures, outputs_of(corpus).variant, found)
    scales = Scale.of(snapshot, style=False), Scale.of(snapshot, style=True)
    margin, rows = margin_of(card, style=human.style_control), []
    for variant, strength in rate(corpus, measures, scorer, scores, evaluator.known_phrases, scales).items():
        raw, controlled = (CENTRE + POINTS_PER_LOG_ODDS * each for each in strength)
        rows.append(predicted_row(snapshot.variants[variant], controlled if human.style_control else raw, raw, margin))
    return Newcomers(rows, scores.round(4), cautions(corpus, card, scorer, found, human, {row.variant for row in rows}))


def margin_of(card: Card, *, style: bool) -> float:
    errors = card.errors(style=style)
    return max(errors.margin, _NARROWEST_MARGIN) if errors else _BLIND_MARGIN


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

    trusted = card is not None and card.is_trusted_for(style=board.style_control)
    predicted = [replace(row, trusted=trusted) for row in predicted]
    if trusted:
        rows = [making_room(row, predicted) for row in board.standings]
        rows = ranked(rows + [making_room(row, board.standings + predicted) for row in predicted])
    else:
        rows = sorted([*board.standings, *map(beside, predicted)], key=lambda row: (-row.rating, row.variant))
    unrated = [name for name in board.unrated if all(row.variant != name for row in predicted)]
    return replace(board, standings=rows, unrated=unrated, warnings=board.warnings + warnings)


def _scores(corpus: Corpus, scores: Floats) -> list[Score]:
    outputs, names = outputs_of(corpus), corpus.snapshot.variants
    columns = (outputs.prompt, outputs.variant, outputs.sample, scores)
    return [
        Score(corpus.prompt_ids.get(prompt, str(prompt)), names[variant], sample, score)
        for prompt, variant, sample, score in zip(*(column.tolist() for column in columns), strict=True)
    ]
