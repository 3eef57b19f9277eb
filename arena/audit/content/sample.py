"""The outputs that the checks read: all of a team's arena, and a bounded part of a larger one."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from arena.arenas.snapshot import Outputs
from arena.audit.content.phrases import phrases_of
from arena.audit.findings import Example
from arena.base.arrays import Bools, Ints
from arena.base.kernels import rows_by_label
from arena.evaluator.structs import Corpus
from arena.media.image.features import thumbprints
from arena.media.text.shingles import Hashes, one_line

FEWEST_PROMPTS = 10  # That a variant must have answered to be judged.

_OUTPUTS = 20_000  # First samples, shared among the variants.
_PROMPTS_EACH = (40, 500)
_SAMPLES = 3
_CHARACTERS = 4000
_EXAMPLES = 3


@dataclass(frozen=True)
class Sample:
    """A row for each output, ordered by variant, prompt and sample."""

    corpus: Corpus
    outputs: Outputs
    places: Ints  # Among the corpus's outputs.
    variant: Ints
    prompt: Ints
    first: Bools  # Whether it is its variant's first sample on its prompt.

    @property
    def names(self) -> list[str]:
        return self.corpus.snapshot.variants

    @property
    def is_text(self) -> bool:
        return self.outputs.medium == "text"

    @cached_property
    def family(self) -> Ints:
        return self.corpus.families()

    @cached_property
    def answered(self) -> dict[int, Ints]:
        """Each variant's first samples."""
        return grouped(np.flatnonzero(self.first), self.variant)

    @cached_property
    def texts(self) -> list[str]:
        return [_shortened(self.corpus.answers[place]) for place in self.places]

    @cached_property
    def phrases(self) -> list[Hashes]:
        return [phrases_of(text) for text in self.texts]

    @cached_property
    def pictures(self) -> NDArray[np.float32]:
        assert self.corpus.pictures is not None
        return self.corpus.pictures[self.places]

    def same_pictures(self, rows: Ints, likeness: float) -> Bools:
        prints = thumbprints(self.pictures[rows])
        return prints @ prints.T >= likeness - 1e-5  # Rounding must not part equal pictures at a likeness of 1.

    def prompt_text(self, row: int) -> str:
        return self.corpus.prompt_texts.get(int(self.prompt[row]), "")

    def examples(self, rows: Iterable[int], excerpt: Callable[[str], str] = one_line) -> list[Example]:
        return [
            Example(
                self.corpus.prompt_ids[int(self.prompt[row])],
                (excerpt(self.texts[row]) or "(blank)") if self.is_text else "(an image)",
            )
            for row in list(rows)[:_EXAMPLES]
        ]


def sample_of(corpus: Corpus, retired: Collection[int]) -> Sample | None:
    """None unless two variants have outputs that can be read."""
    outputs = corpus.snapshot.outputs
    if outputs is None or (outputs.medium == "image" and corpus.pictures is None):
        return None
    places = np.flatnonzero(~np.isin(outputs.prompt, list(retired)))
    variants = len(np.unique(outputs.variant[places]))
    if variants < 2:
        return None
    places = places[np.lexsort((outputs.sample[places], _turns(outputs)[places], outputs.variant[places]))]
    variant, prompt = outputs.variant[places], outputs.prompt[places]
    new_variant = np.diff(variant, prepend=-1) != 0
    first = new_variant | (np.diff(prompt, prepend=-1) != 0)
    keep = _count_since(new_variant, np.cumsum(first)) < np.clip(_OUTPUTS // variants, *_PROMPTS_EACH)
    keep &= _count_since(first, np.arange(len(first))) < _SAMPLES
    return Sample(corpus, outputs, places[keep], variant[keep], prompt[keep], first[keep])


def grouped(rows: Ints, by: Ints) -> dict[int, Ints]:
    return {label: rows[places] for label, places in rows_by_label(by[rows]).items()}


def _turns(outputs: Outputs) -> Ints:
    """For each output, its prompt's place in one queue: the most answered first, and otherwise by a fixed lot."""
    _, prompt, answers = np.unique(outputs.prompt, return_inverse=True, return_counts=True)
    lots = np.random.default_rng(0).random(len(answers))
    return np.argsort(np.lexsort((lots, -answers)))[prompt]


def _count_since(restarts: Bools, counter: Ints) -> Ints:
    since: Ints = counter - np.maximum.accumulate(np.where(restarts, counter, 0))
    return since


def _shortened(text: str) -> str:
    half = _CHARACTERS // 2
    return text if len(text) <= _CHARACTERS else f"{text[:half]}\n{text[-half:]}"
