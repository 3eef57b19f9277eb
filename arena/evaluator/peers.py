"""The voted variants' outputs, which every output is measured against.

New variants are not peers, so they cannot move each other's scores: not even by being copies.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from arena.base.arrays import Floats, Ints, Vectors, rows_by_label
from arena.evaluator.features import computed, features_of
from arena.evaluator.measures import Measures
from arena.media.features import Feature, Peers
from arena.media.medium import Medium

_MAX_PEERS = 400
_BATCH_ROWS = 256  # Small enough to stay in the cache.


@dataclass(frozen=True)
class PeerSet:
    measures: Measures
    owner: Ints  # Equal for the outputs of one variant.
    strength: Floats  # Of that variant, in the training votes.


@dataclass(frozen=True)
class Contrasts:
    """How each output differs from the peers on its prompt."""

    features: Floats
    views: list[Vectors]
    opinions: Floats
    medium: Medium
    named: list[Feature[Peers]]  # What each column of `features` is.

    def where(self, rows: Ints) -> "Contrasts":
        return replace(
            self, features=self.features[rows], views=[view[rows] for view in self.views], opinions=self.opinions[rows]
        )


def by_prompt(measures: Measures, peer_set: Measures, most_peers: int | None = None) -> Iterator[tuple[Ints, Ints]]:
    """The rows of `measures` and of the peers on the prompts that both have, as tables with a line for each prompt.

    Prompts with equal numbers of rows come in batches, since most are too small to be worth a call to numpy.
    """
    peers_on = rows_by_label(peer_set.prompt)
    by_shape: defaultdict[tuple[int, int], list[tuple[Ints, Ints]]] = defaultdict(list)
    for prompt, rows in rows_by_label(measures.prompt).items():
        if prompt in peers_on:
            peers = peers_on[prompt][:most_peers]
            by_shape[len(rows), len(peers)].append((rows, peers))
    for shape, prompts in by_shape.items():
        batch = max(_BATCH_ROWS // sum(shape), 1)
        for start in range(0, len(prompts), batch):
            row_lines, peer_lines = zip(*prompts[start : start + batch], strict=True)
            yield np.array(row_lines), np.array(peer_lines)


def contrasts(measures: Measures, peer_set: PeerSet) -> Contrasts:
    """All zero for an output on a prompt that has no peers."""
    sizes = [view.shape[1] for view in measures.views(slice(0))]
    differences = np.zeros((len(measures), len(features_of(measures))))
    views = [np.zeros((len(measures), size), np.float32) for size in sizes]
    for rows, peers in by_prompt(measures, peer_set.measures, _MAX_PEERS):
        # The peers are measured too, since their mean is the prompt's zero.
        together, places = _with_peers(measures.where(rows), peer_set.measures, peers)
        vectors, own = together.views(), np.s_[:, : rows.shape[1]]
        found = computed(together, vectors, places, peer_set.owner[peers], peer_set.strength[peers])
        differences[rows] = found[own] - found[places].mean(axis=1, keepdims=True)
        for view, vector in zip(views, vectors, strict=True):
            view[rows] = vector[own] - vector[places].mean(axis=1, keepdims=True)
    return Contrasts(differences, views, measures.opinions, measures.medium, features_of(measures))


def means_by(labels: Ints, values: Floats | Vectors, count: int) -> Floats:
    """Each label's mean row, drawn a little toward zero where it has few."""
    ones = np.ones(len(labels), np.float32)
    sums = np.asarray(sparse.csr_array((ones, (labels, np.arange(len(labels)))), (count, len(labels))) @ values)
    means: Floats = sums / (np.bincount(labels, minlength=count)[:, None] + 1.0)
    return means


def _with_peers(measures: Measures, peer_set: Measures, peers: Ints) -> tuple[Measures, tuple[Ints, Ints]]:
    """The measures, followed by the peers unless all are among them already, and where each peer then stands."""
    lines, same = np.arange(len(peers))[:, None], peer_set.digest[peers, None] == measures.digest[:, None]
    if same.any(axis=2).all():
        return measures, (lines, same.argmax(axis=2))
    return measures.joined(peer_set.where(peers), axis=1), (lines, same.shape[2] + np.arange(peers.shape[1]))
