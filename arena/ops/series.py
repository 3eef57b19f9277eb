"""Series of checkpoints: their ratings in order, and retiring the older ones."""

from collections.abc import Container

from arena.db import log, series
from arena.db.connection import Connection
from arena.errors import InvalidInput
from arena.model.filters import Filters
from arena.model.views import Series, SeriesRule
from arena.model.wording import listed
from arena.ops.access import managing, reading
from arena.ops.analyses import check_known
from arena.ops.runtime import Caller
from arena.ops.standings import standings


async def all_series(caller: Caller, name: str, filters: Filters) -> list[Series]:
    async with reading(caller, name, "viewer") as (db, arena):
        stored = await series.of_arena(db, arena.id)
    board = await standings(caller, name, filters)
    rows = {row.variant: row for row in board.standings}
    return [
        Series(
            name=series_name,
            keep_active=keep_active,
            checkpoints=[rows[each.name] for each in checkpoints if each.name in rows],
            unrated=[each.name for each in checkpoints if each.name not in rows],
            warnings=board.warnings,
        )
        for series_name, (keep_active, checkpoints) in stored.items()
    ]


async def set_rule(caller: Caller, name: str, rule: SeriesRule) -> SeriesRule:
    async with managing(caller, name) as (db, arena):
        check_known("series", rule.name, list(await series.of_arena(db, arena.id)))
        if rule.keep_active is not None and rule.keep_active < 1:
            raise InvalidInput("A series must keep at least one checkpoint active.")
        await series.set_rule(db, arena.id, rule.name, rule.keep_active)
        await retire_older(db, caller, arena.id)
        return rule


async def retire_older(db: Connection, caller: Caller, arena_id: int, spared: Container[int] = ()) -> dict[int, str]:
    """Apply every series' rule, and return the names retired, by id. A baseline or a question's variant stays."""
    older = {
        checkpoint.id: checkpoint.name
        for keep_active, checkpoints in (await series.of_arena(db, arena_id)).values()
        if keep_active
        for checkpoint in [each for each in checkpoints if each.active][:-keep_active]
        if not checkpoint.needed and checkpoint.id not in spared
    }
    if older:
        await series.retire(db, list(older))
        await log.add(db, arena_id, caller.user, "retired, by the rule of its series,", listed([*older.values()], 50))
    return older
