"""A prediction for two variants from files, where none was recorded before their votes."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from arena.evaluator import combining
from arena.evaluator.prediction import newcomers_of
from arena.evaluator.structs import Corpus, PairForecast, outputs_of
from arena.evaluator.training import train, votes_needed
from arena.verdicts.decision import OfOutputs


def evidence_of(
    corpus: Corpus, two: tuple[str, str], prepared: Callable[[Corpus], Corpus] = lambda same: same
) -> OfOutputs:
    """The evaluator learns from all votes but those on whichever of the two has fewer, if it has few.

    `prepared` adds what training needs, such as embeddings.
    """
    dataset, votes, variant = corpus.dataset, corpus.dataset.votes, outputs_of(corpus).variant
    involves = {name: np.any(np.array([votes.a, votes.b]) == dataset.variants.index(name), axis=0) for name in two}
    hidden = min(involves.values(), key=np.sum)
    others = votes.where(~hidden)
    rows = np.flatnonzero(np.isin(variant, [*others.variants, *map(dataset.variants.index, two)]))
    known = replace(corpus, dataset=replace(dataset, votes=others)).where(rows)
    if (hidden & ~votes.automatic).sum() >= combining.MAX_VOTES or votes_needed(known):
        return OfOutputs(known)
    evaluator = train(known := prepared(known))
    found = newcomers_of(evaluator, known)
    warnings = found.warnings + [
        warning for each in found.predictions if each.variant in two for warning in each.warnings
    ]
    unvoted = [name for name in two if not (involves[name] & ~hidden).any()]
    return OfOutputs(known, PairForecast(found.scored, evaluator.card, unvoted, warnings))
