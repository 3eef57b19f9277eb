"""An output's features, each with its name: its style, its signals, and how it stands to its peers.

A medium lists its own in `media/NAME/features.py`. Those that every medium has are here.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from arena.base.arrays import Floats, Ints, Vectors
from arena.evaluator.measures import Measures, sameness
from arena.media.features import Feature, Peers, relative_difference, shares
from arena.media.medium import Medium

_STRENGTH_SHARPNESS = 2.0  # How much more a peer counts as one of the best, in logs, for each log-odds of strength.

# For each view, from the cosines between an output and its peers.
_LIKENESSES: list[tuple[str, str, Callable[[Peers, Vectors], Floats]]] = [
    ("usual", "like the other variants'", lambda peers, cosines: np.vecdot(peers.evenly, cosines)),
    ("nearest", "close to one other variant's", lambda peers, cosines: (peers.others * cosines).max(axis=2)),
    ("best", "like the best variants'", lambda peers, cosines: np.vecdot(peers.evenly * peers.lead, cosines)),
]
_VIEWS = ("pattern", "material", "embedding")


def features_of(measures: Measures) -> list[Feature[Peers]]:
    return _features(type(measures.medium), views=3 if measures.embeddings.shape[-1] else 2)


def computed(
    measures: Measures, views: list[Vectors], places: tuple[Ints, Ints], owner: Ints, strength: Floats
) -> Floats:
    """For a batch of prompts, a column for each feature. `owner` and `strength` are those of the peers' variants."""
    # Being like itself or its variant's other samples earns an output nothing. A peer's copy counts as the peer.
    same = sameness(measures, measures.where(places))
    its_owner = np.take_along_axis(owner, same.argmax(axis=2), axis=1)
    is_copy = np.minimum(2 * same.max(axis=2, keepdims=True), 1)  # Wholly, as a sliver of a strong peer weighs much.
    others = 1 - is_copy * (its_owner[:, :, None] == owner[:, None])
    evenly, strength = shares(others), strength[:, None]
    peers = Peers(
        signal_names=[signal.name for signal in measures.medium.signals],
        described=measures.described,
        style=measures.style,
        places=places,
        likenesses=[view @ view[places].mT for view in views],
        others=others,
        evenly=evenly,
        by_strength=shares(others * np.exp(_STRENGTH_SHARPNESS * strength)),
        lead=strength - np.vecdot(evenly, strength)[:, :, None],
    )
    return np.dstack([feature.compute(peers) for feature in features_of(measures)])


@cache
def _features(medium: type[Medium], views: int) -> list[Feature[Peers]]:
    return [
        *(Feature(f"style_{each.name}", each.more, partial(_style, place)) for place, each in enumerate(medium.style)),
        *(replace(each, compute=partial(Peers.signal, name=each.name)) for each in medium.signals),
        *medium.peer_features,
        *(
            Feature(f"{_VIEWS[view]}_{name}", f"{medium.view_words[view]} {words}", partial(_in_view, view, compute))
            for view in range(views)
            for name, words, compute in _LIKENESSES
        ),
    ]


def _style(place: int, peers: Peers) -> Floats:
    measure = peers.style[:, :, place]
    return np.asarray(relative_difference(measure[:, :, None], measure[peers.places][:, None]).mean(axis=2))


def _in_view(view: int, compute: Callable[[Peers, Vectors], Floats], peers: Peers) -> Floats:
    return compute(peers, peers.likenesses[view])
