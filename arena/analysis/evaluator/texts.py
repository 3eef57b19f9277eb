"""A corpus's outputs as numbers. From here on there is no text, and no variant has a name."""

import hashlib
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from arena.content.answers import with_unix_line_ends
from arena.content.signals import SIGNALS, plain, signals
from arena.content.sketches import GRAM_SKETCH_SIZE, WORD_SKETCH_SIZE, gram_sketch, word_sketch
from arena.content.style import length
from arena.errors import InvalidInput
from arena.model.arrays import Floats, Ints
from arena.model.evaluator import Corpus
from arena.model.snapshot import NONE, Outputs
from arena.stats.kernels import Vectors, unit_rows

Bytes = NDArray[np.int8]


@dataclass(frozen=True)
class Texts:
    """One row per output. The first three are hashes of content, so they mean the same in a later corpus."""

    prompt: Ints
    digest: Ints  # Of the prompt and the answer.
    wording: Ints  # Of the prompt and the plain answer.
    style: Floats
    signals: Vectors
    grams: Bytes
    words: Bytes
    embeddings: Bytes  # No columns if there are none.

    def __len__(self) -> int:
        return len(self.prompt)

    def where(self, rows: Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def joined(self, other: Self, axis: int = 0) -> Self:
        names = [field.name for field in fields(self)]
        return type(self)(*(np.concatenate([getattr(self, name), getattr(other, name)], axis) for name in names))

    def views(self, rows: Ints | slice = slice(None)) -> list[Vectors]:
        """The rows as unit vectors, once for each way of telling how alike two outputs are."""
        return [unit_rows(view[rows]) for view in (self.grams, self.words, self.embeddings) if view.shape[-1]]


def outputs_of(corpus: Corpus) -> Outputs:
    if corpus.snapshot.outputs is None:
        raise InvalidInput("The evaluator needs outputs.")
    return corpus.snapshot.outputs


def texts_of(corpus: Corpus, known: Texts | None = None) -> Texts:
    """Outputs among `known` are copied, not measured again."""
    outputs = outputs_of(corpus)
    embeddings = np.empty((len(outputs), 0)) if corpus.embeddings is None else corpus.embeddings
    return _measured(corpus, outputs.prompt, corpus.answers, outputs.style, _as_bytes(embeddings), known)


def rewritten(corpus: Corpus, rows: Ints, texts: Texts, answers: list[str]) -> Texts:
    """`texts`, which are the corpus's `rows`, with these plain answers in their place. They keep their embeddings."""
    style = np.zeros_like(texts.style)
    style[:, 0] = [length(answer) for answer in answers]
    return _measured(corpus, outputs_of(corpus).prompt[rows], answers, style, texts.embeddings, texts)


def without_embeddings(texts: Texts) -> Texts:
    return replace(texts, embeddings=texts.embeddings[:, :0])


def _measured(
    corpus: Corpus, prompt: Ints, answers: list[str], style: Floats, embeddings: Bytes, known: Texts | None
) -> Texts:
    numbers = prompt.tolist()
    keys = {n: _hash(f"{corpus.prompt_ids.get(n, n)}\0{corpus.prompt_texts.get(n, '')}") for n in set(numbers)}
    digests = [_hash(f"{keys[number]}\0{answer}") for number, answer in zip(numbers, answers, strict=True)]
    texts = Texts(
        prompt=np.array([keys[number] for number in numbers], np.int64),
        digest=np.array(digests, np.int64),
        wording=np.empty(len(answers), np.int64),
        style=style,
        signals=np.empty((len(answers), len(SIGNALS)), np.float32),
        grams=np.empty((len(answers), GRAM_SKETCH_SIZE), np.int8),
        words=np.empty((len(answers), WORD_SKETCH_SIZE), np.int8),
        embeddings=embeddings,
    )
    twin = _twins(digests, known)
    if known:
        for name in ("wording", "signals", "grams", "words"):
            getattr(texts, name)[twin != NONE] = getattr(known, name)[twin[twin != NONE]]
    for row in sorted(np.flatnonzero(twin == NONE).tolist(), key=numbers.__getitem__):  # `signals` remembers prompts.
        text, number = plain(answers[row]), numbers[row]
        texts.wording[row] = _hash(f"{keys[number]}\0{text}")
        texts.signals[row] = signals(text, corpus.prompt_texts.get(number, ""))
        texts.grams[row], texts.words[row] = gram_sketch(text).clip(-127, 127), word_sketch(text).clip(-127, 127)
    return texts


def _twins(digests: list[int], known: Texts | None) -> Ints:
    """For each answer, a row of `known` that has it as its answer or as its plain answer, or `NONE`."""
    hashes = (known.wording, known.digest) if known else ()
    row_of = {found: row for column in hashes for row, found in enumerate(column.tolist())}
    return np.array([row_of.get(digest, NONE) for digest in digests], np.int64)


def _hash(text: str) -> int:
    content = with_unix_line_ends(text).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), signed=True)


def _as_bytes(vectors: Vectors | Floats) -> Bytes:
    largest = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-12)
    rounded: Bytes = np.rint(vectors * (127 / largest)).astype(np.int8)
    return rounded
