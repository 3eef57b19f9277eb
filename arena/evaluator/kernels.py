"""The features that hold across prompts, in groups that each have one kernel weight."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from arena.base.arrays import Floats, Ints
from arena.base.kernels import Vectors, main_directions, random_frequencies, squared_distances, waves, whitening
from arena.evaluator.features import FAULTS, TRAITS
from arena.evaluator.peers import Contrasts, means_by
from arena.records import Medium

_DIRECTIONS = 48
_FREQUENCIES = 32
_HABIT_RANK = 48
_FURTHEST = 4.0  # Standard deviations. Nothing is extrapolated beyond them.

# How much of the variance of scores each group is expected to explain, before the votes say otherwise.
_START = {"traits": 0.5, "waves": 0.2, "view": 0.5, "habits": 0.2, "kin": 0.1, "judge": 0.1, "fault": 0.25}
# The same for each view, against the others. Layout and palette say far less about merit than wording does.
SAY_OF_VIEWS: dict[Medium, tuple[float, ...]] = {"text": (1, 1, 1), "image": (0.1, 0.1, 1)}


class Group(NamedTuple):
    features: Floats
    variance: float  # Of one weight, to start from.


@dataclass(frozen=True)
class Basis:
    """What turns contrasts into features. It is made from the panel, and from no vote."""

    spread: Floats  # Of each trait.
    frequencies: Floats
    directions: Vectors  # Those of each view, one below the other.
    habit_scale: Floats
    habits: Floats  # Of the panel's variants.
    habit_whitening: Floats
    opinion_spread: Floats  # For each judge.

    @classmethod
    def of(cls, panel: Contrasts, variant: Ints, faintest: float) -> Self:
        """Differences are scaled to their usual size, or to `faintest` if that is larger."""
        spread = panel.traits.std(axis=0)
        spread = np.where(spread < 1e-6, np.inf, np.maximum(spread, faintest))  # One that never varied is ignored.
        variant = np.unique(variant, return_inverse=True)[1]
        parts = _habits(_standardised(panel.traits, spread), panel.views, variant)
        # Each part counts the same, and two typical variants lie about one apart.
        sizes = [np.sqrt(2 * len(parts) * max(part.var(axis=0).sum(), faintest**2)) + 1e-6 for part in parts]
        scale = np.repeat(sizes, [part.shape[1] for part in parts])
        habits = np.hstack(parts) / scale
        return cls(
            spread=spread,
            frequencies=random_frequencies(len(spread), _FREQUENCIES),
            directions=np.vstack([_directions(view, faintest) for view in panel.views]),
            habit_scale=scale,
            habits=habits,
            habit_whitening=whitening(np.exp(-squared_distances(habits, habits)), _HABIT_RANK),
            opinion_spread=_opinion_spread(panel.opinions),
        )

    def groups(self, found: Contrasts, variant: Ints) -> list[Group]:
        """`variant` only says which outputs belong together: their mean contrast is that variant's habit."""
        variant = np.unique(variant, return_inverse=True)[1]
        traits = self.standardised(found)
        habits = _habits(traits, found.views, variant)
        kinship = np.exp(-squared_distances(np.hstack(habits) / self.habit_scale, self.habits))
        directions = np.split(self.directions, np.cumsum([view.shape[1] for view in found.views])[:-1])
        projected = [view @ its_directions for view, its_directions in zip(found.views, directions, strict=True)]
        views = zip(projected, SAY_OF_VIEWS[found.medium], strict=False)
        return [
            Group(traits, _START["traits"] / traits.shape[1]),
            Group(waves(traits, self.frequencies), _START["waves"]),
            *(Group(view.astype(np.float64), _START["view"] * say) for view, say in views),
            Group(habits[0][variant], _START["habits"] / traits.shape[1]),
            Group((kinship @ self.habit_whitening)[variant], _START["kin"]),
            *([Group(_faults(traits), _START["fault"])] if found.medium == "image" else []),
            *(Group(judge, _START["judge"]) for judge in self.judges(found, variant)),
        ]

    def judges(self, found: Contrasts, variant: Ints) -> list[Floats]:
        """For each judge, its opinion of the output and of its variant, which stands in where the first is unknown.

        Opinions enter no other group, so a judge that explains nothing leaves the rest of the model as it was.
        """
        features = []
        for opinion in _standardised(found.opinions, self.opinion_spread).T:
            known = np.isfinite(opinion)
            usual = means_by(variant[known], opinion[known, None], int(variant.max()) + 1)[variant, 0]
            features.append(np.column_stack([np.where(known, opinion, usual), usual]))
        return features

    def standardised(self, found: Contrasts) -> Floats:
        return _standardised(found.traits, self.spread)


def _standardised(traits: Floats, spread: Floats) -> Floats:
    return np.clip(traits / spread, -_FURTHEST, _FURTHEST)


def _faults(traits: Floats) -> Floats:
    """Each of an image's faults, and their sum, through which votes against one kind tell against the others."""
    faults = traits[:, [TRAITS["image"].index(fault) for fault in FAULTS]]
    return np.column_stack([faults, faults.sum(axis=1)])


def _habits(traits: Floats, views: list[Vectors], variant: Ints) -> list[Floats]:
    parts: list[Floats | Vectors] = [traits, *views]
    return [means_by(variant, part, int(variant.max()) + 1) for part in parts]


def _directions(view: Vectors, faintest: float) -> Vectors:
    """Scaled so that a typical output has length one, however alike an arena's outputs are."""
    typical = np.sqrt(np.einsum("ij,ij->", view, view) / len(view))
    return main_directions(view, _DIRECTIONS) / np.float32(max(typical, faintest) + 1e-6)


def _opinion_spread(opinions: Floats) -> Floats:
    spread = np.sqrt(np.nansum(opinions**2, axis=0) / np.maximum(np.isfinite(opinions).sum(axis=0), 1))
    return np.where(spread < 1e-9, np.inf, spread)
