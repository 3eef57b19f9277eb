"""People's standings, with a predicted row for each variant that has outputs and no votes."""

import math

import numpy as np
from msgspec.structs import asdict, replace

from arena.analysis.evaluator.cautions import cautions
from arena.analysis.evaluator.combination import ranked
from arena.analysis.evaluator.evaluator import Evaluator
from arena.analysis.evaluator.measures import outputs_of
from arena.analysis.evaluator.newcomers import Strength, rate
from arena.analysis.evaluator.panel import contrasts
from arena.analysis.evaluator.ratings import Scale
from arena.analysis.standings import board_of
from arena.analysis.verdict import call_of, check_comparison
from arena.model.arrays import Floats
from arena.model.evaluator import Card, Corpus, Predictions, Score
from arena.model.standings import Standing, Standings
from arena.model.verdict import Verdict
from arena.stats.scale import CENTRE, POINTS_PER_LOG_ODDS

_BLIND_MARGIN = 400.0  # Where no variant could be hidden, nothing is known about the errors.
_NARROWEST_MARGIN = 20.0


def predict(evaluator: Evaluator, corpus: Corpus, *, style: bool = True, baseline: str | None = None) -> Predictions:
    """Rows from votes keep their ratings and intervals. Only their ranks make room."""
    snapshot, card = corpus.snapshot, evaluator.card
    human = board_of(snapshot, style=style, baseline=baseline).standings
    if not corpus.answers:
        return Predictions(**asdict(human), scores=[], card=card)
    scorer, measures = evaluator.meet(corpus)
    found = contrasts(measures, scorer.panel)
    scores = scorer.scores(measures, outputs_of(corpus).variant, found)

    rows: list[Standing] = []
    if snapshot.votes:
        scales = Scale.of(snapshot, style=False), Scale.of(snapshot, style=True)
        strengths = rate(corpus, measures, scorer, scores, evaluator.familiar, scales)
        pinned = snapshot.variants.index(human.baseline) if human.baseline else None
        zero = Strength(*(0.0 if pinned is None else float(scale.strengths[pinned]) for scale in scales))
        margin = _margin(card, human)
        rows = [_row(snapshot.variants[each], strength, zero, margin, human) for each, strength in strengths.items()]
    predicted = {row.variant for row in rows}
    standings = replace(
        human,
        standings=merged(human.standings, rows),
        unrated=[name for name in human.unrated if name not in predicted],
        warnings=human.warnings + cautions(corpus, card, scorer, found, human, predicted),
    )
    return Predictions(**asdict(standings), scores=_scores(corpus, scores), card=card)


def predicted_verdict(predictions: Predictions, candidate: str, baseline: str, margin: float = 0.0) -> Verdict:
    """The two rows' errors are taken as independent. It decides only with the kind of rating that it is trusted for."""
    rows = {row.variant: row for row in predictions.standings}
    check_comparison([*rows, *predictions.unrated], candidate, baseline, margin)
    verdict = Verdict(
        verdict="undecided",
        candidate=candidate,
        baseline=baseline,
        criterion=predictions.criterion,
        style_control=predictions.style_control,
        source="predicted",
        margin=float(margin),
        difference=None,
        low=None,
        high=None,
        votes=rows[candidate].votes if candidate in rows else 0,
        more_votes=None,
        needs_more_prompts=False,
        warnings=predictions.warnings,
    )
    if candidate not in rows or baseline not in rows:
        return verdict
    lead = rows[candidate].rating - rows[baseline].rating
    reach = math.hypot(*((rows[name].high - rows[name].low) / 2 for name in (candidate, baseline)))
    low, high = round(lead - reach, 1), round(lead + reach, 1)
    errors = predictions.card.style_controlled if predictions.style_control else predictions.card.raw
    call = call_of(low, high, margin) if predictions.card.trusted and errors and errors.beats_chance else "undecided"
    return replace(verdict, verdict=call, difference=round(lead, 1), low=low, high=high)


def _margin(card: Card, human: Standings) -> float:
    errors = card.style_controlled if human.style_control else card.raw
    margin = max(errors.margin, _NARROWEST_MARGIN) if errors else _BLIND_MARGIN
    if human.baseline is None:
        return margin
    # The card's errors are measured from the mean, and the votes leave the baseline's own place uncertain.
    others = [(row.high - row.low) / 2 for row in human.standings if row.variant != human.baseline]
    return math.hypot(margin, min(others))


def _row(name: str, strength: Strength, zero: Strength, margin: float, human: Standings) -> Standing:
    raw, controlled = (CENTRE + POINTS_PER_LOG_ODDS * np.subtract(strength, zero)).tolist()
    return predicted_row(name, controlled if human.style_control else raw, raw, margin)


def predicted_row(name: str, rating: float, raw: float, margin: float) -> Standing:
    """Its ranks are set by `merged`."""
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


def merged(human: list[Standing], predicted: list[Standing]) -> list[Standing]:
    """A predicted row is surely above or below another only where their intervals do not overlap."""

    def making_room(row: Standing, others: list[Standing]) -> Standing:
        others = [other for other in others if other is not row]
        above, maybe_above = sum(each.low > row.high for each in others), sum(each.high >= row.low for each in others)
        return replace(row, rank_best=row.rank_best + above, rank_worst=row.rank_worst + maybe_above)

    return ranked(
        [making_room(row, predicted) for row in human] + [making_room(r, human + predicted) for r in predicted]
    )


def _scores(corpus: Corpus, scores: Floats) -> list[Score]:
    outputs, names = outputs_of(corpus), corpus.snapshot.variants
    columns = (outputs.prompt, outputs.variant, outputs.sample, scores.round(4))
    return [
        Score(corpus.prompt_ids.get(prompt, str(prompt)), names[variant], sample, score)
        for prompt, variant, sample, score in zip(*(column.tolist() for column in columns), strict=True)
    ]
