"""What a reader of predicted standings should be told."""

import numpy as np

from arena.base.arrays import Floats
from arena.base.wording import listed
from arena.evaluator.kernels import Basis
from arena.evaluator.peers import Contrasts, means_by
from arena.evaluator.scorer import Scorer
from arena.evaluator.structs import Card, Corpus, outputs_of
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.ratings.held_out import counts
from arena.ratings.structs import Standings

_UNLIKE = 1.5  # Standard deviations of single outputs, beyond the mean of the most extreme voted variant.
_UNSEEN = 0.25  # The mean of a feature that no voted output had.
_MAX_PROMPTS = 0.9
_RELIED_ON = 20.0  # Points for one standard deviation of a judge's opinion.
_MIN_OPINIONS = 0.5  # Of the share of the voted outputs that the judge had seen.


def of_card(card: Card) -> list[str]:
    return [] if card.trusted else [f"The evaluator is not trusted, so take its predictions as guesses. {card.reason}"]


def of_variants(
    corpus: Corpus, card: Card, scorer: Scorer, found: Contrasts, human: Standings, predicted: set[str]
) -> dict[str, list[str]]:
    """For each variant that has outputs here and no votes."""
    outputs, names = outputs_of(corpus), corpus.dataset.variants
    counted = counts(corpus.dataset, outputs.prompt)
    by_variant: dict[str, list[str]] = {}
    rated = np.isin(names, [row.variant for row in human.standings])[outputs.variant] & counted
    prompts = np.unique(outputs.prompt[rated])
    # A voted variant need not have answered every prompt either.
    answered = np.unique(np.column_stack([outputs.variant, outputs.prompt])[rated], axis=0)[:, 0]
    usual = np.median(np.unique(answered, return_counts=True)[1]) if len(answered) else 0
    variant_means = means_by(outputs.variant, found.features, len(names))
    for name in human.unrated:
        variant = names.index(name)
        if not len(own := outputs.prompt[outputs.variant == variant]):
            continue
        warnings = by_variant[name] = []
        shared = len(np.intersect1d(own, prompts))
        if name not in predicted:
            kind = "prompt" if counted[outputs.variant == variant].all() else "held-out prompt"
            warnings.append(f"{name} shares no {kind} with a variant that has votes, so it cannot be predicted.")
            continue
        if shared < _MAX_PROMPTS * usual:
            warnings.append(
                f"{name} answers only {shared:,} of the {len(prompts):,} prompts, so its prediction rests on those "
                "alone and may miss by more than its interval."
            )
        if oddities := _oddities(scorer.basis, variant_means[variant], [each.words for each in found.named]):
            warnings.append(
                f"{name} is unlike anything voted on, which makes its prediction less sure. "
                f"It stands apart in: {listed(oddities)}."
            )
        warnings += _of_judges(name, card.judges, scorer, found.opinions[outputs.variant == variant])
    return by_variant


def _of_judges(name: str, judges: list[str], scorer: Scorer, opinions: Floats) -> list[str]:
    seen, usual = np.isfinite(opinions).sum(axis=0), np.isfinite(scorer.peer_set.measures.opinions).mean(axis=0)
    relied_on = POINTS_PER_LOG_ODDS * np.abs(scorer.judge_weights) >= _RELIED_ON
    return [
        f"The evaluator relies on the judge {judges[judge]}, which has seen {seen[judge] or 'none'} of the "
        f"{len(opinions):,} outputs of {name}. Until it has seen the rest, the prediction may miss by more than "
        "its interval."
        for judge in np.flatnonzero(relied_on & (seen < _MIN_OPINIONS * usual * len(opinions)))
    ]


def _oddities(basis: Basis, variant_mean: Floats, words: list[str]) -> list[str]:
    """Up to three features in which a variant lies far outside the range of the voted ones."""
    voted = (basis.variant_means * basis.mean_scale)[:, : len(variant_mean)]
    own = variant_mean / basis.spread
    beyond = np.maximum(own - voted.max(axis=0), voted.min(axis=0) - own) / _UNLIKE
    beyond = np.where(np.isinf(basis.spread), np.abs(variant_mean) / _UNSEEN, beyond)
    return [words[feature] for feature in np.argsort(-beyond)[:3] if beyond[feature] > 1]
