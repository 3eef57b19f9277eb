"""A corpus's outputs as numbers. From here on there is no text or image, and no variant has a name."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from arena.arenas.snapshot import NONE, Outputs
from arena.base.arrays import Floats, Ints
from arena.base.kernels import Vectors, squared_distances, unit_rows
from arena.errors import InvalidInput
from arena.evaluator.structs import Corpus
from arena.judges.opinions import centred
from arena.media.image import features
from arena.media.text.answers import with_unix_line_ends
from arena.media.text.signals import SIGNALS, plain, signals
from arena.media.text.sketches import GRAM_SKETCH_SIZE, WORD_SKETCH_SIZE, gram_sketch, word_sketch
from arena.media.text.style import length
from arena.records import Medium

Bytes = NDArray[np.int8]

_SAME_LOOK = 0.25  # The squared distance, in signals and layout, within which two images pass for each other.
_LAYOUT_WEIGHT = 4.0

# Any two texts that differ can be told apart. Images cannot, so a faint difference is never scaled up past this.
_FAINTEST: dict[Medium, float] = {"text": 0.0, "image": 0.3}


@dataclass(frozen=True)
class Measures:
    """One row per output. The first three are hashes of content, so they mean the same in a later corpus."""

    prompt: Ints
    digest: Ints  # Of the prompt and the answer.
    essence: Ints  # Of the prompt and the answer without its Markdown.
    style: Floats
    signals: Vectors
    pattern: Bytes  # A text's runs of characters, or an image's layout.
    material: Bytes  # A text's words and numbers, or an image's palette.
    embeddings: Bytes  # No columns if there are none.
    opinions: Floats  # A column for each judge, from the mean on the prompt. NaN where unknown.
    medium: Medium

    def __len__(self) -> int:
        return len(self.prompt)

    @property
    def faintest(self) -> float:
        return _FAINTEST[self.medium]

    def where(self, rows: Ints | tuple[Ints, Ints]) -> Self:
        return replace(self, **{name: column[rows] for name, column in self._columns().items()})

    def joined(self, other: Self, axis: int = 0) -> Self:
        theirs = other._columns()
        both: dict[str, Any] = {
            name: np.concatenate([own, theirs[name]], axis) for name, own in self._columns().items()
        }
        return replace(self, **both)

    def views(self, rows: Ints | slice = slice(None)) -> list[Vectors]:
        """The rows as unit vectors, once for each way of telling how alike two outputs are."""
        return [unit_rows(view[rows]) for view in (self.pattern, self.material, self.embeddings) if view.shape[-1]]

    def _columns(self) -> dict[str, Any]:
        return {name: column for name, column in vars(self).items() if name != "medium"}


def sameness(first: Measures, second: Measures) -> Floats:
    """For each prompt of a batch, 1 where a voter would take two outputs for the same. For images it fades to 0."""
    equal: Floats = np.equal(first.essence[:, :, None], second.essence[:, None]).astype(np.float64)
    if first.medium == "text":
        return equal
    layouts = squared_distances(unit_rows(first.pattern), unit_rows(second.pattern))
    apart = squared_distances(first.signals, second.signals) + _LAYOUT_WEIGHT * layouts
    return np.maximum(equal, np.exp(-apart / _SAME_LOOK))


def outputs_of(corpus: Corpus) -> Outputs:
    if corpus.snapshot.outputs is None:
        raise InvalidInput("The evaluator needs outputs.")
    return corpus.snapshot.outputs


def measures_of(corpus: Corpus, known: Measures | None = None) -> Measures:
    """Texts among `known` are copied, not measured again. Judges are in the order of their names."""
    outputs = outputs_of(corpus)
    embeddings = _as_bytes(np.empty((len(outputs), 0)) if corpus.embeddings is None else corpus.embeddings)
    if outputs.medium == "image":
        return _of_images(corpus, embeddings)
    return _of_texts(corpus, outputs.prompt, corpus.answers, outputs.style, embeddings, _opinions(corpus), known)


def digests_of(corpus: Corpus) -> Ints:
    return _hashes(corpus, outputs_of(corpus).prompt, corpus.answers)[1]


def rewritten(corpus: Corpus, rows: Ints, measures: Measures, answers: list[str]) -> Measures:
    """`measures`, which are the corpus's `rows`, with these plain answers. They keep their embeddings and opinions."""
    style = np.zeros_like(measures.style)
    style[:, 0] = [length(answer) for answer in answers]
    prompt = outputs_of(corpus).prompt[rows]
    return _of_texts(corpus, prompt, answers, style, measures.embeddings, measures.opinions, measures)


def _of_images(corpus: Corpus, embeddings: Bytes) -> Measures:
    outputs = outputs_of(corpus)
    if corpus.pictures is None or corpus.pictures.shape != (len(outputs), features.SIZE):
        raise InvalidInput("The evaluator needs a description of every image.")
    prompt, digest = _hashes(corpus, outputs.prompt, corpus.answers)
    found, layout, palette = features.parts(corpus.pictures)
    views = _as_bytes(layout), _as_bytes(palette), embeddings
    return Measures(prompt, digest, digest, outputs.style, found, *views, _opinions(corpus), "image")


def _of_texts(
    corpus: Corpus,
    prompt: Ints,
    answers: list[str],
    style: Floats,
    embeddings: Bytes,
    opinions: Floats,
    known: Measures | None,
) -> Measures:
    keys, digests = _hashes(corpus, prompt, answers)
    measures = Measures(
        prompt=keys,
        digest=digests,
        essence=np.empty(len(answers), np.int64),
        style=style,
        signals=np.empty((len(answers), len(SIGNALS)), np.float32),
        pattern=np.empty((len(answers), GRAM_SKETCH_SIZE), np.int8),
        material=np.empty((len(answers), WORD_SKETCH_SIZE), np.int8),
        embeddings=embeddings,
        opinions=opinions,
        medium="text",
    )
    twin, numbers = _twins(digests, known), prompt.tolist()
    if known and known.medium == "text":
        for name in ("essence", "signals", "pattern", "material"):
            getattr(measures, name)[twin != NONE] = getattr(known, name)[twin[twin != NONE]]
    for row in sorted(np.flatnonzero(twin == NONE).tolist(), key=numbers.__getitem__):  # `signals` remembers prompts.
        text = plain(answers[row])
        measures.essence[row] = _hash(f"{keys[row]}\0{text}")
        measures.signals[row] = signals(text, corpus.prompt_texts.get(numbers[row], ""))
        measures.pattern[row] = gram_sketch(text).clip(-127, 127)
        measures.material[row] = word_sketch(text).clip(-127, 127)
    return measures


def _opinions(corpus: Corpus) -> Floats:
    outputs, votes = outputs_of(corpus), corpus.snapshot.votes
    voted = np.isin(outputs.variant, votes.variants)
    columns = [centred(corpus.opinions[judge], outputs.prompt, voted) for judge in sorted(corpus.opinions)]
    return np.column_stack([np.empty((len(outputs), 0)), *columns])


def _hashes(corpus: Corpus, prompt: Ints, answers: list[str]) -> tuple[Ints, Ints]:
    """Of each answer's prompt, and of the two together."""
    numbers = prompt.tolist()
    keys = {n: _hash(f"{corpus.prompt_ids.get(n, n)}\0{corpus.prompt_texts.get(n, '')}") for n in set(numbers)}
    digests = [_hash(f"{keys[number]}\0{answer}") for number, answer in zip(numbers, answers, strict=True)]
    return np.array([keys[number] for number in numbers], np.int64), np.array(digests, np.int64)


def _twins(digests: Ints, known: Measures | None) -> Ints:
    """For each answer, a row of `known` that has it as its answer or as its plain answer, or `NONE`."""
    hashes = (known.essence, known.digest) if known else ()
    row_of = {found: row for column in hashes for row, found in enumerate(column.tolist())}
    return np.array([row_of.get(digest, NONE) for digest in digests.tolist()], np.int64)


def _hash(text: str) -> int:
    content = with_unix_line_ends(text).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), signed=True)


def _as_bytes(vectors: Vectors | Floats) -> Bytes:
    largest = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-12)
    rounded: Bytes = np.rint(vectors * (127 / largest)).astype(np.int8)
    return rounded
