"""Score the evaluator on variants that it was not trained on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import Votes
from arena.base.arrays import Bools, Ints
from arena.evaluator.card import simple_rule
from arena.evaluator.measures import measures_of
from arena.evaluator.newcomers import rate, score
from arena.evaluator.ratings import Scale
from arena.evaluator.scorer import TrainingVotes, learn
from arena.evaluator.structs import Corpus, outputs_of
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.ratings.forecast_accuracy import rank_correlation
from testbed.reading import read_corpus

Row = dict[str, str]


@dataclass(frozen=True)
class Split:
    hidden: Bools  # By variant.
    exam: Bools  # By vote: those that involve a hidden variant.
    training: Ints
    draw: int


def figures(corpus: Corpus, votes: int, draws: int) -> Row:
    """Trains without a card, which has no bearing on scores or ratings."""
    outputs, dataset = outputs_of(corpus), corpus.dataset
    measures, truth = measures_of(corpus), Scale.of(dataset, style=False).strengths
    right, ratings = [], defaultdict(list)
    for split in splits(corpus, votes, draws):
        seen = with_votes(corpus, split.training).dataset
        learnt, known = (
            learn(measures, outputs.variant, TrainingVotes.of(seen.votes, outputs)),
            replace(corpus, dataset=seen),
        )
        scale = Scale.of(seen, style=False)
        scored = score(known, measures, learnt.scorer, learnt.found, (scale, scale), None)
        scores = scored.raw

        exam = TrainingVotes.of(dataset.votes.where(split.exam & (dataset.votes.score != 0.5)), outputs)
        judges = np.stack([simple_rule(outputs), np.nan_to_num(scale.strengths)[outputs.variant], scores])
        right.append(0.5 + np.sign(judges[:, exam.a] - judges[:, exam.b]) * (exam.share - 0.5))

        rated, average = rate(known, scored, (scale, scale)), truth[np.isfinite(scale.strengths)].mean()
        for variant in np.flatnonzero(split.hidden):
            predicted = average + rated[variant].strength.raw
            ratings[split.draw].append((predicted, average, truth[variant]))

    longer, blind, evaluator = 100 * np.hstack(right).mean(axis=1)
    predicted, average, human = POINTS_PER_LOG_ODDS * np.array(list(ratings.values())).transpose(2, 0, 1)
    error, average_error = np.abs(predicted - human).mean(), np.abs(average - human).mean()
    return {
        "Longer wins": f"{longer:.1f}",
        "Newcomer is average": f"{blind:.1f}",
        "Evaluator": f"{evaluator:.1f}",
        "Error / average's": f"{error:.0f} / {average_error:.0f}",
        "Share": f"{error / average_error:.2f}",
        "Spearman": f"{np.mean(list(map(rank_correlation, predicted, human))):.2f}",
    }


def splits(corpus: Corpus, votes: int, draws: int) -> Iterator[Split]:
    """Sorted by name, every fifth variant is hidden, or one at a time if there are six or fewer."""
    by_name, all_votes = np.argsort(corpus.dataset.variants), corpus.dataset.votes
    folds = len(by_name) if len(by_name) <= 6 else 5
    for draw, fold in np.ndindex(draws, folds):
        hidden = np.isin(np.arange(len(by_name)), by_name[fold::folds])
        exam = hidden[all_votes.a] | hidden[all_votes.b]
        if not exam.all():  # In `tulu`, one variant is in every vote.
            yield Split(
                hidden, exam, np.random.default_rng([draw, fold]).permutation(np.flatnonzero(~exam))[:votes], draw
            )


def with_votes(corpus: Corpus, keep: Ints) -> Corpus:
    return replace(corpus, dataset=replace(corpus.dataset, votes=corpus.dataset.votes.where(keep)))


def judge_votes(corpus: Corpus, path: Path) -> Votes:
    """From a file beside a public set's outputs."""
    judged = read_corpus(path, path.with_name("outputs.jsonl"), corpus.dataset.criterion)[0]
    assert judged.answers == corpus.answers
    return judged.dataset.votes
