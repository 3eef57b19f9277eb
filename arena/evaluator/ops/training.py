"""The background job: train a criterion's evaluator if that is due, and predict with it."""

import asyncio
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import Dataset, Filters
from arena.arenas.queries import arenas, variants
from arena.base.arrays import Floats
from arena.base.processes import run_in_process
from arena.db import locks
from arena.errors import InvalidInput, NotFound
from arena.evaluator.forecasts import Forecast, forecast, usable
from arena.evaluator.ops import vectors
from arena.evaluator.probes import Read, probed_answers, with_probes
from arena.evaluator.queries import corpora, evaluators, forecasts
from arena.evaluator.structs import Corpus, Recorded
from arena.evaluator.training import usable_votes, votes_needed
from arena.judges.judgments import opinions_of
from arena.judges.ops import cards, checking
from arena.ratings.queries import datasets, own_votes
from arena.runtime import Runtime

_RETRY_AFTER = timedelta(minutes=10)


class _Material(NamedTuple):
    """One consistent reading of all that the job needs."""

    state: evaluators.State
    corpus: Corpus
    output_ids: list[int]
    variant_ids: dict[str, int]
    evaluator_id: int | None  # None if one has to be trained.
    model: bytes | None
    earlier: list[Recorded]
    inputs: dict[str, int]  # For each variant, how many outputs and opinions there are.


async def due(runtime: Runtime) -> list[int]:
    """The ids of the criteria with work to do."""
    async with runtime.database.connection() as db:
        return await evaluators.due(db, runtime.settings.models)


async def refresh(runtime: Runtime, criterion_id: int) -> bool:
    """False if someone else is already at it."""
    async with locks.try_evaluator(runtime.database, criterion_id) as locked:
        if locked and (material := await _read(runtime, criterion_id)):
            await _work_on(runtime, material)
        return locked


async def _read(runtime: Runtime, criterion_id: int) -> _Material | None:
    async with runtime.database.connection() as db:
        state = await evaluators.state(db, criterion_id, runtime.settings.models)
    if state is None or not state.due:
        return None
    await checking.refresh(runtime, state.arena_id)  # A check that feeds the evaluator must have seen a newcomer.
    async with runtime.database.connection() as db:
        await evaluators.begin(db, criterion_id, runtime.settings.models)
    async with runtime.database.snapshot() as db:
        state = await evaluators.state(db, criterion_id, runtime.settings.models)
        if state is None or not state.due:
            return None
        withheld = await own_votes.of_everyone(db, state.arena_id)
        dataset = await datasets.read(db, state.arena_id, state.criterion, Filters(), withheld)
        current = None if state.training_due else await evaluators.current(db, criterion_id)
        if current:  # Outputs that arrive after their votes make those votes usable, with no new vote.
            votes = await asyncio.to_thread(usable_votes, dataset)
            if abs(votes - current.card.votes) > current.card.votes // 10:
                current = None
        judged = await cards.all_judgments(db, state.arena_id, state.criterion, feeding=True)
        opinions = await asyncio.to_thread(opinions_of, judged, dataset.outputs)
        if current and current.card.judges != sorted(opinions):
            current = None
        earlier, inputs = await forecasts.recorded(db, criterion_id), _inputs(dataset, opinions)
        # What was predicted stays so, or each night would cost more than the one before.
        up_to_date = {
            each.variant
            for each in earlier
            if each.in_use
            and each.inputs == inputs[each.variant]
            and (each.superseded or (current and each.version == current.version))
        }
        retired = await variants.retired(db, state.arena_id)
        voted = {dataset.variants[each] for each in dataset.votes.variants}
        needed = voted | (set(dataset.variants) - up_to_date - retired)
        rows = dataset.rows_of(needed)
        corpus = await corpora.read(db, state.arena_id, dataset, needed)
        return _Material(
            state=state,
            corpus=replace(corpus, opinions={judge: opinion[rows] for judge, opinion in opinions.items()}),
            output_ids=(await corpora.output_ids(db, state.arena_id, needed)).tolist(),
            variant_ids={each.name: each.id for each in await variants.namings(db, state.arena_id)},
            evaluator_id=current.id if current else None,
            model=await evaluators.model(db, current.id) if current else None,
            earlier=earlier,
            inputs=inputs,
        )


def _inputs(dataset: Dataset, opinions: dict[str, Floats]) -> dict[str, int]:
    variant = dataset.outputs.variant if dataset.outputs else np.arange(0)
    known = np.ones(len(variant)) + sum(np.isfinite(each) for each in opinions.values())
    return dict(zip(dataset.variants, map(int, np.bincount(variant, known, len(dataset.variants))), strict=True))


async def _work_on(runtime: Runtime, material: _Material) -> None:
    state, embeddings = material.state, runtime.settings.models

    async def report(done: float) -> None:
        async with runtime.database.connection() as db:
            await evaluators.set_progress(db, state.criterion_id, done)

    await report(0)
    if not material.model and (wanting := votes_needed(material.corpus)):
        async with runtime.database.transaction() as db:
            if await evaluators.forget_models(db, state.arena_id, state.criterion_id):  # Its votes no longer count.
                await arenas.revise(db, state.arena_id)
            return await evaluators.set_done(db, state, embeddings, wanting)
    try:
        await _store(runtime, material, await _forecast(runtime, material, report))
    except (InvalidInput, NotFound, RuntimeError) as error:
        failure = f"The last attempt failed, and will be repeated: {error}"
        async with runtime.database.connection() as db:
            await evaluators.set_done(db, state, embeddings, failure, _RETRY_AFTER)


async def _forecast(runtime: Runtime, material: _Material, report: vectors.Report) -> Forecast:
    arena_id, ids = material.state.arena_id, material.output_ids
    corpus = await vectors.with_descriptions(runtime, arena_id, material.corpus, ids, report)
    corpus = await vectors.with_embeddings(runtime, arena_id, corpus, ids, report)
    probed = await asyncio.to_thread(probed_answers, corpus)
    async with vectors.reader(runtime, arena_id, corpus.dataset.medium, probed) as read:
        model = vectors.model_for(runtime.settings, corpus)
        job = partial(_probe_and_forecast, corpus, material.model, material.earlier, read, model)
        return await run_in_process(job, report)


def _probe_and_forecast(
    corpus: Corpus,
    stored: bytes | None,
    earlier: list[Recorded],
    read: Read,
    model: str | None,
    on_progress: Callable[[float], None],
) -> Forecast:
    if (kept := usable(corpus, stored)) is None:
        corpus = with_probes(corpus, read, model)
    return forecast(corpus, kept, earlier, on_progress)


async def _store(runtime: Runtime, material: _Material, result: Forecast) -> None:
    state, ids, embeddings = material.state, material.variant_ids, runtime.settings.models
    async with runtime.database.transaction() as db:
        await locks.contents(db, state.arena_id)
        now = await evaluators.state(db, state.criterion_id, embeddings)
        if now is None or now.purges != state.purges:
            return  # It learnt from what has since been purged. The work is still due, and starts afresh.
        evaluator_id = material.evaluator_id
        if result.trained:
            model = vectors.model_for(runtime.settings, material.corpus)
            evaluator_id = await evaluators.add(db, state.criterion_id, *result.trained, model)
        assert evaluator_id is not None
        await forecasts.add(db, evaluator_id, result.newcomers, material.output_ids, ids, material.inputs)
        await evaluators.set_done(db, state, embeddings)
        await arenas.revise(db, state.arena_id)
