"""The kernels that hold across prompts, each as a group of columns with one variance."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from arena.base.arrays import (
    Floats,
    Ints,
    Vectors,
    fourier_features,
    main_directions,
    random_frequencies,
    squared_distances,
    whitening,
)
from arena.evaluator.peers import Contrasts, means_by
from arena.evaluator.preference_gp import Prior

_DIRECTIONS = 48
_FREQUENCIES = 32
_VARIANT_KERNEL_RANK = 48
_FURTHEST = 4.0  # Standard deviations. Nothing is extrapolated beyond them.

# How much of the variance of scores each group is expected to explain, before the votes say otherwise.
START = {"features": 0.5, "fourier": 0.2, "view": 0.5, "variant_means": 0.2, "variant_kernel": 0.1, "judge": 0.1}
START |= {"faults": 0.25, "reference": 0.1, "support": 0.02}


class Group(NamedTuple):
    columns: Floats
    variance: float  # Of one weight, to start from.
    means: Floats | float = 0.0  # Of the weights, before any vote.


def prior_of(groups: list[Group], local_variances: Floats) -> Prior:
    return Prior(
        group=np.repeat(np.arange(len(groups)), [group.columns.shape[1] for group in groups]),
        variances=np.array([group.variance for group in groups]),
        means=np.concatenate([np.broadcast_to(group.means, group.columns.shape[1]) for group in groups]),
        local_variances=local_variances,
    )


@dataclass(frozen=True)
class Basis:
    """What turns contrasts into groups. It is made from the peers, and from no vote."""

    spread: Floats  # Of each feature.
    frequencies: Floats
    directions: Vectors  # Those of each view, one below the other.
    mean_scale: Floats
    variant_means: Floats  # Of the voted variants.
    mean_whitening: Floats
    opinion_spread: Floats  # For each judge.

    @classmethod
    def of(cls, peer_set: Contrasts, variant: Ints, min_scale: float) -> Self:
        """Differences are scaled to their usual size, or to `min_scale` if that is larger."""
        spread = peer_set.features.std(axis=0)
        spread = np.where(spread < 1e-6, np.inf, np.maximum(spread, min_scale))  # One that never varied is ignored.
        variant = np.unique(variant, return_inverse=True)[1]
        parts = _variant_means(_standardised(peer_set.features, spread), peer_set.views, variant)
        # Each part counts the same, and two typical variants lie about one apart.
        sizes = [np.sqrt(2 * len(parts) * max(part.var(axis=0).sum(), min_scale**2)) + 1e-6 for part in parts]
        scale = np.repeat(sizes, [part.shape[1] for part in parts])
        variant_means = np.hstack(parts) / scale
        return cls(
            spread=spread,
            frequencies=random_frequencies(len(spread), _FREQUENCIES),
            directions=np.vstack([_directions(view, min_scale) for view in peer_set.views]),
            mean_scale=scale,
            variant_means=variant_means,
            mean_whitening=whitening(np.exp(-squared_distances(variant_means, variant_means)), _VARIANT_KERNEL_RANK),
            opinion_spread=_opinion_spread(peer_set.opinions),
        )

    def groups(self, found: Contrasts, variant: Ints) -> list[Group]:
        """`variant` only says which outputs belong together: their mean contrast is a feature of each."""
        variant = np.unique(variant, return_inverse=True)[1]
        features = self.standardised(found)
        variant_means = _variant_means(features, found.views, variant)
        variant_kernel = np.exp(-squared_distances(np.hstack(variant_means) / self.mean_scale, self.variant_means))
        directions = np.split(self.directions, np.cumsum([view.shape[1] for view in found.views])[:-1])
        projected = [view @ its_directions for view, its_directions in zip(found.views, directions, strict=True)]
        views = zip(projected, found.medium.view_weights, strict=False)
        return [
            Group(features, START["features"] / features.shape[1], np.array([each.expected for each in found.named])),
            Group(fourier_features(features, self.frequencies), START["fourier"]),
            *(Group(view.astype(np.float64), START["view"] * weight) for view, weight in views),
            Group(variant_means[0][variant], START["variant_means"] / features.shape[1]),
            Group((variant_kernel @ self.mean_whitening)[variant], START["variant_kernel"]),
            *related(features, [feature.group for feature in found.named]),
            *(Group(judge, START["judge"]) for judge in self.judges(found, variant)),
        ]

    def judges(self, found: Contrasts, variant: Ints) -> list[Floats]:
        """For each judge, its opinion of the output and of its variant, which stands in where the first is unknown.

        Opinions enter no other group, so a judge that explains nothing leaves the rest of the model as it was.
        """
        columns = []
        for opinion in _standardised(found.opinions, self.opinion_spread).T:
            known = np.isfinite(opinion)
            usual = means_by(variant[known], opinion[known, None], int(variant.max()) + 1)[variant, 0]
            columns.append(np.column_stack([np.where(known, opinion, usual), usual]))
        return columns

    def standardised(self, found: Contrasts) -> Floats:
        return _standardised(found.features, self.spread)


def _standardised(features: Floats, spread: Floats) -> Floats:
    return np.clip(features / spread, -_FURTHEST, _FURTHEST)


def related(features: Floats, groups: list[str | None]) -> Iterator[Group]:
    """Each group of features beside its sum, through which votes on one of them tell of the others."""
    for name in dict.fromkeys(filter(None, groups)):
        members = features[:, [group == name for group in groups]]
        yield Group(np.column_stack([members, members.sum(axis=1)]), START[name])


def _variant_means(features: Floats, views: list[Vectors], variant: Ints) -> list[Floats]:
    parts: list[Floats | Vectors] = [features, *views]
    return [means_by(variant, part, int(variant.max()) + 1) for part in parts]


def _directions(view: Vectors, min_scale: float) -> Vectors:
    """Scaled so that a typical output has length one, however alike an arena's outputs are."""
    typical = np.sqrt(np.einsum("ij,ij->", view, view) / len(view))
    return main_directions(view, _DIRECTIONS) / np.float32(max(typical, min_scale) + 1e-6)


def _opinion_spread(opinions: Floats) -> Floats:
    spread = np.sqrt(np.nansum(opinions**2, axis=0) / np.maximum(np.isfinite(opinions).sum(axis=0), 1))
    return np.where(spread < 1e-9, np.inf, spread)
