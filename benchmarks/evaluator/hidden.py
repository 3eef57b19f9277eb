"""The hidden-variant test: learn from a few votes among some variants, and predict the votes on the others."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from arena.evaluator.prediction import predict
from arena.evaluator.probes import with_probes
from arena.evaluator.structs import Corpus
from arena.evaluator.training import train
from arena.ratings.leaderboard import board_of
from benchmarks.evaluator.sets import Options
from testbed.hidden_variants import Row, figures, splits, with_votes

VOTES = 1200


def accuracy(options: Options) -> Iterator[Row]:
    for name, corpus in options.corpora():
        for votes in (200, VOTES):
            yield {"Set": name, "Votes": f"{votes:,}", **figures(corpus, votes, options.draws)}


def cards(options: Options) -> Iterator[Row]:
    """What a user would see: each training makes its own card, from its own 1,200 votes."""
    for name, corpus in options.corpora():
        truth = {style: _ratings(corpus, style) for style in (False, True)}
        found, trusted = defaultdict(list), []
        for split in splits(corpus, VOTES, options.draws):
            seen = with_votes(corpus, split.training)
            evaluator = train(seen)
            trusted.append(evaluator.card.trusted)
            hidden = {corpus.dataset.variants[variant] for variant in np.flatnonzero(split.hidden)}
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
            seen = with_votes(corpus, random.permutation(len(corpus.dataset.votes))[:VOTES])
            real.append(train(seen).card)
            votes = replace(seen.dataset.votes, winner=random.permutation(seen.dataset.votes.winner))
            mixed.append(train(replace(seen, dataset=replace(seen.dataset, votes=votes))).card)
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
        seen = with_votes(corpus, np.random.default_rng(0).permutation(len(corpus.dataset.votes))[:VOTES])
        card = train(with_probes(seen, model=options.embeddings)).card
        yield {"Set": name} | {
            each.change: f"{each.points:+.0f}{'' if each.passed else ', failed'}" for each in card.probes
        }


def _ratings(corpus: Corpus, style: bool) -> dict[str, float]:
    return {row.variant: row.rating for row in board_of(corpus.dataset, style=style).standings.standings}
