"""Sum cross-validation up as a card: whether the evaluator has skill, and how far its ratings miss."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from arena.arenas.dataset import Outputs
from arena.base.arrays import Floats, Ints
from arena.base.wording import listed
from arena.evaluator import calibration
from arena.evaluator.cross_validation import Trial
from arena.evaluator.measures import Measures
from arena.evaluator.probes import NOTICEABLE_POINTS, probes
from arena.evaluator.ratings import Scale
from arena.evaluator.rewards import rewards
from arena.evaluator.scorer import Learnt, TrainingVotes
from arena.evaluator.structs import (
    CalibrationBin,
    Card,
    Corpus,
    HiddenVariant,
    LearningPoint,
    Probe,
    RatingErrors,
    outputs_of,
)
from arena.ratings.agreement import couples_of
from arena.ratings.bradley_terry import CENTRE, POINTS_PER_LOG_ODDS
from arena.ratings.forecast_accuracy import gain_p_value, order_p_value, rank_correlation

_MIN_REPEATS = 20  # Of two people voting on the same pair, before their agreement is worth stating.
_LUCK = 0.05
_CURVE = (0.1, 0.3)  # The shares of the prompts at the learning curve's first points.
_MIN_CURVE_VOTES, _MAX_CURVE_VOTES = 20, 3000


def card_of(
    corpus: Corpus,
    measures: Measures,
    votes: TrainingVotes,
    learnt: Learnt,
    trials: list[Trial],
    human: tuple[Scale, Scale],
    track_record: Sequence[float],
) -> Card:
    """`track_record` holds the errors of earlier predictions, each in the deviations that were expected of it."""
    outputs, judges = outputs_of(corpus), sorted(corpus.opinions)
    lead, simple = learnt.held_out[votes.a] - learnt.held_out[votes.b], simple_rule(outputs)
    rule, rule_accuracy = best_simple_rule(outputs, votes)
    probed = probes(corpus, measures, learnt.scorer)
    trusted, reason = trust(lead, votes, measures.prompt[votes.a], probed)

    first_scale = calibration.first_error_scale(outputs.medium, votes.share)
    scale = calibration.error_scale(
        first_scale, [*_standard_errors(corpus, trials, human[0], first_scale), *track_record]
    )
    hidden_share, hidden_lead = (
        _joined([trial.exam.share for trial in trials]),
        _joined([trial.lead for trial in trials]),
    )
    bins = _calibration(lead, votes.share)
    return Card(
        trusted=trusted,
        reason=reason,
        votes=len(votes),
        variants=len(np.union1d(outputs.variant[votes.a], outputs.variant[votes.b])),
        embeddings=corpus.embeddings is not None,
        held_out_accuracy=accuracy(lead, votes.share),
        simple_rule=rule,
        simple_rule_accuracy=rule_accuracy,
        error_scale=round(scale, 3),
        hidden_votes=int((hidden_share != 0.5).sum()),
        accuracy=accuracy(hidden_lead, hidden_share),
        longer_wins_accuracy=accuracy(_joined([simple[t.exam.a] - simple[t.exam.b] for t in trials]), hidden_share),
        average_accuracy=accuracy(_joined([trial.average_lead for trial in trials]), hidden_share),
        human_agreement=_agreement(votes.where(votes.share != 0.5)),
        calibration_error=_calibration_error(bins),
        calibration=bins,
        raw=_errors(corpus, trials, human, 0, scale),
        style_controlled=_errors(corpus, trials, human, 1, scale),
        learning_curve=_learning_curve(measures, votes, learnt, lead),
        rewards=rewards(learnt, measures, outputs.variant, votes, judges),
        medium=outputs.medium.name,
        judges=judges,
        probes=probed,
    )


def simple_rule(outputs: Outputs) -> Floats:
    """The score that the first of the medium's simple rules gives."""
    return outputs.style[:, outputs.medium.style_names.index(outputs.medium.simple_measure)]


def best_simple_rule(outputs: Outputs, votes: TrainingVotes) -> tuple[str, float | None]:
    """Its name and its accuracy."""
    simple = simple_rule(outputs)
    if (more_wins := accuracy(simple[votes.a] - simple[votes.b], votes.share)) is None:
        return outputs.medium.simple_rules[0], None
    return outputs.medium.simple_rules[more_wins < 0.5], round(max(more_wins, 1 - more_wins), 4)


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


def _learning_curve(
    measures: Measures, votes: TrainingVotes, learnt: Learnt, held_out_lead: Floats
) -> list[LearningPoint]:
    prompts, prompt = np.unique(measures.prompt[votes.a], return_inverse=True)  # Hashes, so in a random order.
    points = []
    for share in _CURVE:
        seen = prompt < share * len(prompts) * min(1, _MAX_CURVE_VOTES / max(_CURVE) / len(votes))
        if seen.sum() >= _MIN_CURVE_VOTES:
            scores, rest = learnt.scores_by(measures, votes.where(seen)), votes.where(~seen)
            points.append((int(seen.sum()), accuracy(scores[rest.a] - scores[rest.b], rest.share)))
    points.append((len(votes), accuracy(held_out_lead, votes.share)))
    return [LearningPoint(count, reached) for count, reached in points if reached is not None]


def _agreement(decided: TrainingVotes) -> float | None:
    """How often two decided votes on the same two outputs agree, unless one voter cast both."""
    pair = np.unique(np.sort(np.column_stack([decided.a, decided.b])), axis=0, return_inverse=True)[1].ravel()
    winner = np.where(decided.share == 1, decided.a, decided.b)
    agreeing, repeats = (float(each.sum()) for each in couples_of(pair, winner, decided.voter))
    return round(agreeing / repeats, 4) if repeats >= _MIN_REPEATS else None


def trust(lead: Floats, votes: TrainingVotes, prompt: Ints, probed: list[Probe]) -> tuple[bool, str]:
    """Votes on one prompt succeed and fail together, so a prompt is one piece of evidence."""
    gains = np.bincount(np.unique(prompt, return_inverse=True)[1], lead * (votes.share - 0.5)).astype(float)
    if (reached := accuracy(lead, votes.share)) is None or len(gains) < 2:
        return False, "Its skill cannot be tested without decided votes on several prompts."
    skill = f"On prompts that it had not learnt from, it picked people's winner {reached:.0%} of the time."
    if reached <= 0.5 or gain_p_value(gains) >= _LUCK:
        return False, f"{skill} Chance could explain that."
    if rewarded := [each.change.lower() for each in probed if each.harmful and each.points >= NOTICEABLE_POINTS]:
        return False, f"{skill} But in its own test it rewards damage: {listed(rewarded)}."
    return True, f"{skill} That is beyond chance."


def _standard_errors(corpus: Corpus, trials: list[Trial], human: Scale, scale: float) -> list[float]:
    """One for each series, since sibling checkpoints succeed and fail together."""
    series, squares = corpus.families(), defaultdict(list)
    for trial in trials:
        for variant, rated in trial.predicted.items():
            expected = (scale * rated.deviation) ** 2 + human.noise[variant]
            squares[series[variant]].append((rated.strength.raw - human.strengths[variant]) ** 2 / expected)
    return [float(np.sqrt(np.mean(each))) for each in squares.values()]


def _errors(
    corpus: Corpus, trials: list[Trial], human: tuple[Scale, Scale], kind: int, scale: float
) -> RatingErrors | None:
    """`kind` is 0 for raw ratings and 1 for style-controlled ones."""
    hidden = [variant for trial in trials for variant in trial.predicted]
    rated = [each for trial in trials for each in trial.predicted.values()]
    names, series = corpus.dataset.variants, corpus.families()
    if len(set(series[hidden])) < 2:
        return None
    predicted = POINTS_PER_LOG_ODDS * np.array([each.strength[kind] for each in rated])
    average = POINTS_PER_LOG_ODDS * np.array([trial.average[kind] for trial in trials for _ in trial.predicted])
    truth = POINTS_PER_LOG_ODDS * human[kind].strengths[hidden]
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
        margin=round(calibration.half_width(scale, float(np.mean([each.deviation for each in rated]))), 1),
        beats_chance=bool(luck < _LUCK and error.mean() < average_error.mean()),
        variants=[
            HiddenVariant(names[hidden[each]], *(round(CENTRE + float(side[each]), 1) for side in (predicted, truth)))
            for each in np.argsort(-truth).tolist()
        ],
    )
