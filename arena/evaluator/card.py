"""Sum the trials up as a card."""

import numpy as np
from scipy.special import expit

from arena.arenas.snapshot import Outputs
from arena.base.arrays import Floats, Ints
from arena.evaluator.cross_validation import Trial
from arena.evaluator.measures import outputs_of
from arena.evaluator.ratings import Scale
from arena.evaluator.scorer import TrainingVotes
from arena.evaluator.structs import CalibrationBin, Card, Corpus, LearningPoint, Probe, Reward
from arena.evaluator.trust import trust_of
from arena.ratings.agreement import couples_of

_FEWEST_REPEATS = 20  # Of two people voting on the same pair, before their agreement is worth stating.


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
    return round(agreeing / repeats, 4) if repeats >= _FEWEST_REPEATS else None
