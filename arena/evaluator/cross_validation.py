"""Hide some variants, learn from the votes among the rest, and see what is then predicted for the hidden ones."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from arena.base.arrays import Bools, Floats, Ints
from arena.evaluator.measures import Measures, outputs_of
from arena.evaluator.newcomers import Strength, rate
from arena.evaluator.ratings import Scale
from arena.evaluator.scorer import TrainingVotes, learn
from arena.evaluator.structs import Corpus

_CURVE = (0.1, 0.3)  # The shares of the votes at the learning curve's first points.
_FOLDS = 5
_MIN_LESSONS = 20
_MAX_CURVE_LESSONS = 3000


@dataclass(frozen=True)
class Trial:
    """Leads are log-odds for side A, on the `exam`: the votes that involve a hidden variant."""

    exam: TrainingVotes
    lead: Floats
    average_lead: Floats  # By "newcomer is average".
    curve: list[tuple[int, Floats]]  # How many votes were learnt from, and the leads then.
    predicted: dict[int, Strength]
    average: Strength


def folds(series: Ints, voted: Ints, strengths: Floats) -> list[Bools]:
    """Which variants each fold hides. Series are dealt in order of strength, so each fold spans the board."""
    distinct = sorted(np.unique(series[voted]), key=lambda label: strengths[voted][series[voted] == label].mean())
    count = len(distinct) if len(distinct) <= _FOLDS + 1 else _FOLDS
    return [np.isin(series, distinct[fold::count]) for fold in range(count)]


def trial(
    corpus: Corpus,
    measures: Measures,
    training_votes: TrainingVotes,
    stock: dict[int, Ints],
    hidden: Bools,
    human: tuple[Scale, Scale],
) -> Trial | None:
    """None where too few votes are left. Strengths are shifted onto the scales in `human`."""
    variant, votes = outputs_of(corpus).variant, corpus.snapshot.votes
    involved = hidden[variant[training_votes.a]] | hidden[variant[training_votes.b]]
    exam, training_votes = training_votes.where(involved), training_votes.where(~involved)
    if len(training_votes) < _MIN_LESSONS:
        return None

    snapshot = replace(corpus.snapshot, votes=votes.where(~hidden[votes.a] & ~hidden[votes.b]))
    scales = Scale.of(snapshot, style=False), Scale.of(snapshot, style=True)
    kept = np.isfinite(scales[0].strengths)
    average = Strength(*(float(scale.strengths[kept].mean()) for scale in human))
    known_phrases = np.concatenate([phrases for owner, phrases in stock.items() if not hidden[owner]])
    scorer, scores = learn(measures, variant, training_votes)
    lead = scores[exam.a] - scores[exam.b]
    opponent = np.nan_to_num(scales[0].strengths)[variant]
    return Trial(
        exam=exam,
        lead=lead,
        average_lead=opponent[exam.a] - opponent[exam.b],
        curve=[
            *(_with_fewer_votes(measures, variant, training_votes, exam, share) for share in _CURVE),
            (len(training_votes), lead),
        ],
        predicted={
            newcomer: Strength(*np.add(strength, average).tolist())
            for newcomer, strength in rate(corpus, measures, scorer, scores, known_phrases, scales).items()
            if hidden[newcomer]
        },
        average=average,
    )


def _with_fewer_votes(
    measures: Measures, variant: Ints, training_votes: TrainingVotes, exam: TrainingVotes, share: float
) -> tuple[int, Floats]:
    count = round(share * min(len(training_votes), _MAX_CURVE_LESSONS / max(_CURVE)))
    order = np.lexsort(
        (training_votes.share, measures.digest[training_votes.b], measures.digest[training_votes.a])
    )  # Not the files' order.
    some = training_votes.where(np.random.default_rng(0).permutation(order)[:count])
    _, scores = learn(measures, variant, some)
    return count, scores[exam.a] - scores[exam.b]
