"""What is worked out about outputs for the evaluator and the audit: in another process, and only once."""

import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from arena.arenas.ops.access import found
from arena.arenas.queries import images
from arena.base.kernels import Vectors
from arena.base.processes import run_in_process
from arena.config import Settings
from arena.evaluator.queries import corpora
from arena.evaluator.structs import Corpus
from arena.media.embedders import embedder
from arena.media.image import features, pixels
from arena.media.text.signals import PLAIN_VERSION
from arena.records import Medium
from arena.runtime import Runtime

Report = Callable[[float], Awaitable[None]]

_AT_ONCE: dict[Medium, int] = {"text": 20_000, "image": 256}  # Images wait on disk, and are kept as they are done.
_TEXTS_IN_A_STEP = 64


def model_for(settings: Settings, corpus: Corpus) -> str | None:
    return settings.vision if corpus.snapshot.medium == "image" else settings.embeddings


async def with_pictures(runtime: Runtime, arena_id: int, corpus: Corpus, ids: list[int], report: Report) -> Corpus:
    if corpus.snapshot.medium == "text":
        return corpus
    return replace(corpus, pictures=await _vectors(runtime, arena_id, corpus, ids, features.VERSION, report))


async def with_embeddings(runtime: Runtime, arena_id: int, corpus: Corpus, ids: list[int], report: Report) -> Corpus:
    if (model := model_for(runtime.settings, corpus)) is None:
        return corpus
    return replace(corpus, embeddings=await _vectors(runtime, arena_id, corpus, ids, model, report))


@asynccontextmanager
async def on_disk(runtime: Runtime, arena_id: int, digests: Iterable[str]) -> AsyncIterator[Path]:
    """A folder with these images under their digests, for another process to read."""
    with tempfile.TemporaryDirectory() as folder:
        for digest in set(digests):
            async with runtime.database.connection() as db:
                content = found(await images.with_digest(db, arena_id, bytes.fromhex(digest)), "such image any more")
            Path(folder, digest).write_bytes(content)
        yield Path(folder)


async def _vectors(
    runtime: Runtime, arena_id: int, corpus: Corpus, ids: list[int], model: str, report: Report
) -> Vectors:
    step, is_text = _AT_ONCE[corpus.snapshot.medium], corpus.snapshot.medium == "text"
    cache_key = f"{model} {PLAIN_VERSION}" if is_text else model
    async with runtime.database.connection() as db:
        vectors = await corpora.embeddings(db, cache_key, ids)
    missing = [(id, answer) for id, answer in zip(ids, corpus.answers, strict=True) if id not in vectors]
    for start in range(0, len(missing), step):
        some = dict(missing[start : start + step])

        async def overall(done: float, start: int = start, size: int = len(some)) -> None:
            await report((start + done * size) / len(missing))

        async with on_disk(runtime, arena_id, () if is_text else some.values()) as folder:
            work = partial(_of_texts, model) if is_text else partial(_of_images, model, folder)
            new = dict(zip(some, await run_in_process(partial(work, list(some.values())), overall), strict=True))
        async with runtime.database.connection() as db:
            await corpora.add_embeddings(db, cache_key, new)
        vectors |= new
    return np.stack([vectors[id] for id in ids])


def _of_texts(model: str, texts: list[str], on_progress: Callable[[float], None]) -> list[Vectors]:
    vectors: list[Vectors] = []
    for start in range(0, len(texts), _TEXTS_IN_A_STEP):
        on_progress(start / len(texts))
        vectors.extend(embedder(model, "text")(texts[start : start + _TEXTS_IN_A_STEP]))
    return vectors


def _of_images(model: str, folder: Path, digests: list[str], on_progress: Callable[[float], None]) -> list[Vectors]:
    vectors = []
    for done, digest in enumerate(digests):
        on_progress(done / len(digests))
        content = (folder / digest).read_bytes()
        if model == features.VERSION:
            vectors.append(features.describe(pixels.decoded(content)))
        else:
            vectors.append(embedder(model, "image")([content])[0])
    return vectors
