"""The outputs that the checks read, and whether one variant's do something more often than the others'."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from arena.arenas.dataset import Outputs
from arena.audit.findings import Example, Mark
from arena.audit.ratings import MAX_MARKS
from arena.base.arrays import Bools, Ints, rows_by_label
from arena.evaluator.structs import Corpus
from arena.media.inspection import Inspection
from arena.media.text.shingles import one_line

MIN_PROMPTS = 10  # That a variant must have answered to be tested.
_OUTPUTS = 20_000  # First samples, shared among the variants.
_PROMPTS_EACH = (40, 500)
_SAMPLES = 3
_EXAMPLES = 3
LEVEL = 0.005  # The chance of a false alarm that each sign is allowed, over all its tests.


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
        return self.corpus.dataset.variants

    @cached_property
    def family(self) -> Ints:
        return self.corpus.families()

    @cached_property
    def answered(self) -> dict[int, Ints]:
        """Each variant's first samples."""
        return grouped(np.flatnonzero(self.first), self.variant)

    @cached_property
    def inspection(self) -> Inspection:
        descriptions, places = self.corpus.descriptions, self.places
        return self.outputs.medium.inspection(
            answers=[self.corpus.answers[place] for place in places],
            descriptions=None if descriptions is None else descriptions[places],
            style=self.outputs.style[places],
            family=self.family[self.variant],
            answered=self.answered,
        )

    @property
    def texts(self) -> list[str]:
        return self.inspection.texts

    def prompt_text(self, row: int) -> str:
        return self.corpus.prompt_texts.get(int(self.prompt[row]), "")

    def examples(self, rows: Iterable[int], excerpt: Callable[[str], str] = one_line) -> list[Example]:
        return [
            Example(
                self.corpus.prompt_ids[int(self.prompt[row])],
                f"({self.outputs.medium.one})"
                if self.outputs.medium.is_file
                else excerpt(self.texts[row]) or "(blank)",
            )
            for row in list(rows)[:_EXAMPLES]
        ]


def sample_of(corpus: Corpus, retired: Collection[int]) -> Sample | None:
    """None unless two variants have outputs that can be read."""
    outputs = corpus.dataset.outputs
    if outputs is None or (outputs.medium.is_file and corpus.descriptions is None):
        return None
    places = np.flatnonzero(~np.isin(outputs.prompt, list(retired)))
    variants = len(np.unique(outputs.variant[places]))
    if variants < 2:
        return None
    places = places[np.lexsort((outputs.sample[places], _prompt_order(outputs)[places], outputs.variant[places]))]
    variant, prompt = outputs.variant[places], outputs.prompt[places]
    new_variant = np.diff(variant, prepend=-1) != 0
    first = new_variant | (np.diff(prompt, prepend=-1) != 0)
    keep = _count_since(new_variant, np.cumsum(first)) < np.clip(_OUTPUTS // variants, *_PROMPTS_EACH)
    keep &= _count_since(first, np.arange(len(first))) < _SAMPLES
    return Sample(corpus, outputs, places[keep], variant[keep], prompt[keep], first[keep])


def grouped(rows: Ints, by: Ints) -> dict[int, Ints]:
    return {label: rows[places] for label, places in rows_by_label(by[rows]).items()}


def _prompt_order(outputs: Outputs) -> Ints:
    """For each output, its prompt's place in one order: the most answered first, and otherwise at random."""
    _, prompt, answers = np.unique(outputs.prompt, return_inverse=True, return_counts=True)
    tie_breaks = np.random.default_rng(0).random(len(answers))
    return np.argsort(np.lexsort((tie_breaks, -answers)))[prompt]


def _count_since(restarts: Bools, counter: Ints) -> Ints:
    since: Ints = counter - np.maximum.accumulate(np.where(restarts, counter, 0))
    return since


class Contrast(NamedTuple):
    """It happened `times` times in `among` for one variant, and `others` times in `among_others` for the rest."""

    times: int
    among: int
    others: int
    among_others: int

    @property
    def share(self) -> float:
        return self.times / max(self.among, 1)

    @property
    def usual(self) -> float:
        return self.others / max(self.among_others, 1)

    def p_value(self, tests: int) -> float:
        """Fisher's exact test, one-sided, with Bonferroni's correction."""
        from scipy.stats import hypergeom  # Slow to import, and few commands need it.

        chance = hypergeom.sf(self.times - 1, self.among + self.among_others, self.times + self.others, self.among)
        return min(float(chance) * tests, 1.0)

    def __str__(self) -> str:
        return f"{self.times:,} of {self.among:,} prompts ({self.share:.0%})"


def chart(shares: Mapping[str, float], stressed: str) -> list[Mark]:
    """In per cent: the variant in question, and the highest of the rest."""
    highest = sorted(shares, key=lambda name: (name != stressed, -shares[name], name))[:MAX_MARKS]
    return [Mark(name, round(100 * shares[name], 1), stressed=name == stressed) for name in highest]
