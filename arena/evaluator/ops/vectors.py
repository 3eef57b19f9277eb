"""Outputs' descriptions and embeddings, for the evaluator and the audit: made in another process, and only once."""

import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import Dataset
from arena.arenas.ops.access import found
from arena.arenas.queries import files
from arena.base.arrays import Vectors
from arena.base.processes import run_in_process, unreported
from arena.config import Settings
from arena.db.connection import Connection
from arena.evaluator.probes import Read, described
from arena.evaluator.queries import corpora
from arena.evaluator.structs import Corpus
from arena.media.medium import Medium
from arena.runtime import Runtime

Report = Callable[[float], Awaitable[None]]

_STRINGS_AT_ONCE, _FILES_AT_ONCE = 20_000, 256  # Files wait on disk, and are kept as they are done.
_BETWEEN_REPORTS = 64


def model_for(settings: Settings, corpus: Corpus) -> str | None:
    setting = corpus.dataset.medium.embedding_setting
    return getattr(settings, setting) if setting else None


async def with_descriptions(runtime: Runtime, arena_id: int, corpus: Corpus, ids: list[int], report: Report) -> Corpus:
    if not corpus.dataset.medium.is_file:
        return corpus
    return replace(corpus, descriptions=await _vectors(runtime, arena_id, corpus, ids, None, report))


async def described_corpus(
    runtime: Runtime, db: Connection, arena_id: int, dataset: Dataset, variants: list[str]
) -> Corpus:
    corpus, ids = await corpora.read(db, arena_id, dataset, variants), await corpora.output_ids(db, arena_id, variants)
    return await with_descriptions(runtime, arena_id, corpus, ids.tolist(), unreported) if len(ids) else corpus


async def with_embeddings(runtime: Runtime, arena_id: int, corpus: Corpus, ids: list[int], report: Report) -> Corpus:
    if (model := model_for(runtime.settings, corpus)) is None:
        return corpus
    return replace(corpus, embeddings=await _vectors(runtime, arena_id, corpus, ids, model, report))


@asynccontextmanager
async def reader(runtime: Runtime, arena_id: int, medium: Medium, answers: Iterable[str]) -> AsyncIterator[Read]:
    """Gives the contents of these answers, in another process too."""
    if not medium.is_file:
        yield str
        return
    with tempfile.TemporaryDirectory() as folder:
        for digest in set(answers):
            async with runtime.database.connection() as db:
                content = found(await files.with_digest(db, arena_id, bytes.fromhex(digest)), "such file any more")
            Path(folder, digest).write_bytes(content)
        yield partial(_read, folder)


def _read(folder: str, digest: str) -> bytes:
    return Path(folder, digest).read_bytes()


async def _vectors(
    runtime: Runtime, arena_id: int, corpus: Corpus, ids: list[int], model: str | None, report: Report
) -> Vectors:
    """Embeddings by `model`, or else descriptions."""
    medium = corpus.dataset.medium
    step = _FILES_AT_ONCE if medium.is_file else _STRINGS_AT_ONCE
    cache_key = f"{model} {medium.version}" if model else medium.version
    async with runtime.database.connection() as db:
        vectors = await corpora.embeddings(db, cache_key, ids)
    missing = [(id, (corpus.answers[row], corpus.attachment(row))) for row, id in enumerate(ids) if id not in vectors]
    for start in range(0, len(missing), step):
        some = dict(missing[start : start + step])

        async def overall(done: float, start: int = start, size: int = len(some)) -> None:
            await report((start + done * size) / len(missing))

        async with reader(runtime, arena_id, medium, filter(None, chain(*some.values()))) as read:
            work = partial(_made, medium, model, read)
            new = dict(zip(some, await run_in_process(partial(work, list(some.values())), overall), strict=True))
        async with runtime.database.connection() as db:
            await corpora.add_embeddings(db, cache_key, new)
        vectors |= new
    return np.stack([vectors[id] for id in ids])


def _made(
    medium: Medium,
    model: str | None,
    read: Read,
    answers: list[tuple[str, str | None]],
    on_progress: Callable[[float], None],
) -> list[Vectors]:
    """Each answer comes with its prompt's file."""
    vectors: list[Vectors] = []
    for start in range(0, len(answers), _BETWEEN_REPORTS):
        on_progress(start / len(answers))
        some = answers[start : start + _BETWEEN_REPORTS]
        if model:
            vectors.extend(medium.embed(model, (read(answer) for answer, _ in some)))
        else:
            vectors.extend(described(medium, read(answer), attachment, read) for answer, attachment in some)
    return vectors
