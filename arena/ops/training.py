"""The background job: train a criterion's evaluator if that is due, and predict with it."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from arena.analysis.comparisons import output_rows
from arena.analysis.evaluator import votes_needed
from arena.analysis.forecasts import Forecast, forecast
from arena.analysis.judging.rulings import opinions_of
from arena.db import arenas, corpora, evaluators, forecasts, locks, snapshots, variants
from arena.errors import InvalidInput
from arena.model.evaluator import Corpus
from arena.model.filters import Filters
from arena.model.snapshot import NONE, Snapshot
from arena.ops.apart import run_apart
from arena.ops.judges import cards, checking
from arena.ops.runtime import Runtime
from arena.outbound.embeddings import embed

_RETRY_AFTER = timedelta(minutes=10)
_EMBEDDED_AT_ONCE = 64


class _Material(NamedTuple):
    """One consistent reading of all that the job needs."""

    state: evaluators.State
    corpus: Corpus
    output_ids: list[int]
    variant_ids: dict[str, int]
    usable_votes: int
    evaluator_id: int | None  # None if one has to be trained.
    model: bytes | None


async def due(runtime: Runtime) -> list[int]:
    """The ids of the criteria with work to do."""
    async with runtime.database.connection() as db:
        return await evaluators.due(db, runtime.settings.embeddings)


async def refresh(runtime: Runtime, criterion_id: int) -> bool:
    """False if someone else is already at it."""
    async with runtime.database.transaction() as lock_holder:
        if not await locks.try_evaluator(lock_holder, criterion_id):
            return False
        if material := await _read(runtime, criterion_id):
            await _work_on(runtime, material)
        return True


async def _read(runtime: Runtime, criterion_id: int) -> _Material | None:
    async with runtime.database.connection() as db:
        state = await evaluators.state(db, criterion_id, runtime.settings.embeddings)
    if state and state.due:
        await checking.refresh(runtime, state.arena_id)  # A check that feeds the evaluator must have seen a newcomer.
    async with runtime.database.snapshot() as db:
        state = await evaluators.state(db, criterion_id, runtime.settings.embeddings)
        if state is None or not state.due:
            return None
        snapshot = await snapshots.read(db, state.arena_id, state.criterion, Filters())
        usable, current = await asyncio.to_thread(_usable_votes, snapshot), await evaluators.current(db, criterion_id)
        # Outputs that arrive after their votes make those votes usable, with no new vote.
        if state.training_due or current is None or abs(usable - current.votes) > current.votes // 10:
            state, current = state._replace(training_due=True), None
        rulings = await cards.all_rulings(db, state.arena_id, state.criterion, feeding=True)
        opinions = await asyncio.to_thread(opinions_of, rulings, snapshot.outputs)
        return _Material(
            state=state,
            corpus=replace(await corpora.read(db, state.arena_id, snapshot), opinions=opinions),
            output_ids=(await corpora.output_ids(db, state.arena_id)).tolist(),
            variant_ids={each.name: each.id for each in await variants.namings(db, state.arena_id)},
            usable_votes=usable,
            evaluator_id=current.id if current else None,
            model=await evaluators.model(db, current.id) if current else None,
        )


async def _work_on(runtime: Runtime, material: _Material) -> None:
    state, embeddings = material.state, runtime.settings.embeddings

    async def report(done: float) -> None:
        async with runtime.database.connection() as db:
            await evaluators.set_progress(db, state.criterion_id, done)

    await report(0)
    obstacle, retry_after = None if material.model else votes_needed(material.corpus), None
    if obstacle is None:
        try:
            corpus = await _prepared(runtime, material, report)
            return await _store(runtime, material, await run_apart(partial(forecast, corpus, material.model), report))
        except (InvalidInput, RuntimeError) as error:
            obstacle, retry_after = f"The last attempt failed, and will be repeated: {error}", _RETRY_AFTER
    async with runtime.database.connection() as db:
        return await evaluators.set_done(db, state, embeddings, obstacle, retry_after)


async def _prepared(runtime: Runtime, material: _Material, report: Callable[[float], Awaitable[None]]) -> Corpus:
    model, ids, answers = runtime.settings.embeddings, material.output_ids, material.corpus.answers
    if model is None:
        return material.corpus
    async with runtime.database.connection() as db:
        vectors = await corpora.embeddings(db, model, ids)
    if missing := {id: answer for id, answer in zip(ids, answers, strict=True) if id not in vectors}:
        new = dict(zip(missing, await run_apart(partial(_embed, model, list(missing.values())), report), strict=True))
        async with runtime.database.connection() as db:
            await corpora.add_embeddings(db, model, new)
        vectors |= new
    return replace(material.corpus, embeddings=np.stack([vectors[id] for id in ids]))


def _embed(model: str, texts: list[str], on_progress: Callable[[float], None]) -> list[NDArray[np.float32]]:
    vectors: list[NDArray[np.float32]] = []
    for start in range(0, len(texts), _EMBEDDED_AT_ONCE):
        on_progress(start / len(texts))
        vectors.extend(embed(model, texts[start : start + _EMBEDDED_AT_ONCE]))
    return vectors


async def _store(runtime: Runtime, material: _Material, result: Forecast) -> None:
    state, ids, embeddings = material.state, material.variant_ids, runtime.settings.embeddings
    async with runtime.database.transaction() as db:
        await locks.contents(db, state.arena_id)
        now = await evaluators.state(db, state.criterion_id, embeddings)
        if now is None or now.purges != state.purges:
            return  # It learnt from what has since been purged. The work is still due, and starts afresh.
        evaluator_id = material.evaluator_id
        if result.trained:
            evaluator_id = await evaluators.add(
                db, state.criterion_id, *result.trained, material.usable_votes, embeddings
            )
        assert evaluator_id is not None
        await forecasts.add(
            db,
            evaluator_id,
            scores=dict(zip(material.output_ids, result.scores, strict=True)),
            anchors={ids[name]: ratings for name, ratings in result.anchors.items()},
            predictions={ids[each.variant]: each for each in result.predictions},
            warnings=result.warnings,
        )
        await evaluators.set_done(db, state, embeddings)
        await arenas.revise(db, state.arena_id)


def _usable_votes(snapshot: Snapshot) -> int:
    if not (snapshot.votes and snapshot.outputs):
        return 0
    a, b = output_rows(snapshot.votes, snapshot.outputs)
    return int(((a != NONE) & (b != NONE)).sum())
