"""A corpus's outputs as numbers. From here on there is no text, and no variant has a name."""

import hashlib
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from arena.content.answers import with_unix_line_ends
from arena.content.signals import SIGNALS, plain, signals
from arena.content.sketches import SKETCH_SIZE, sketch
from arena.errors import InvalidInput
from arena.model.arrays import Floats, Ints
from arena.model.evaluator import Corpus
from arena.model.snapshot import Outputs
from arena.stats.kernels import Vectors, unit_rows

Bytes = NDArray[np.int8]


@dataclass(frozen=True)
class Texts:
    """One row per output. `prompt` and `digest` are hashes of content, so they mean the same in a later corpus."""

    prompt: Ints
    digest: Ints
    style: Floats
    signals: Vectors
    sketches: Bytes
    embeddings: Bytes  # No columns if there are none.

    def __len__(self) -> int:
        return len(self.prompt)

    def where(self, rows: Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def joined(self, other: Self) -> Self:
        names = [field.name for field in fields(self)]
        return type(self)(*(np.concatenate([getattr(self, name), getattr(other, name)]) for name in names))

    def views(self, rows: Ints) -> list[Vectors]:
        """The rows as unit vectors, once for each way of telling how alike two outputs are."""
        return [unit_rows(view[rows]) for view in (self.sketches, self.embeddings) if view.shape[1]]


def outputs_of(corpus: Corpus) -> Outputs:
    if corpus.snapshot.outputs is None:
        raise InvalidInput("The evaluator needs outputs.")
    return corpus.snapshot.outputs


def texts_of(corpus: Corpus, known: Texts | None = None) -> Texts:
    """Outputs among `known` are copied, not measured again."""
    outputs = outputs_of(corpus)
    embeddings = np.empty((len(outputs), 0)) if corpus.embeddings is None else corpus.embeddings
    return _measured(corpus, outputs.prompt, corpus.answers, outputs.style, _as_bytes(embeddings), known)


def rewritten(corpus: Corpus, texts: Texts, rows: Ints, answers: list[str], style: Floats) -> Texts:
    """Those rows of `texts`, with other answers in their place. They keep their embeddings."""
    return _measured(corpus, outputs_of(corpus).prompt[rows], answers, style, texts.embeddings[rows], None)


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
        style=style,
        signals=np.empty((len(answers), len(SIGNALS)), np.float32),
        sketches=np.empty((len(answers), SKETCH_SIZE), np.int8),
        embeddings=embeddings,
    )
    known_row = {digest: row for row, digest in enumerate(known.digest.tolist())} if known else {}
    for row in np.argsort(prompt).tolist():  # By prompt, as `signals` remembers the last few.
        if known and (twin := known_row.get(digests[row])) is not None:
            texts.signals[row], texts.sketches[row] = known.signals[twin], known.sketches[twin]
        else:
            text = plain(answers[row])
            texts.signals[row] = signals(text, corpus.prompt_texts.get(numbers[row], ""))
            texts.sketches[row] = sketch(text).clip(-127, 127)
    return texts


def _hash(text: str) -> int:
    content = with_unix_line_ends(text).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), signed=True)


def _as_bytes(vectors: Vectors | Floats) -> Bytes:
    largest = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-12)
    rounded: Bytes = np.rint(vectors * (127 / largest)).astype(np.int8)
    return rounded
