"""Standings of a stored arena. A fit is kept until the arena changes."""

import asyncio

from msgspec.structs import replace

from arena.analysis.criteria import default_criterion, named_criterion
from arena.analysis.standings import Board, board_of
from arena.db import arenas, criteria, prompts, snapshots
from arena.db.connection import Connection
from arena.errors import InvalidInput
from arena.model.filters import Filters
from arena.model.records import DEFAULT_CRITERION
from arena.model.snapshot import Snapshot
from arena.model.standings import Standings
from arena.model.wording import listed, quoted
from arena.ops.access import admit, reading
from arena.ops.runtime import Caller


async def standings(caller: Caller, name: str, filters: Filters) -> Standings:
    async with reading(caller, name, "viewer") as (db, arena):
        revision = await arenas.revision(db, arena.id)

    async def fit() -> tuple[Board, int]:
        async with caller.database.snapshot() as db:
            now = await admit(db, caller.runtime.operator, name, "viewer")
            snapshot, read_at = await _snapshot(db, now.id, filters), await arenas.revision(db, now.id)
        return await asyncio.to_thread(board_of, snapshot, style=filters.style, baseline=now.baseline), read_at

    def is_slow(board: Board) -> bool:
        return board.standings.votes >= caller.settings.background_fit_votes

    kept = await caller.runtime.keeper.get((arena.id, filters), revision, fit, may_be_stale=is_slow)
    return replace(kept.value.standings, stale_since=kept.at if kept.revision < revision else None)


async def _snapshot(db: Connection, arena_id: int, filters: Filters) -> Snapshot:
    if filters.category and filters.category not in (known := await prompts.categories(db, arena_id)):
        choices = f"Choose {listed(known, 20, 'or')}." if known else "No prompt has one."
        raise InvalidInput(f"There is no category {quoted(filters.category)}. {choices}")
    return await snapshots.read(db, arena_id, await _criterion(db, arena_id, filters.criterion), filters)


async def _criterion(db: Connection, arena_id: int, asked: str | None) -> str:
    stored = await criteria.of_arena(db, arena_id)
    names = [each.criterion.name for each in stored] or [DEFAULT_CRITERION]
    if asked:
        return named_criterion(asked, names)
    voted_on = [each.criterion.name for each in stored if each.has_votes] or names
    return default_criterion(voted_on) or voted_on[0]
