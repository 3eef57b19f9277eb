"""The hidden-variant test: learn from a few votes among some variants, and predict the votes on the others."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
from msgspec.structs import replace

from arena.analysis.evaluator import predict, train, with_probes
from arena.analysis.evaluator.card import simple_rule
from arena.analysis.evaluator.measures import measures_of, outputs_of
from arena.analysis.evaluator.ratings import Field, Scale
from arena.analysis.evaluator.scorer import Lessons, learn
from arena.analysis.standings import board_of
from arena.model.evaluator import Corpus
from arena.outbound.embeddings import embed
from arena.stats.forecasts import rank_correlation
from arena.stats.scale import POINTS_PER_LOG_ODDS
from benchmarks.evaluator.sets import Options, Row, splits, with_votes

VOTES = 1200


def accuracy(options: Options) -> Iterator[Row]:
    for name, corpus in options.corpora():
        for votes in (200, VOTES):
            yield {"Set": name, "Votes": f"{votes:,}", **figures(corpus, votes, options.draws)}


def figures(corpus: Corpus, votes: int, draws: int) -> Row:
    """Trains without a card, which has no bearing on scores or ratings."""
    outputs, snapshot = outputs_of(corpus), corpus.snapshot
    measures, truth = measures_of(corpus), Scale.of(snapshot, style=False).strengths
    right, ratings = [], defaultdict(list)
    for split in splits(corpus, votes, draws):
        seen = with_votes(corpus, split.training).snapshot
        _, scores = learn(measures, outputs.variant, Lessons.of(seen.votes, outputs))
        scale = Scale.of(seen, style=False)

        exam = Lessons.of(snapshot.votes.where(split.exam & (snapshot.votes.score != 0.5)), outputs)
        judges = np.stack([simple_rule(outputs), np.nan_to_num(scale.strengths)[outputs.variant], scores])
        right.append(0.5 + np.sign(judges[:, exam.a] - judges[:, exam.b]) * (exam.share - 0.5))

        field, average = Field(outputs, scores, scale), truth[np.isfinite(scale.strengths)].mean()
        for variant in np.flatnonzero(split.hidden):
            rows = np.flatnonzero(outputs.variant == variant)
            predicted = average + field.strength(rows, scores[rows], outputs.style[rows])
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


def cards(options: Options) -> Iterator[Row]:
    """What a user would see: each training makes its own card, from its own 1,200 votes."""
    for name, corpus in options.corpora():
        truth = {style: _ratings(corpus, style) for style in (False, True)}
        found, trusted = defaultdict(list), []
        for split in splits(corpus, VOTES, options.draws):
            seen = with_votes(corpus, split.training)
            evaluator = train(seen)
            trusted.append(evaluator.card.trusted)
            hidden = {corpus.snapshot.variants[variant] for variant in np.flatnonzero(split.hidden)}
            for style, human in truth.items():
                rows = predict(evaluator, seen, style=style).standings
                shift = np.mean([human[row.variant] - row.rating for row in rows if row.source == "human"])
                found[style] += [
                    (abs(row.rating + shift - human[row.variant]), row.margin) for row in rows if row.variant in hidden
                ]
        for style, pairs in found.items():
            error, margin = np.transpose(pairs)
            yield {
                "Set": name,
                "Ratings": "style-controlled" if style else "raw",
                "Mean error": f"{error.mean():.0f}",
                "Reach": f"{margin.mean():.0f}",
                "Reach / error": f"{margin.mean() / error.mean():.1f}",
                "Held": f"{np.mean(error <= margin):.0%}",
                "Trusted": f"{sum(trusted)} of {len(trusted)}",
            }


def shuffled(options: Options) -> Iterator[Row]:
    """Cards from 1,200 votes among all variants, with their real winners and with the winners shuffled."""
    for name, corpus in options.corpora():
        real, mixed = [], []
        for draw in range(options.draws):
            random = np.random.default_rng(draw)
            seen = with_votes(corpus, random.permutation(len(corpus.snapshot.votes))[:VOTES])
            real.append(train(seen).card)
            votes = replace(seen.snapshot.votes, winner=random.permutation(seen.snapshot.votes.winner))
            mixed.append(train(replace(seen, snapshot=replace(seen.snapshot, votes=votes))).card)
        yield {
            "Set": name,
            "Trusted": f"{sum(card.trusted for card in real)} of {len(real)}",
            "Card's accuracy": f"{np.mean([100 * card.accuracy for card in real]):.1f}",
            "Calibration error": f"{np.mean([100 * card.calibration_error for card in real]):.1f}",
            "Trusted, shuffled": f"{sum(card.trusted for card in mixed)} of {len(mixed)}",
            "Accuracy, shuffled": f"{np.mean([100 * card.accuracy for card in mixed]):.1f}",
        }


def probes(options: Options) -> Iterator[Row]:
    """The card's test of the evaluator itself, after 1,200 votes."""
    for name, corpus in options.corpora():
        seen = with_votes(corpus, np.random.default_rng(0).permutation(len(corpus.snapshot.votes))[:VOTES])
        card = train(with_probes(seen, embed=partial(embed, options.embeddings))).card
        yield {"Set": name} | {
            each.change: f"{each.points:+.0f}{'' if each.passed else ', failed'}" for each in card.probes
        }


def _ratings(corpus: Corpus, style: bool) -> dict[str, float]:
    return {row.variant: row.rating for row in board_of(corpus.snapshot, style=style).standings.standings}
