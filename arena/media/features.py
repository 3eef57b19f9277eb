"""Named features, and what they are computed from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from arena.base.arrays import Floats, Ints, Vectors
from arena.records import Steps

Bytes = NDArray[np.int8]
_Input = TypeVar("_Input")


@dataclass(frozen=True)
class Feature(Generic[_Input]):
    name: str
    words: str  # For having more of it, as in "Rewards long words".
    compute: Callable[[_Input], Any]
    # Features of one group point the same way, so that votes on one of them tell of the others.
    group: str | None = None
    expected: float = 0.0  # The log-odds for one standard deviation more, before a team's votes say otherwise.


class Task(NamedTuple):
    """What an output answers, and what it drew on."""

    prompt: str = ""
    reference: str = ""
    contexts: tuple[str, ...] = ()  # Retrieved passages.
    attachment: bytes | None = None
    steps: Steps = ()  # Of a transcript, before its final answer.


class Described(NamedTuple):
    signals: Vectors
    pattern: Bytes  # Such as a text's runs of characters, or an image's layout.
    material: Bytes  # Such as a text's words and numbers, or an image's palette.


@dataclass(frozen=True)
class Peers:
    """Outputs beside their peers, which are the voted variants' outputs on the same prompt.

    Arrays run over a batch of prompts, then outputs, and then peers where they have such an axis.
    """

    signal_names: list[str]
    described: Described
    style: Floats
    places: tuple[Ints, Ints]  # Where the peers stand among the outputs.
    likenesses: list[Vectors]  # The cosines in each view: pattern, material and any embedding.
    others: Floats  # 1 for a peer of another variant, and 0 for the output's own.
    evenly: Floats  # Shares that sum to 1 over those others: equal ones,
    by_strength: Floats  # and ones that favour the best variants.
    lead: Floats  # Of a peer's variant over the others.

    def signal(self, name: str) -> Vectors:
        return self.described.signals[:, :, self.signal_names.index(name)]


def relative_difference(a: Floats, b: Floats) -> Floats:
    return (a - b) / (a + b + 1)


def shares(weights: Floats) -> Floats:
    normalised: Floats = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-12)
    return normalised


def as_bytes(vectors: Vectors | Floats) -> Bytes:
    """Each scaled to fill the range, since only its direction matters."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True, initial=1e-12)
    rounded: Bytes = np.rint(vectors * (127 / largest)).astype(np.int8)
    return rounded
