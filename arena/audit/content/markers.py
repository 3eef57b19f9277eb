"""What a voter could notice in an output: its phrases and its format, or an image's shape and its spots."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from arena.audit.content.phrases import PHRASE_WORDS, phrases_in_order
from arena.audit.content.sample import Sample
from arena.media.image import features
from arena.media.text.shingles import Hashes, one_line, words_of
from arena.media.text.style import TERMS

_STYLES = {"headers": "its headers", "lists": "its lists", "bold": "its bold text", "emoji": "its emoji"}
_FORMATS = {
    "its code blocks": re.compile("```"),
    "its tables": re.compile(r"\|[ :]*---"),
    "its typeset formulas": re.compile(r"\\[(\[]|\\boxed"),
    "its curly quotes": re.compile("[‘’“”]"),
    "its long dashes": re.compile("—"),
    "its spaces before punctuation": re.compile(r" [,.](?: |\Z)"),
    "its stray tokens or tags": re.compile(r"</s>|<\|\w+\|>|\[/INST\]|<(?:unk|pad|eos|end_of_turn)>"),
    "its lack of capital letters": re.compile(r"\A\s*[a-z][^A-Z]{40,}+\Z"),
    "its lack of small letters": re.compile(r"\A\s*[A-Z][^a-z]{40,}+\Z"),
}
_FORMAT_NAMES = [*_STYLES.values(), *_FORMATS]

_SHAPE_STEP = 0.05  # In the log of width over height.
_GRID = 16  # A thumbprint begins with a square of so many cells a side.
_SPOT = 2.0  # How far a cell stands out from its neighbours, in its own image's standard deviations.
_THIRDS = ("top left", "top", "top right", "left", "centre", "right", "bottom left", "bottom", "bottom right")

_VOTERS_KNOW = "Voters who have learnt this are no longer blind to it."


class Habits(NamedTuple):
    """Habits of one sort, each known by a number."""

    sign: str
    by_output: list[Hashes]
    describe: Callable[[int], str]
    next_step: str
    excerpt: Callable[[int, str], str] = lambda _habit, text: one_line(text)


def habits_of(sample: Sample) -> list[Habits]:
    if sample.is_text:
        return [_phrases(sample), _formats(sample)]
    signals, layouts, _ = features.parts(sample.pictures)
    return [_shapes(signals), _spots(layouts)]


def _phrases(sample: Sample) -> Habits:
    advice = f"{_VOTERS_KNOW} Strip the phrase from its outputs, or give every variant the same instructions."
    return Habits("phrase", sample.phrases, lambda _: "a stock phrase", advice, _from_phrase)


def _from_phrase(phrase: int, text: str) -> str:
    words = words_of(text)
    last_word = int(np.argmax(phrases_in_order(words.hashes) == np.uint64(phrase)))
    before = words.ends[: max(last_word - PHRASE_WORDS + 1, 0)]
    return one_line(words.text[before[-1] :].lstrip(".,;:!?") if len(before) else text)


def _formats(sample: Sample) -> Habits:
    styles = sample.outputs.style[sample.places][:, [TERMS.index(term) for term in _STYLES]] > 0
    formats = [[pattern.search(text) is not None for pattern in _FORMATS.values()] for text in sample.texts]
    advice = f"{_VOTERS_KNOW} Ask every variant for the same format, and read the standings with style control."
    return Habits("format", _numbers(np.hstack([styles, formats])), _FORMAT_NAMES.__getitem__, advice)


def _shapes(signals: NDArray[np.float32]) -> Habits:
    steps = np.round(signals[:, list(features.SIGNALS).index("width")] / _SHAPE_STEP).astype(np.int64)
    known, shapes = np.unique(steps, return_inverse=True)

    def describe(shape: int) -> str:
        return f"the shape of its images, about {math.exp(known[shape] * _SHAPE_STEP):.1f} times as wide as high"

    advice = f"{_VOTERS_KNOW} Make every variant's images in the same shape."
    return Habits("shape", list(shapes.astype(np.uint64)[:, None]), describe, advice)


def _spots(layouts: NDArray[np.float32]) -> Habits:
    cells = layouts[:, : _GRID**2].reshape(-1, _GRID, _GRID)
    relief = (cells - median_filter(cells, (1, 5, 5), mode="mirror")).reshape(len(cells), -1)
    least = _SPOT * relief.std(axis=1, keepdims=True) + 1e-3  # A plain picture has no spots.

    def describe(spot: int) -> str:
        is_dark, row, column = np.unravel_index(spot, (2, _GRID, _GRID))
        place = _THIRDS[3 * (3 * row // _GRID) + 3 * column // _GRID]
        return f"a {'dark' if is_dark else 'light'} mark at the {place} of its images"

    advice = f"{_VOTERS_KNOW} Look for a watermark or a border, and turn it off or crop every variant's images alike."
    return Habits("mark", _numbers(np.hstack([relief > least, relief < -least])), describe, advice)


def _numbers(shown: NDArray[np.bool_]) -> list[Hashes]:
    return [np.flatnonzero(row).astype(np.uint64) for row in shown]
