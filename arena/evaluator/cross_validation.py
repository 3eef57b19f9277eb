"""Hide some variants, learn from the votes among the rest, and see what is then predicted for the hidden ones."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from arena.base.arrays import Bools, Floats, Ints
from arena.evaluator.measures import Measures
from arena.evaluator.newcomers import Rated, Strength, rate, score
from arena.evaluator.ratings import Scale
from arena.evaluator.scorer import TrainingVotes, learn
from arena.evaluator.structs import Corpus, outputs_of

_FOLDS = 5
_MIN_VOTES = 20


@dataclass(frozen=True)
class Trial:
    """Leads are log-odds for side A, on the `exam`: the votes that involve a hidden variant."""

    exam: TrainingVotes
    lead: Floats
    average_lead: Floats  # By "newcomer is average".
    predicted: dict[int, Rated]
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
    hidden: Bools,
    human: tuple[Scale, Scale],
) -> Trial | None:
    """None where too few votes are left. Strengths are shifted onto the scales in `human`."""
    variant, votes = outputs_of(corpus).variant, corpus.dataset.votes
    involved = hidden[variant[training_votes.a]] | hidden[variant[training_votes.b]]
    exam, training_votes = training_votes.where(involved), training_votes.where(~involved)
    if len(training_votes) < _MIN_VOTES:
        return None

    dataset = replace(corpus.dataset, votes=votes.where(~hidden[votes.a] & ~hidden[votes.b]))
    scales = Scale.of(dataset, style=False), Scale.of(dataset, style=True)
    kept = np.isfinite(scales[0].strengths)
    average = Strength(*(float(scale.strengths[kept].mean()) for scale in human))
    seen, learnt = replace(corpus, dataset=dataset), learn(measures, variant, training_votes)
    scored = score(seen, measures, learnt.scorer, learnt.found, scales, None)
    opponent = np.nan_to_num(scales[0].strengths)[variant]
    return Trial(
        exam=exam,
        lead=scored.raw[exam.a] - scored.raw[exam.b],
        average_lead=opponent[exam.a] - opponent[exam.b],
        predicted={
            newcomer: rated._replace(strength=Strength(*np.add(rated.strength, average).tolist()))
            for newcomer, rated in rate(seen, scored, scales).items()
            if hidden[newcomer]
        },
        average=average,
    )
