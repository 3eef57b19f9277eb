"""The voted variants' outputs, which every output is measured against.

New variants are not on the panel, so they cannot move each other's scores: not even by being copies.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from arena.analysis.evaluator.texts import Texts
from arena.content.signals import SIGNALS
from arena.model.arrays import Floats, Ints
from arena.stats.kernels import Vectors, rows_by_label

# The words for having more of each trait, in the order of `Contrasts.traits`. The last three need embeddings.
TRAITS = (
    *("greater length", "headers", "lists", "bold text", "emoji"),
    *SIGNALS.values(),
    "an unusual length",
    "covering what the best variants say",
    "keeping to what the best variants say",
    "wording nearest to that of a good variant",
    *(
        f"{view} {like}"
        for view in ("wording", "words and numbers", "meaning")
        for like in ("like the other variants'", "close to one other variant's", "like the best variants'")
    ),
)

_FAVOUR = 2.0  # How much more a peer counts as one of the best, in logs, for each log-odds of strength.
_NEARNESS = 12.0  # The same for counting as the nearest, for each unit of likeness.
_MOST_PEERS = 400
_BATCH_ROWS = 256  # Small enough to stay in the cache.


@dataclass(frozen=True)
class Panel:
    texts: Texts
    owner: Ints  # Equal for the outputs of one variant.
    strength: Floats  # Of that variant, in the training votes.


@dataclass(frozen=True)
class Contrasts:
    """How each output differs from the panel's outputs on its prompt."""

    traits: Floats
    views: list[Vectors]

    def where(self, rows: Ints) -> "Contrasts":
        return Contrasts(self.traits[rows], [view[rows] for view in self.views])


def by_prompt(texts: Texts, panel: Texts, most_peers: int | None = None) -> Iterator[tuple[Ints, Ints]]:
    """The rows of `texts` and of the panel on the prompts that both have, as tables with a line for each prompt.

    Prompts with equal numbers of rows come in batches, since most are too small to be worth a call to numpy.
    """
    peers_on = rows_by_label(panel.prompt)
    by_shape: defaultdict[tuple[int, int], list[tuple[Ints, Ints]]] = defaultdict(list)
    for prompt, rows in rows_by_label(texts.prompt).items():
        if prompt in peers_on:
            peers = peers_on[prompt][:most_peers]
            by_shape[len(rows), len(peers)].append((rows, peers))
    for shape, prompts in by_shape.items():
        batch = max(_BATCH_ROWS // sum(shape), 1)
        for start in range(0, len(prompts), batch):
            row_lines, peer_lines = zip(*prompts[start : start + batch], strict=True)
            yield np.array(row_lines), np.array(peer_lines)


def contrasts(texts: Texts, panel: Panel) -> Contrasts:
    """All zero for an output on a prompt that the panel lacks."""
    sizes = [view.shape[1] for view in texts.views(slice(0))]
    traits = np.zeros((len(texts), len(TRAITS) - 3 * (3 - len(sizes))))
    views = [np.zeros((len(texts), size), np.float32) for size in sizes]
    for rows, peers in by_prompt(texts, panel.texts, _MOST_PEERS):
        # The peers are measured too, since their mean is the prompt's zero.
        together, places = _with_peers(texts.where(rows), panel.texts, peers)
        vectors, own = together.views(), np.s_[:, : rows.shape[1]]
        found = _traits(together, vectors, places, panel.owner[peers], panel.strength[peers][:, None])
        traits[rows] = found[own] - found[places].mean(axis=1, keepdims=True)
        for view, vector in zip(views, vectors, strict=True):
            view[rows] = vector[own] - vector[places].mean(axis=1, keepdims=True)
    return Contrasts(traits, views)


def means_by(labels: Ints, values: Floats | Vectors, count: int) -> Floats:
    """Each label's mean row, drawn a little toward zero where it has few."""
    ones = np.ones(len(labels), np.float32)
    sums = np.asarray(sparse.csr_array((ones, (labels, np.arange(len(labels)))), (count, len(labels))) @ values)
    means: Floats = sums / (np.bincount(labels, minlength=count)[:, None] + 1.0)
    return means


def _with_peers(texts: Texts, panel: Texts, peers: Ints) -> tuple[Texts, tuple[Ints, Ints]]:
    """The texts, followed by the peers unless all are among them already, and where each peer then stands."""
    lines, same = np.arange(len(peers))[:, None], panel.digest[peers, None] == texts.digest[:, None]
    if same.any(axis=2).all():
        return texts, (lines, same.argmax(axis=2))
    return texts.joined(panel.where(peers), axis=1), (lines, same.shape[2] + np.arange(peers.shape[1]))


def _traits(texts: Texts, views: list[Vectors], peers: tuple[Ints, Ints], owner: Ints, strength: Floats) -> Floats:
    """For a batch of prompts. Arrays run over prompts, then outputs, and then peers where they have such an axis."""
    own, theirs = texts.style[:, :, None], texts.style[peers][:, None]
    length = texts.signals[:, :, 0]
    columns = [((own - theirs) / (own + theirs + 1)).mean(axis=2), texts.signals]
    columns.append(np.abs(length - length[peers].mean(axis=1, keepdims=True)))

    # Being like itself or its variant's other samples earns an output nothing. A copy of a peer counts as that peer.
    same = texts.wording[:, :, None] == texts.wording[peers][:, None]
    its_owner = np.where(same.any(axis=2), np.take_along_axis(owner, same.argmax(axis=2), axis=1), -1)
    others = (its_owner[:, :, None] != owner[:, None]).astype(np.float64)
    evenly, by_strength = _shares(others), _shares(others * np.exp(_FAVOUR * strength))
    lead = strength - np.vecdot(evenly, strength)[:, :, None]
    likenesses = [view @ view[peers].mT for view in views]

    grams = np.square(texts.grams, dtype=np.float32).sum(axis=2)  # About how many distinct ones each text has.
    their_grams = grams[peers][:, None]
    in_common = by_strength * likenesses[0] * np.sqrt(grams[:, :, None] * their_grams)
    columns += [(in_common / (their_grams + 20)).sum(axis=2), in_common.sum(axis=2) / (grams + 20)]
    columns.append(np.vecdot(_shares(others * np.exp(_NEARNESS * likenesses[0])), lead))
    for likeness in likenesses:
        columns += [np.vecdot(evenly, likeness), (others * likeness).max(axis=2), np.vecdot(evenly * lead, likeness)]
    return np.dstack(columns)


def _shares(weights: Floats) -> Floats:
    shares: Floats = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-12)
    return shares
