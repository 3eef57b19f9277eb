"""The hidden-variant test on damaged photographs, and what an altered copy of a variant is predicted."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np
from msgspec.structs import replace

from arena.evaluator.measures import measures_of
from arena.evaluator.ratings import Opponents, Scale
from arena.evaluator.scorer import TrainingVotes, learn
from arena.evaluator.structs import Corpus, outputs_of
from arena.media.image.alterations import as_jpeg, blurred
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from benchmarks.evaluator.sets import Options
from testbed.hidden_variants import Row, figures, splits, with_votes
from testbed.photographs import DAMAGE, OTHER_DAMAGE, OTHER_PHOTOGRAPHS, PHOTOGRAPHS, corpus_of, entries

ARENAS = {
    ("first", "first"): (PHOTOGRAPHS, DAMAGE, (0.25, 0.5, 0.75, 1.0)),
    ("other", "first"): (OTHER_PHOTOGRAPHS, DAMAGE, (0.25, 0.5, 0.75, 1.0)),
    ("other", "other"): (OTHER_PHOTOGRAPHS, OTHER_DAMAGE, (0.33, 0.67, 1.0)),
}

_VOTES = 200
_PROMPTS = 30
_ALL_VOTES = 20_000  # They give the ratings to be predicted.


def photographs(options: Options) -> Iterator[Row]:
    for name, same_crop in product(ARENAS, (True, False)):
        row = {"Photographs": name[0], "Damage": name[1], "Crops": "same" if same_crop else "own"}
        yield row | results(arena(name, same_crop), options.draws)


def with_a_model(options: Options) -> Iterator[Row]:
    """A vision model is slow, so it gets one arena of fewer prompts."""
    if options.vision is None:
        print("Skipped: name a model with --vision.", file=sys.stderr)
        return
    corpus = arena(("first", "first"), False, _PROMPTS // 3, options.vision)
    yield {"Model": "none"} | results(replace(corpus, embeddings=None), options.draws)
    yield {"Model": options.vision} | results(corpus, options.draws)


def arena(name: tuple[str, str], same_crop: bool, prompts: int = _PROMPTS, model: str | None = None) -> Corpus:
    """Beside the voted variants, it has a JPEG of each and a blurred copy of the clean one."""
    voted = entries(*ARENAS[name], prompts=prompts, same_crop=same_crop)
    copies = {f"{variant} as JPEG": entry.altered(as_jpeg) for variant, entry in voted.items()}
    return corpus_of(
        voted | copies | {"clean, blurred": voted["clean"].altered(blurred)}, list(voted), _ALL_VOTES, model
    )


def results(corpus: Corpus, draws: int) -> Row:
    found, moves = figures(_voted_only(corpus), _VOTES, draws), _moves(corpus, draws)
    jpeg = np.abs(moves["JPEG"])
    return {
        "Sharper wins": found["Longer wins"],
        **{key: found[key] for key in ("Evaluator", "Error / average's", "Spearman")},
        "JPEG 90, mean / largest": f"{jpeg.mean():.1f} / {jpeg.max():.1f}",
        "Blur, mean / least": f"{np.mean(moves['blur']):.0f} / {max(moves['blur']):.0f}",
    }


def _moves(corpus: Corpus, draws: int) -> dict[str, list[float]]:
    """In points of raw prediction, whether the original was hidden or voted on."""
    outputs, names, measures = outputs_of(corpus), corpus.dataset.variants, measures_of(corpus)
    moves = defaultdict(list)
    for split in splits(_voted_only(corpus), _VOTES, draws):
        seen = with_votes(corpus, split.training).dataset
        scores = learn(measures, outputs.variant, TrainingVotes.of(seen.votes, outputs)).scores
        field, points = Opponents(outputs, scores, Scale.of(seen, style=False)), {}
        for variant, name in enumerate(names):
            rows = np.flatnonzero(outputs.variant == variant)
            points[name] = POINTS_PER_LOG_ODDS * field.strength(rows)
        moves["JPEG"] += [points[f"{name} as JPEG"] - points[name] for name in names if f"{name} as JPEG" in points]
        moves["blur"].append(points["clean, blurred"] - points["clean"])
    return moves


def _voted_only(corpus: Corpus) -> Corpus:
    """The voted variants come first."""
    outputs, count = outputs_of(corpus), corpus.dataset.votes.a.max() + 1
    rows = slice((outputs.variant < count).sum())
    kept = replace(outputs, **{name: getattr(outputs, name)[rows] for name in ("variant", "prompt", "sample", "style")})
    return replace(
        corpus,
        dataset=replace(corpus.dataset, variants=corpus.dataset.variants[:count], outputs=kept),
        answers=corpus.answers[rows],
        descriptions=corpus.descriptions[rows],
        embeddings=None if corpus.embeddings is None else corpus.embeddings[rows],
    )
