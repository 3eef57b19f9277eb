"""Sum cross-validation up as a card: does it beat "newcomer is average", and how wide must an interval be?"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from arena.arenas.snapshot import Outputs
from arena.base.arrays import Floats, Ints
from arena.evaluator.cross_validation import Trial
from arena.evaluator.measures import outputs_of
from arena.evaluator.ratings import Scale
from arena.evaluator.scorer import TrainingVotes
from arena.evaluator.structs import (
    CalibrationBin,
    Card,
    Corpus,
    HiddenVariant,
    LearningPoint,
    Probe,
    RatingErrors,
    Reward,
)
from arena.ratings.agreement import couples_of
from arena.ratings.bradley_terry import CENTRE, POINTS_PER_LOG_ODDS
from arena.ratings.forecast_accuracy import error_margin, gain_p_value, order_p_value, rank_correlation

_MIN_REPEATS = 20  # Of two people voting on the same pair, before their agreement is worth stating.
MIN_SERIES = 4  # Three can fall into the right order by luck one time in six.
_LUCK = 0.05


def card_of(
    corpus: Corpus,
    training_votes: TrainingVotes,
    trials: list[Trial],
    series: Ints,
    human: tuple[Scale, Scale],
    rewards: list[Reward],
    probes: list[Probe],
) -> Card:
    outputs = outputs_of(corpus)
    simple = simple_rule(outputs)
    share = _joined([trial.exam.share for trial in trials])
    lead = _joined([trial.lead for trial in trials])
    calibration = _calibration(lead, share)
    trust = trust_of(corpus.snapshot.variants, trials, series, human, accuracy(lead, share))
    return Card(
        trusted=trust.trusted,
        reason=trust.reason,
        votes=len(training_votes),
        variants=len(np.union1d(outputs.variant[training_votes.a], outputs.variant[training_votes.b])),
        embeddings=corpus.embeddings is not None,
        hidden_votes=int((share != 0.5).sum()),
        accuracy=accuracy(lead, share),
        longer_wins_accuracy=accuracy(_joined([simple[each.exam.a] - simple[each.exam.b] for each in trials]), share),
        average_accuracy=accuracy(_joined([trial.average_lead for trial in trials]), share),
        human_agreement=_agreement(training_votes.where(training_votes.share != 0.5)),
        calibration_error=_calibration_error(calibration),
        calibration=calibration,
        raw=trust.raw,
        style_controlled=trust.controlled,
        learning_curve=_learning_curve(trials, share),
        rewards=rewards,
        medium=outputs.medium.name,
        judges=sorted(corpus.opinions),
        probes=probes,
    )


def simple_rule(outputs: Outputs) -> Floats:
    """The score that the medium's simple rule gives."""
    return outputs.style[:, outputs.medium.style_names.index(outputs.medium.simple_rule[1])]


def accuracy(lead: Floats, share: Floats) -> float | None:
    """On decided votes. Where neither side leads, the guess is half right."""
    right = (0.5 + np.sign(lead) * (share - 0.5))[share != 0.5]
    return round(float(right.mean()), 4) if len(right) else None


def _joined(parts: list[Floats]) -> Floats:
    return np.concatenate([np.zeros(0), *parts])


def _calibration(lead: Floats, share: Floats) -> list[CalibrationBin]:
    """A tie is half a win, as in the ratings."""
    chance, won = expit(np.abs(lead)), 0.5 + np.sign(lead) * (share - 0.5)
    tenth = np.minimum(np.floor(chance * 10), 9)
    return [
        CalibrationBin(round(float(chance[votes].mean()), 3), round(float(won[votes].mean()), 3), int(votes.sum()))
        for votes in (tenth == each for each in np.unique(tenth))
    ]


def _calibration_error(bins: list[CalibrationBin]) -> float | None:
    votes = sum(each.votes for each in bins)
    return round(sum(each.votes * abs(each.predicted - each.observed) for each in bins) / votes, 3) if votes else None


def _learning_curve(trials: list[Trial], share: Floats) -> list[LearningPoint]:
    points = []
    for stage in zip(*(trial.curve for trial in trials), strict=True):
        if (reached := accuracy(_joined([lead for _, lead in stage]), share)) is not None:
            points.append(LearningPoint(sum(votes for votes, _ in stage) // len(stage), reached))
    return points


def _agreement(decided: TrainingVotes) -> float | None:
    """How often two decided votes on the same two outputs agree, unless one voter cast both."""
    pair = np.unique(np.sort(np.column_stack([decided.a, decided.b])), axis=0, return_inverse=True)[1].ravel()
    winner = np.where(decided.share == 1, decided.a, decided.b)
    agreeing, repeats = (float(each.sum()) for each in couples_of(pair, winner, decided.voter))
    return round(agreeing / repeats, 4) if repeats >= _MIN_REPEATS else None


class Trust(NamedTuple):
    trusted: bool
    reason: str
    raw: RatingErrors | None
    controlled: RatingErrors | None


def trust_of(
    names: list[str], trials: list[Trial], series: Ints, human: tuple[Scale, Scale], accuracy: float | None
) -> Trust:
    hidden = [variant for trial in trials for variant in trial.predicted]
    tested = len(np.unique(series[hidden]))
    raw, controlled = (_errors(names, trials, series, human, kind) if tested > 1 else None for kind in range(2))
    if raw is None or tested < MIN_SERIES:
        reason = (
            f"Telling skill from luck takes at least {MIN_SERIES} variants with votes that can be hidden in turn, "
            f"counting a series as one. This evaluator had {tested or 'none'}."
        )
        return Trust(False, reason, raw, controlled)

    misses = (
        f"On {len(hidden)} hidden variants its ratings missed people's by {raw.mean_error:.0f} points on average, "
        f"where calling each newcomer average missed by {raw.average_error:.0f}."
    )
    if raw.mean_error >= raw.average_error:
        return Trust(False, f"{misses} That is no better.", raw, controlled)
    if not raw.beats_chance or accuracy is None or accuracy <= 0.5:
        return Trust(False, f"{misses} Chance could explain that, or the order it put them in.", raw, controlled)
    return Trust(True, f"{misses} That gain, and the order it put them in, are beyond chance.", raw, controlled)


def _errors(names: list[str], trials: list[Trial], series: Ints, human: tuple[Scale, Scale], kind: int) -> RatingErrors:
    """`kind` is 0 for raw ratings and 1 for style-controlled ones."""
    hidden = [variant for trial in trials for variant in trial.predicted]
    predicted = POINTS_PER_LOG_ODDS * np.array([each[kind] for trial in trials for each in trial.predicted.values()])
    average = POINTS_PER_LOG_ODDS * np.array([trial.average[kind] for trial in trials for _ in trial.predicted])
    truth = POINTS_PER_LOG_ODDS * human[kind].strengths[hidden]
    noise = POINTS_PER_LOG_ODDS**2 * human[kind].noise[hidden]
    error, average_error = np.abs(predicted - truth), np.abs(average - truth)

    # Sibling checkpoints succeed and fail together, so a series is one piece of evidence.
    label = np.unique(series[hidden], return_inverse=True)[1]
    by_series = np.eye(label.max() + 1)[label] / np.bincount(label)
    gain = (average_error - error) @ by_series
    luck = max(gain_p_value(gain), order_p_value(predicted @ by_series, truth @ by_series))
    correlation = rank_correlation(predicted, truth)
    return RatingErrors(
        mean_error=round(float(error.mean()), 1),
        average_error=round(float(average_error.mean()), 1),
        rank_correlation=None if correlation is None else round(correlation, 3),
        margin=round(error_margin(error**2 @ by_series, noise @ by_series), 1),
        beats_chance=bool(luck < _LUCK and error.mean() < average_error.mean()),
        variants=[
            HiddenVariant(names[hidden[each]], *(round(CENTRE + float(side[each]), 1) for side in (predicted, truth)))
            for each in np.argsort(-truth).tolist()
        ],
    )
