"""Rate variants that the evaluator has seen no vote on. Predictions and the card both go through here."""

from typing import NamedTuple

import numpy as np

from arena.analysis.evaluator.ratings import Field, Scale
from arena.analysis.evaluator.scorer import Scorer
from arena.analysis.evaluator.texts import Texts, outputs_of, rewritten
from arena.content.filler import stock_phrases, undressed
from arena.content.signals import plain
from arena.content.style import length
from arena.model.arrays import Floats, Ints
from arena.model.evaluator import Corpus
from arena.stats.kernels import rows_by_label


class Strength(NamedTuple):
    raw: float
    controlled: float


def stock_by_variant(corpus: Corpus, variants: Ints) -> dict[int, Ints]:
    outputs = outputs_of(corpus)
    rows = rows_by_label(outputs.variant)
    return {
        variant: stock_phrases([plain(corpus.answers[row]) for row in rows[variant]], outputs.prompt[rows[variant]])
        for variant in variants.tolist()
    }


def rate(
    corpus: Corpus,
    texts: Texts,
    scorer: Scorer,
    scores: Floats,
    familiar: Ints,
    scales: tuple[Scale, Scale],
) -> dict[int, Strength]:
    """For each variant that the raw and the controlled scale lack, if it shares a prompt with one that they have.

    Style control rates the answers with their dress taken off. Subtracting style terms would not be enough,
    because filler also moves the signals and the likenesses.
    """
    outputs = outputs_of(corpus)
    raw_field, controlled_field = (Field(outputs, scores, scale) for scale in scales)
    rows = np.flatnonzero(np.isnan(scales[0].strengths[outputs.variant]))
    if not len(rows):
        return {}
    bare = _undressed(corpus, texts, rows, familiar)
    bare_scores = scorer.scores(bare, outputs.variant[rows])
    strengths = {}
    for variant, own in rows_by_label(outputs.variant[rows]).items():
        raw = raw_field.strength(rows[own], scores[rows[own]], outputs.style[rows[own]])
        controlled = controlled_field.strength(rows[own], bare_scores[own], bare.style[own])
        if raw is not None and controlled is not None:
            strengths[variant] = Strength(raw, controlled)
    return strengths


def _undressed(corpus: Corpus, texts: Texts, rows: Ints, familiar: Ints) -> Texts:
    outputs = outputs_of(corpus)
    bare: dict[int, str] = {}
    for own in rows_by_label(outputs.variant[rows]).values():
        answers = [corpus.answers[row] for row in rows[own]]
        bare.update(zip(rows[own].tolist(), undressed(answers, outputs.prompt[rows[own]], familiar), strict=True))
    answers = [bare[row] for row in rows.tolist()]
    style = np.zeros_like(outputs.style[rows])
    style[:, 0] = [length(answer) for answer in answers]
    return rewritten(corpus, texts, rows, answers, style)
