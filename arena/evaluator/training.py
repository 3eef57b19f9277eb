"""Train an evaluator, and cross-validate it for its card."""

from collections.abc import Callable, Sequence

import numpy as np

from arena.arenas.dataset import Dataset
from arena.base.wording import counted
from arena.errors import InvalidInput
from arena.evaluator.card import card_of
from arena.evaluator.cross_validation import folds, trial
from arena.evaluator.measures import measures_of
from arena.evaluator.model import Evaluator
from arena.evaluator.newcomers import stock_phrases
from arena.evaluator.ratings import Scale
from arena.evaluator.scorer import TrainingVotes, learn
from arena.evaluator.structs import Corpus, outputs_of
from arena.ratings.held_out import left_out_of

MIN_VOTES = 100


def usable_votes(dataset: Dataset) -> int:
    return len(TrainingVotes.of(dataset.votes, dataset.outputs))


def votes_needed(corpus: Corpus) -> str | None:
    """None if an evaluator can be trained, else what is missing."""
    votes, usable = corpus.dataset.votes, usable_votes(corpus.dataset)
    if usable >= MIN_VOTES:
        return None
    message = (
        f"The evaluator needs {MIN_VOTES} votes to learn from and has {usable}: "
        f"{counted(MIN_VOTES - usable, 'more vote')} needed."
    )
    if without_outputs := int((~votes.automatic).sum()) - usable:
        message += f" It cannot use {counted(without_outputs, 'vote')} whose outputs are not known."
    if left_out := left_out_of(corpus.dataset).votes:
        message += f" It leaves out {counted(left_out, 'vote')} on open or leaked prompts."
    return message


def train(
    corpus: Corpus, on_progress: Callable[[float], None] = lambda _: None, track_record: Sequence[float] = ()
) -> Evaluator:
    """`on_progress` is told the share done. `track_record` is as for `card_of`."""
    if shortfall := votes_needed(corpus):
        raise InvalidInput(shortfall)
    on_progress(0.0)
    corpus = corpus.voted()
    dataset, variant = corpus.dataset, outputs_of(corpus).variant
    votes, measures = TrainingVotes.of(dataset.votes, dataset.outputs), measures_of(corpus)
    voted = np.union1d(variant[votes.a], variant[votes.b])
    on_progress(0.2)
    learnt = learn(measures, variant, votes)

    human = Scale.of(dataset, style=False), Scale.of(dataset, style=True)
    trials, hidden_sets = [], folds(corpus.families(), voted, human[0].strengths)
    for done, hidden in enumerate(hidden_sets):
        on_progress(0.35 + 0.6 * done / len(hidden_sets))
        if found := trial(corpus, measures, votes, hidden & np.isfinite(human[0].strengths), human):
            trials.append(found)
    card = card_of(corpus, measures, votes, learnt, trials, human, track_record)
    on_progress(1.0)
    return Evaluator(learnt.scorer, stock_phrases(corpus), card)
