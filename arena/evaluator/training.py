"""Train an evaluator, and cross-validate it for its card by hiding variants from it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from arena.arenas.snapshot import Snapshot
from arena.base.arrays import Bools, Floats, Ints
from arena.base.wording import counted
from arena.errors import InvalidInput
from arena.evaluator.card import card_of
from arena.evaluator.measures import Measures, measures_of, outputs_of
from arena.evaluator.model import Evaluator
from arena.evaluator.newcomers import Strength, rate, stock_by_variant
from arena.evaluator.probes import probes
from arena.evaluator.ratings import Scale
from arena.evaluator.rewards import rewards
from arena.evaluator.scorer import TrainingVotes, learn
from arena.evaluator.structs import Corpus
from arena.ratings.held_out import left_out_of

MIN_VOTES = 100
_CURVE = (0.1, 0.3)  # The shares of the votes at the learning curve's first points.
_FOLDS = 5
_MIN_LESSONS = 20
_MAX_CURVE_LESSONS = 3000


def usable_votes(snapshot: Snapshot) -> int:
    return len(TrainingVotes.of(snapshot.votes, snapshot.outputs))


def votes_needed(corpus: Corpus) -> str | None:
    """None if an evaluator can be trained, else what is missing."""
    votes, usable = corpus.snapshot.votes, usable_votes(corpus.snapshot)
    if usable >= MIN_VOTES:
        return None
    message = (
        f"The evaluator needs {MIN_VOTES} votes to learn from and has {usable}: "
        f"{counted(MIN_VOTES - usable, 'more vote')} needed."
    )
    if without_outputs := int((~votes.automatic).sum()) - usable:
        message += f" It cannot use {counted(without_outputs, 'vote')} whose outputs are not known."
    if left_out := left_out_of(corpus.snapshot).votes:
        message += f" It leaves out {counted(left_out, 'vote')} on open or leaked prompts."
    return message


def train(corpus: Corpus, on_progress: Callable[[float], None] = lambda _: None) -> Evaluator:
    """`on_progress` is told the share done."""
    if shortfall := votes_needed(corpus):
        raise InvalidInput(shortfall)
    on_progress(0.0)
    snapshot, variant = corpus.snapshot, outputs_of(corpus).variant
    training_votes = TrainingVotes.of(snapshot.votes, snapshot.outputs)
    measures = measures_of(corpus)
    voted = np.union1d(variant[training_votes.a], variant[training_votes.b])
    stock = stock_by_variant(corpus, voted)
    on_progress(0.15)
    scorer, scores = learn(measures, variant, training_votes)
    on_progress(0.25)

    human = Scale.of(snapshot, style=False), Scale.of(snapshot, style=True)
    series = corpus.families()
    trials, hidden_sets = [], folds(series, voted, human[0].strengths)
    for done, hidden in enumerate(hidden_sets, start=1):
        if found := trial(corpus, measures, training_votes, stock, hidden & np.isfinite(human[0].strengths), human):
            trials.append(found)
        on_progress(0.25 + 0.7 * done / len(hidden_sets))

    peer_set = np.flatnonzero(np.isin(variant, voted))
    rewarded = rewards(scorer, measures.where(peer_set), variant[peer_set], scores[peer_set], sorted(corpus.opinions))
    card = card_of(corpus, training_votes, trials, series, human, rewarded, probes(corpus, measures, scorer))
    on_progress(1.0)
    return Evaluator(scorer, np.unique(np.concatenate(list(stock.values()))), card)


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
