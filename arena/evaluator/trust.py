"""Do the ratings of hidden variants beat "newcomer is average", and how wide must a predicted interval be?"""

from typing import NamedTuple

import numpy as np

from arena.base.arrays import Ints
from arena.evaluator.cross_validation import Trial
from arena.evaluator.ratings import Scale
from arena.evaluator.structs import HiddenVariant, RatingErrors
from arena.ratings.forecast_accuracy import error_margin, gain_p_value, order_p_value, rank_correlation
from arena.ratings.scale import CENTRE, POINTS_PER_LOG_ODDS

FEWEST_SERIES = 4  # Three can fall into the right order by luck one time in six.
_LUCK = 0.05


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
    if raw is None or tested < FEWEST_SERIES:
        reason = (
            f"Telling skill from luck takes at least {FEWEST_SERIES} variants with votes that can be hidden in turn, "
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
