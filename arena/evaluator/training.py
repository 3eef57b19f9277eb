"""Train an evaluator, and cross-validate it for its card."""

from collections.abc import Callable

import numpy as np

from arena.arenas.snapshot import Snapshot
from arena.base.wording import counted
from arena.errors import InvalidInput
from arena.evaluator.card import card_of
from arena.evaluator.cross_validation import folds, trial
from arena.evaluator.measures import measures_of, outputs_of
from arena.evaluator.model import Evaluator
from arena.evaluator.newcomers import stock_by_variant
from arena.evaluator.probes import probes
from arena.evaluator.ratings import Scale
from arena.evaluator.rewards import rewards
from arena.evaluator.scorer import TrainingVotes, learn
from arena.evaluator.structs import Corpus
from arena.ratings.held_out import left_out_of

MIN_VOTES = 100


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
