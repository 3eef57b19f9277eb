"""The traits of an output: what is measured on it alone, and how it stands to its peers on the same prompt.

Arrays run over a batch of prompts, then outputs, and then peers where they have such an axis.
"""

from typing import NamedTuple

import numpy as np

from arena.base.arrays import Floats, Ints
from arena.base.kernels import Vectors, squared_distances
from arena.evaluator.measures import Measures, sameness
from arena.media.image import features
from arena.media.text import signals
from arena.ratings.comparisons import style_difference
from arena.records import Medium

_FAVOUR = 2.0  # How much more a peer counts as one of the best, in logs, for each log-odds of strength.
_NEARNESS = 12.0  # The same for counting as the nearest, for each unit of likeness.


# A fault is having more of some signals, or less of others, than the best variants have.
_SIGNS_OF_FAULT = {
    "blur": {"crispness": -1, "definition": -1},
    "noise": {"grain": 1, "mottle": 1, "colour_noise": 1},
    "compression artefacts": {"blocks": 1, "banding": 1},
}
FAULTS = (*_SIGNS_OF_FAULT, "a look unlike the best variants'")


def _likenesses(*views: str) -> list[str]:
    likes = "like the other variants'", "close to one other variant's", "like the best variants'"
    return [f"{view} {like}" for view in views for like in likes]


# The words for having more of each trait, in the order of `traits`. The last three need embeddings.
TRAITS: dict[Medium, tuple[str, ...]] = {
    "text": (
        *("greater length", "headers", "lists", "bold text", "emoji"),
        *signals.SIGNALS.values(),
        "an unusual length",
        "covering what the best variants say",
        "keeping to what the best variants say",
        "wording nearest to that of a good variant",
        *_likenesses("wording", "words and numbers", "meaning"),
    ),
    "image": (
        *("brightness", "contrast", "saturation", "sharpness", "a high resolution"),
        *features.SIGNALS.values(),
        "a look unlike the other variants'",
        *FAULTS,
        *_likenesses("a layout", "a palette", "a subject"),
    ),
}


class _Peers(NamedTuple):
    """Where the peers stand among the outputs, and how much each counts for each output."""

    places: tuple[Ints, Ints]
    others: Floats
    evenly: Floats
    by_strength: Floats
    lead: Floats  # Of a peer's variant over the others.


def traits(
    measures: Measures, views: list[Vectors], places: tuple[Ints, Ints], owner: Ints, strength: Floats
) -> Floats:
    """`owner` and `strength` are those of the peers' variants."""
    peers = _peers(measures, places, owner, strength[:, None])
    own, theirs = measures.style[:, :, None], measures.style[places][:, None]
    likenesses: list[Vectors] = [view @ view[places].mT for view in views]
    columns = [style_difference(own, theirs).mean(axis=2), measures.signals]
    columns += _of_texts(measures, peers, likenesses[0]) if measures.medium == "text" else _of_images(measures, peers)
    for likeness in likenesses:
        usual, closest = np.vecdot(peers.evenly, likeness), (peers.others * likeness).max(axis=2)
        columns += [usual, closest, np.vecdot(peers.evenly * peers.lead, likeness)]
    return np.dstack(columns)


def _peers(measures: Measures, places: tuple[Ints, Ints], owner: Ints, strength: Floats) -> _Peers:
    """Being like itself or its variant's other samples earns an output nothing. A peer's copy counts as the peer."""
    same = sameness(measures, measures.where(places))
    its_owner = np.take_along_axis(owner, same.argmax(axis=2), axis=1)
    is_copy = np.minimum(2 * same.max(axis=2, keepdims=True), 1)  # Wholly, as a sliver of a strong peer weighs much.
    others = 1 - is_copy * (its_owner[:, :, None] == owner[:, None])
    evenly, by_strength = _shares(others), _shares(others * np.exp(_FAVOUR * strength))
    return _Peers(places, others, evenly, by_strength, strength - np.vecdot(evenly, strength)[:, :, None])


def _of_texts(measures: Measures, peers: _Peers, wording: Vectors) -> list[Floats]:
    length = measures.signals[:, :, 0]
    grams = np.square(measures.pattern, dtype=np.float32).sum(axis=2)  # About how many distinct ones each text has.
    their_grams = grams[peers.places][:, None]
    in_common = peers.by_strength * wording * np.sqrt(grams[:, :, None] * their_grams)
    return [
        np.abs(length - length[peers.places].mean(axis=1, keepdims=True)),
        (in_common / (their_grams + 20)).sum(axis=2),
        in_common.sum(axis=2) / (grams + 20),
        np.vecdot(_shares(peers.others * np.exp(_NEARNESS * wording)), peers.lead),
    ]


def _of_images(measures: Measures, peers: _Peers) -> list[Floats]:
    """Straying from what good variants do is the only sign of a fault that no voted image had."""
    apart = np.log1p(squared_distances(measures.signals, measures.signals[peers.places]))
    beyond_best = measures.signals - peers.by_strength @ measures.signals[peers.places]
    signs = np.array([[fault.get(name, 0) for fault in _SIGNS_OF_FAULT.values()] for name in features.SIGNALS])
    faults = np.maximum(beyond_best @ (signs / np.abs(signs).sum(axis=0)), 0)
    return [np.vecdot(peers.evenly, apart), faults, np.vecdot(peers.by_strength, apart)]


def _shares(weights: Floats) -> Floats:
    shares: Floats = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-12)
    return shares
