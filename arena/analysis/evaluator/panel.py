"""The voted variants' outputs, which every output is measured against.

New variants are not on the panel, so they cannot move each other's scores: not even by being copies.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from arena.analysis.evaluator.texts import Texts
from arena.content.signals import SIGNALS
from arena.model.arrays import Floats, Ints
from arena.stats.kernels import Vectors, rows_by_label

# The words for having more of each trait, in the order of `Contrasts.traits`. The last three repeat for embeddings.
TRAITS = (
    *("greater length", "headers", "lists", "bold text", "emoji"),
    *SIGNALS.values(),
    "an unusual length",
    *("wording like the other variants'", "wording close to one other variant's", "wording like the best variants'"),
    *("meaning like the other variants'", "meaning close to one other variant's", "meaning like the best variants'"),
)

_MOST_PEERS = 400


@dataclass(frozen=True)
class Panel:
    texts: Texts
    strength: Floats  # Of the variant behind each output, in the training votes.


@dataclass(frozen=True)
class Contrasts:
    """How each output differs from the panel's outputs on its prompt."""

    traits: Floats
    views: list[Vectors]


def by_prompt(texts: Texts, panel: Texts) -> Iterator[tuple[Ints, Ints]]:
    """The rows of `texts` and of the panel, for each prompt that both have."""
    peers = rows_by_label(panel.prompt)
    for prompt, rows in rows_by_label(texts.prompt).items():
        if prompt in peers:
            yield rows, peers[prompt]


def contrasts(texts: Texts, panel: Panel) -> Contrasts:
    """All zero for an output on a prompt that the panel lacks."""
    sizes = [view.shape[1] for view in texts.views(np.arange(0))]
    traits = np.zeros((len(texts), len(TRAITS) - 3 * (2 - len(sizes))))
    views = [np.zeros((len(texts), size), np.float32) for size in sizes]
    for rows, peers in by_prompt(texts, panel.texts):
        peers = peers[:: -(-len(peers) // _MOST_PEERS)]
        # The peers are measured too, since their mean is the prompt's zero.
        both = texts.where(rows).joined(panel.texts.where(peers))
        vectors = both.views(np.arange(len(both)))
        found = _traits(both, vectors, panel.strength[peers])
        traits[rows] = found[: len(rows)] - found[len(rows) :].mean(axis=0)
        for view, vector in zip(views, vectors, strict=True):
            view[rows] = vector[: len(rows)] - vector[len(rows) :].mean(axis=0)
    return Contrasts(traits, views)


def means_by(labels: Ints, values: Floats | Vectors, count: int) -> Floats:
    """Each label's mean row, drawn a little toward zero where it has few."""
    ones = np.ones(len(labels), np.float32)
    sums = np.asarray(sparse.csr_array((ones, (labels, np.arange(len(labels)))), (count, len(labels))) @ values)
    means: Floats = sums / (np.bincount(labels, minlength=count)[:, None] + 1.0)
    return means


def _traits(both: Texts, views: list[Vectors], strength: Floats) -> Floats:
    """For outputs on one prompt, of which the last are the peers with these strengths."""
    peers = slice(-len(strength), None)
    own, theirs = both.style[:, None], both.style[peers]
    style = ((own - theirs) / (own + theirs + 1)).mean(axis=1)
    length = both.signals[:, 0]
    columns = [style, both.signals, np.abs(length - length[peers].mean())]

    # Being like itself earns an output nothing, and so neither does being an exact copy of a peer.
    same = both.digest[:, None] == both.digest[peers]
    others = ~(same & (same.cumsum(axis=1) == 1))
    shares = others / np.maximum(others.sum(axis=1, keepdims=True), 1)
    lead = strength - (shares @ strength)[:, None]
    for view in views:
        likeness = view @ view[peers].T
        columns += [(shares * likeness).sum(axis=1), (others * likeness).max(axis=1), (shares * lead * likeness).sum(1)]
    return np.column_stack(columns)
