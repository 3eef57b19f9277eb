"""Series of checkpoints: their ratings in order, and retiring the older ones."""

from collections.abc import Container

from arena.arenas.ops.access import managing
from arena.arenas.queries import log, series
from arena.arenas.structs import SeriesRule
from arena.base.names import check_known
from arena.base.wording import listed
from arena.db.connection import Connection
from arena.errors import InvalidInput
from arena.runtime import Caller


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
