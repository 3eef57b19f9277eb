"""A corpus's outputs as numbers. From here on there is no content, and no variant has a name."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from arena.arenas.dataset import NONE
from arena.base.arrays import Floats, Ints, Vectors, unit_rows
from arena.errors import InvalidInput
from arena.evaluator.structs import Corpus, outputs_of
from arena.judges.judgments import centred
from arena.media.features import Bytes, Described, as_bytes
from arena.media.medium import Medium
from arena.media.text.answers import with_unix_line_ends
from arena.media.text.steps import with_steps
from arena.records import Steps


@dataclass(frozen=True)
class Measures:
    """One row per output. The first three are hashes of content, so they mean the same in a later corpus."""

    prompt: Ints
    digest: Ints  # Of the prompt and the answer.
    plain_digest: Ints  # Of the prompt and the answer without its formatting.
    style: Floats
    signals: Vectors
    pattern: Bytes
    material: Bytes
    embeddings: Bytes  # No columns if there are none.
    opinions: Floats  # A column for each judge, from the mean on the prompt. NaN where unknown.
    medium: Medium

    def __len__(self) -> int:
        return len(self.prompt)

    @property
    def described(self) -> Described:
        return Described(self.signals, self.pattern, self.material)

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
    """For each prompt of a batch, 1 where a voter would take two outputs for the same."""
    equal = np.equal(first.plain_digest[:, :, None], second.plain_digest[:, None]).astype(np.float64)
    return np.asarray(np.maximum(equal, first.medium.resemblance(first.described, second.described)))


def measures_of(corpus: Corpus, known: Measures | None = None) -> Measures:
    """Outputs among `known` are copied, not measured again. Judges are in the order of their names."""
    outputs = outputs_of(corpus)
    if outputs.medium.is_file and (corpus.descriptions is None or len(corpus.descriptions) != len(outputs)):
        raise InvalidInput(f"The evaluator needs a description of all the {outputs.medium.many}.")
    embeddings = as_bytes(np.empty((len(outputs), 0)) if corpus.embeddings is None else corpus.embeddings)
    return _measured(
        corpus, np.arange(len(outputs)), corpus.answers, outputs.style, embeddings, _opinions(corpus), known
    )


def digests_of(corpus: Corpus) -> Ints:
    return _hashes(corpus, np.arange(len(corpus.answers)), corpus.answers)[1]


def rewritten(corpus: Corpus, rows: Ints, measures: Measures, answers: list[str], style: Floats) -> Measures:
    """`measures`, which are the corpus's `rows`, with other answers. They keep their embeddings and opinions."""
    return _measured(corpus, rows, answers, style, measures.embeddings, measures.opinions, measures)


def _measured(
    corpus: Corpus,
    rows: Ints,
    answers: list[str],
    style: Floats,
    embeddings: Bytes,
    opinions: Floats,
    known: Measures | None,
) -> Measures:
    medium, (keys, digests) = outputs_of(corpus).medium, _hashes(corpus, rows, answers)
    measures = Measures(
        prompt=keys,
        digest=digests,
        plain_digest=np.empty(len(answers), np.int64),
        style=style,
        signals=np.empty((len(answers), len(medium.signals)), np.float32),
        pattern=np.empty((len(answers), medium.pattern_size), np.int8),
        material=np.empty((len(answers), medium.material_size), np.int8),
        embeddings=embeddings,
        opinions=opinions,
        medium=medium,
    )
    twin, numbers = _twins(digests, known), keys.tolist()
    if known:
        for name in ("plain_digest", "signals", "pattern", "material"):
            getattr(measures, name)[twin != NONE] = getattr(known, name)[twin[twin != NONE]]
    for row in sorted(np.flatnonzero(twin == NONE).tolist(), key=numbers.__getitem__):  # A prompt is parsed once.
        answer, task = medium.plain(answers[row]), corpus.task(rows[row])
        description = medium.describe(answer, task) if corpus.descriptions is None else corpus.descriptions[rows[row]]
        measures.plain_digest[row] = _digest(keys[row], answer, task.steps)
        measures.signals[row], measures.pattern[row], measures.material[row] = medium.parts(description)
    return measures


def _opinions(corpus: Corpus) -> Floats:
    outputs, votes = outputs_of(corpus), corpus.dataset.votes
    voted = np.isin(outputs.variant, votes.variants)
    columns = [centred(corpus.opinions[judge], outputs.prompt, voted) for judge in sorted(corpus.opinions)]
    return np.column_stack([np.empty((len(outputs), 0)), *columns])


def _hashes(corpus: Corpus, rows: Ints, answers: list[str]) -> tuple[Ints, Ints]:
    """Of each answer's prompt, and of the two together."""
    numbers = outputs_of(corpus).prompt[rows].tolist()
    steps = [corpus.steps[row] if corpus.steps else () for row in rows.tolist()]
    ids, texts, references = corpus.prompt_ids, corpus.prompt_texts, corpus.references
    keys = {n: _hash(f"{ids.get(n, n)}\0{texts.get(n, '')}{references.get(n, '')}") for n in set(numbers)}
    digests = [_digest(keys[number], answer, own) for number, answer, own in zip(numbers, answers, steps, strict=True)]
    return np.array([keys[number] for number in numbers], np.int64), np.array(digests, np.int64)


def _twins(digests: Ints, known: Measures | None) -> Ints:
    """For each answer, a row of `known` that has it as its answer or as its plain answer, or `NONE`."""
    hashes = (known.plain_digest, known.digest) if known else ()
    row_of = {found: row for column in hashes for row, found in enumerate(column.tolist())}
    return np.array([row_of.get(digest, NONE) for digest in digests.tolist()], np.int64)


def _digest(prompt: int, answer: str, steps: Steps) -> int:
    return _hash(f"{prompt}\0{answer}{with_steps(b'', steps).hex()}")


def _hash(text: str) -> int:
    content = with_unix_line_ends(text).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), signed=True)
