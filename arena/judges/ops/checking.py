"""The background job: put the outputs through an arena's program checks."""

import asyncio

from arena.arenas.queries import arenas
from arena.db import locks
from arena.db.connection import Connection
from arena.judges.checks import Checker, checker_of
from arena.judges.queries import judges, results
from arena.judges.structs import Check, ReferenceCheck
from arena.media.text.answers import answer_of
from arena.runtime import Runtime


async def due(runtime: Runtime) -> list[int]:
    async with runtime.database.connection() as db:
        return await judges.arenas_with_pending_checks(db)


async def refresh(runtime: Runtime, arena_id: int) -> None:
    if arena_id not in await due(runtime):
        return
    async with runtime.database.transaction() as db:
        await locks.contents(db, arena_id)
        edits = await arenas.edits(db, arena_id)
        for judge in await judges.of_arena(db, arena_id):
            if judge.pending and isinstance(judge.rule, Check):
                await _check(db, arena_id, judge.id, judge.rule)
                await judges.note_checked(db, judge.id, edits)
        await arenas.revise(db, arena_id)


async def _check(db: Connection, arena_id: int, judge_id: int, check: Check) -> None:
    checker = await asyncio.to_thread(checker_of, check)
    # Outputs never change, but an owner can edit a reference.
    async for batch in results.to_check(db, arena_id, judge_id, again=isinstance(check, ReferenceCheck)):
        await results.save(db, judge_id, await asyncio.to_thread(_results, checker, batch))


def _results(checker: Checker, batch: list[tuple[int, str, str | None]]) -> dict[int, float | None]:
    passed = {output_id: checker(answer_of(text).text, reference) for output_id, text, reference in batch}
    return {output_id: None if result is None else float(result) for output_id, result in passed.items()}
