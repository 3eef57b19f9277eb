"""Score and rate variants that the evaluator has seen no vote on. Predictions and the card both go through here."""

from collections import Counter
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from arena.arenas.dataset import Outputs
from arena.base.arrays import Bools, Floats, Ints, rows_by_label
from arena.evaluator import calibration
from arena.evaluator.measures import Measures, rewritten
from arena.evaluator.peers import Contrasts, by_prompt, contrasts
from arena.evaluator.ratings import Opponents, Scale
from arena.evaluator.scorer import Scorer
from arena.evaluator.structs import Corpus, Scored, outputs_of
from arena.media.medium import Answered, Medium, StyleStripper
from arena.ratings.held_out import counts

DAMAGE = 1.0  # A broken output scores this far below every voted one, whatever the team thinks of length.
_CERTAIN_BREAKAGES = ("blank", "cut_off", "looping")
_MIN_SHARE_OF_UNCERTAIN = 0.1


class Strength(NamedTuple):
    raw: float
    controlled: float


class Rated(NamedTuple):
    """A variant with no votes, against the mean of those that have some, in log-odds."""

    strength: Strength
    deviation: float  # Before the card's `error_scale`.


def stock_phrases(corpus: Corpus) -> Ints:
    """Hashes of the phrases that any variant uses on many prompts."""
    outputs, found = outputs_of(corpus), [np.arange(0)]
    if stripper := outputs.medium.style_stripper:
        for rows in rows_by_label(outputs.variant).values():
            found.append(stripper.stock_phrases([corpus.answers[row] for row in rows], outputs.prompt[rows]))
    return np.unique(np.concatenate(found))


def score(
    corpus: Corpus,
    measures: Measures,
    scorer: Scorer,
    found: Contrasts,
    scales: tuple[Scale, Scale],
    known_phrases: Ints | None,
) -> Scored:
    """`scales` are people's raw and controlled fits.

    Cross-validation gives no `known_phrases`: its variants are real ones, so it skips the search for filler and damage.
    """
    outputs = outputs_of(corpus)
    is_new, counted = np.isnan(scales[0].strengths[outputs.variant]), counts(corpus.dataset, outputs.prompt)
    # A score draws on its variant's other outputs, so a new variant's that do not count are kept apart.
    label = np.where(is_new & ~counted, -1 - outputs.variant, outputs.variant)
    columns = scorer.columns(found, label)
    raw = scorer.scores_from(measures, columns)
    controlled = _controlled(outputs, measures, scorer, found, label, scales[1], raw)
    errors, names = columns @ scorer.weight_errors, corpus.dataset.variants
    if known_phrases is not None and len(rows := np.flatnonzero(is_new)):
        if stripper := outputs.medium.style_stripper:
            arguments = measures, scorer, label, scales[1], known_phrases, stripper
            controlled[rows] = _without_filler(corpus, rows, *arguments)
        broken = _broken(corpus, scales[0].strengths, rows)
        # The penalty is a rule and not a prediction. Voters may mind the damage less, so the interval widens.
        errors[broken] += DAMAGE * np.random.default_rng(1).standard_normal(errors.shape[1])
        for scores in (raw, controlled):
            scores[broken] = np.minimum(scores[broken], _lowest_by_prompt(outputs, scores, ~is_new)[broken]) - DAMAGE
    draws = {
        names[variant]: errors[rows].mean(axis=0).round(3).tolist()
        for variant, rows in rows_by_label(label).items()
        if variant >= 0
    }
    return Scored(raw=raw, controlled=controlled, draws=draws)


def rate(corpus: Corpus, scored: Scored, scales: tuple[Scale, Scale]) -> dict[int, Rated]:
    """Each variant that the scales lack, if it shares a prompt with one that they have."""
    outputs, names, is_voted = outputs_of(corpus), corpus.dataset.variants, np.isfinite(scales[0].strengths)
    opponents = Opponents(outputs, scored.raw, scales[0]), Opponents(outputs, scored.controlled, scales[1])
    rows = np.flatnonzero(~is_voted[outputs.variant] & counts(corpus.dataset, outputs.prompt))
    voted_draws = [scored.draws[name] for name in compress(names, is_voted) if name in scored.draws]
    stretch = calibration.stretch(len(voted_draws))
    return {
        variant: Rated(
            Strength(*(stretch * each.strength(rows[own]) for each in opponents)),
            calibration.deviation(scored.draws[names[variant]] - np.mean(voted_draws, axis=0)),
        )
        for variant, own in rows_by_label(outputs.variant[rows]).items()
        if opponents[0].meets(rows[own])
    }


def best_on_prompts(corpus: Corpus, strengths: Floats, rows: Ints) -> Ints:
    """For each of these outputs, the strongest voted variant's on its prompt. Where there is none, itself."""
    prompt, strength = outputs_of(corpus).prompt, strengths[outputs_of(corpus).variant]
    voted = np.argsort(strength, kind="stable")[: np.isfinite(strength).sum()]
    best = dict(zip(prompt[voted].tolist(), voted.tolist(), strict=True))
    return np.array([best.get(int(prompt[row]), row) for row in rows], np.int64)


def are_broken(outputs: list[Answered], controls: list[Answered], medium: Medium) -> Bools:
    """Of one variant's outputs. A rare sign of the less certain kinds is left to the features: it may well be right."""
    kinds = medium.breakages(outputs, controls)
    common = {kind for kind, times in Counter(kinds).items() if kind and times >= _MIN_SHARE_OF_UNCERTAIN * len(kinds)}
    return np.array([kind in _CERTAIN_BREAKAGES or kind in common - {"off_topic"} for kind in kinds], bool)


def _broken(corpus: Corpus, strengths: Floats, rows: Ints) -> Ints:
    outputs, found = outputs_of(corpus), [np.arange(0)]
    for own in (rows[places] for places in rows_by_label(outputs.variant[rows]).values()):
        controls = best_on_prompts(corpus, strengths, own)
        found.append(own[are_broken(corpus.answered(own), corpus.answered(controls), outputs.medium)])
    return np.concatenate(found)


def _lowest_by_prompt(outputs: Outputs, scores: Floats, among: Bools) -> Floats:
    """For each output, the lowest of these scores on its prompt."""
    prompt = np.unique(outputs.prompt, return_inverse=True)[1]
    lowest = np.full(prompt.max() + 1, np.inf)
    np.minimum.at(lowest, prompt[among], scores[among])
    return lowest[prompt]


def _controlled(
    outputs: Outputs,
    measures: Measures,
    scorer: Scorer,
    found: Contrasts,
    label: Ints,
    scale: Scale,
    raw: Floats | None,
) -> Floats:
    """Style that can be stripped is hidden from the model. The rest is subtracted, as it is from people's votes."""
    medium = outputs.medium
    removed = medium.style_stripper.removes if medium.style_stripper else ()
    if removed or raw is None:
        is_kept = [feature.name.removeprefix("style_") not in removed for feature in found.named]
        raw = scorer.scores_from(measures, scorer.columns(replace(found, features=found.features * is_kept), label))
    effects = scale.effects * [term not in removed for term in medium.style_terms]
    usual = measures.style.copy()
    for rows, peers in by_prompt(measures, scorer.peer_set.measures):
        usual[rows] = scorer.peer_set.measures.style[peers].mean(axis=1, keepdims=True)
    return raw - medium.style_differences(measures.style, usual) @ effects


def _without_filler(
    corpus: Corpus,
    rows: Ints,
    measures: Measures,
    scorer: Scorer,
    label: Ints,
    scale: Scale,
    known_phrases: Ints,
    stripper: StyleStripper,
) -> Floats:
    """Subtracting the effect of length is not enough, because filler also moves the signals and the likenesses.

    Sentences that stray from the topic may be filler or a fault, so a variant gets the lower of its scores with and
    without them.
    """
    outputs, version, versions = outputs_of(corpus), measures.where(rows), []
    stripped = _stripped(corpus, rows, known_phrases, stripper)
    for answers in (stripped, _on_topic(corpus, rows, stripped, stripper)):
        style = np.array([outputs.medium.measure(answer).style for answer in answers], measures.style.dtype)
        version = rewritten(corpus, rows, version, answers, style)
        versions.append(
            _controlled(outputs, version, scorer, contrasts(version, scorer.peer_set), label[rows], scale, None)
        )
    whole, on_topic = versions
    for own in rows_by_label(label[rows]).values():
        if on_topic[own].mean() < whole[own].mean():
            whole[own] = on_topic[own]
    return whole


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
