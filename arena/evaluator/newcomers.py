"""Rate variants that the evaluator has seen no vote on. Predictions and the card both go through here."""

from typing import NamedTuple

import numpy as np

from arena.base.arrays import Floats, Ints, rows_by_label
from arena.evaluator.measures import Measures, outputs_of, rewritten
from arena.evaluator.ratings import Opponents, Scale
from arena.evaluator.scorer import Scorer
from arena.evaluator.structs import Corpus
from arena.media.medium import StyleStripper
from arena.ratings.held_out import counts


class Strength(NamedTuple):
    raw: float
    controlled: float


def stock_by_variant(corpus: Corpus, variants: Ints) -> dict[int, Ints]:
    outputs = outputs_of(corpus)
    rows, stripper = rows_by_label(outputs.variant), outputs.medium.style_stripper
    return {
        variant: stripper.stock_phrases([corpus.answers[row] for row in rows[variant]], outputs.prompt[rows[variant]])
        if stripper
        else np.arange(0)
        for variant in variants.tolist()
    }


def rate(
    corpus: Corpus,
    measures: Measures,
    scorer: Scorer,
    scores: Floats,
    known_phrases: Ints,
    scales: tuple[Scale, Scale],
) -> dict[int, Strength]:
    """For each variant that the raw and the controlled scale lack, if it shares a prompt with one that they have.

    Style control rates answers with their style stripped off. Subtracting style terms would not be enough, because
    filler also moves the signals and the likenesses. Sentences that stray from the topic may be filler or a fault,
    so the variant is rated with and without them, and gets the lower rating. Where a medium's style cannot be
    stripped, its terms are subtracted, as they are from people's votes.
    """
    outputs = outputs_of(corpus)
    raw_field, controlled_field = (Opponents(outputs, scores, scale) for scale in scales)
    counted = counts(corpus.snapshot, outputs.prompt)
    rows = np.flatnonzero(np.isnan(scales[0].strengths[outputs.variant]) & counted)
    if not len(rows):
        return {}
    # A score draws on its variant's other outputs, so those that do not count are kept out of it too.
    raw = scores[rows] if counted.all() else scorer.scores(measures.where(rows), outputs.variant[rows])
    versions = _versions(corpus, rows, measures.where(rows), known_phrases)
    scored = [(scorer.scores(version, outputs.variant[rows]), version.style) for version in versions]
    strengths = {}
    for variant, own in rows_by_label(outputs.variant[rows]).items():
        if raw_field.meets(rows[own]):
            strengths[variant] = Strength(
                raw_field.strength(rows[own], raw[own], outputs.style[rows[own]]),
                min(controlled_field.strength(rows[own], bare[own], style[own]) for bare, style in scored),
            )
    return strengths


def _versions(corpus: Corpus, rows: Ints, measures: Measures, known_phrases: Ints) -> list[Measures]:
    if (stripper := measures.medium.style_stripper) is None:
        return [measures]
    stripped = _stripped(corpus, rows, known_phrases, stripper)
    versions = [measures]
    for answers in (stripped, _on_topic(corpus, rows, stripped, stripper)):
        style = np.array([stripper.style_left(answer) for answer in answers], measures.style.dtype)
        versions.append(rewritten(corpus, rows, versions[-1], answers, style))
    return versions[1:]


def _stripped(corpus: Corpus, rows: Ints, known_phrases: Ints, stripper: StyleStripper) -> list[str]:
    outputs = outputs_of(corpus)
    bare: dict[int, str] = {}
    for own in rows_by_label(outputs.variant[rows]).values():
        answers = [corpus.answers[row] for row in rows[own]]
        bare.update(
            zip(rows[own].tolist(), stripper.strip(answers, outputs.prompt[rows[own]], known_phrases), strict=True)
        )
    return [bare[row] for row in rows.tolist()]


def _on_topic(corpus: Corpus, rows: Ints, answers: list[str], stripper: StyleStripper) -> list[str]:
    prompt, variant = outputs_of(corpus).prompt, outputs_of(corpus).variant
    voted = np.setdiff1d(np.arange(len(prompt)), rows)
    peers, trimmed = rows_by_label(prompt[voted]), list(answers)
    for number, own in rows_by_label(prompt[rows]).items():
        if number in peers:
            theirs = voted[peers[number]]
            # One text for each variant, as its samples agree with each other more than a newcomer can.
            samples = (theirs[places] for places in rows_by_label(variant[theirs]).values())
            others = [" ".join(corpus.answers[row] for row in each) for each in samples]
            kept = stripper.on_topic([answers[place] for place in own], corpus.prompt_texts.get(number, ""), others)
            for place, answer in zip(own, kept, strict=True):
                trimmed[place] = answer
    return trimmed
