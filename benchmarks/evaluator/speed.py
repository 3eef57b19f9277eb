"""Time and memory."""

import resource
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from arena.evaluator.model import Evaluator
from arena.evaluator.structs import Corpus, outputs_of
from arena.evaluator.training import train
from benchmarks.evaluator.sets import Options
from testbed.hidden_variants import Row, with_votes
from testbed.reading import read_corpus
from testbed.text_arenas import simulated_arena

T = TypeVar("T")

_NEW_OUTPUTS = 1000


def on_public_sets(options: Options) -> Iterator[Row]:
    for name, corpus in options.corpora():
        seen = with_votes(corpus, np.random.default_rng(0).permutation(len(corpus.dataset.votes))[:2000])
        yield {
            "Set": name,
            "Votes": f"{len(seen.dataset.votes):,}",
            "Outputs": f"{len(seen.answers):,}",
            "Training with card, wall / CPU": _timed(partial(train, seen))[1],
        }


def at_scale(_: Options) -> Iterator[Row]:
    """On simulated arenas whose outputs have about 1,000 characters."""
    for variants, prompts, votes in [(10, 200, 2000), (20, 1000, 100_000)]:
        voted = [f"v{each}" for each in range(variants)]
        names = voted + [f"new{each}" for each in range(_NEW_OUTPUTS // prompts)]
        skills = {name: 0.2 + 0.7 * (place % variants) / variants for place, name in enumerate(names)}
        cast, outputs = simulated_arena(skills, voted, prompts=prompts, votes=votes, words=160)
        before, _ = read_corpus(cast, [output for output in outputs if output["variant"] in voted])
        after, _ = read_corpus(cast, outputs)

        evaluator, training = _timed(partial(train, before))
        stored = evaluator.to_bytes()
        _, scoring = _timed(partial(_load_and_score, stored, after))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        yield {
            "Votes": f"{votes:,}",
            "Outputs": f"{len(before.answers):,}",
            "Training with card, wall / CPU": training,
            "Loading and scoring 1,000 more, wall / CPU": scoring,
            "Peak memory": f"{peak / 1e6:.0f} MB",
            "Stored": f"{len(stored) / 1e6:.1f} MB",
        }


def _load_and_score(stored: bytes, corpus: Corpus) -> None:
    scorer, measures = Evaluator.from_bytes(stored).meet(corpus)
    scorer.scores(measures, outputs_of(corpus).variant)


def _timed(work: Callable[[], T]) -> tuple[T, str]:
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return result, f"{time.perf_counter() - wall:.1f} / {time.process_time() - cpu:.1f} s"
