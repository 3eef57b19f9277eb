"""The only way anything is deleted: an owner's confirmed and logged purge."""

from arena.db import arenas, audits, evaluators, imports, judges, locks, log, prompts, purging, variants
from arena.db.connection import Connection
from arena.errors import Conflict, InvalidInput
from arena.model.arenas import Arena, Purge, Target
from arena.model.wording import quoted
from arena.ops.access import found, managing, reading
from arena.ops.runtime import Caller


async def preview(caller: Caller, name: str, target: Target, target_id: int) -> Purge:
    async with reading(caller, name, "owner") as (db, arena):
        return await _planned(db, arena, target, arena.id if target == "arena" else target_id)


async def purge(caller: Caller, name: str, target: Target, target_id: int, confirm: str) -> Purge:
    """`confirm` repeats the target's name; for an import, its number."""
    async with managing(caller, name) as (db, arena):
        await locks.stop_voting(db, arena.id)
        target_id = arena.id if target == "arena" else target_id
        planned = await _planned(db, arena, target, target_id)
        if confirm.strip() != planned.name:
            raise InvalidInput(f"Nothing was deleted. To go ahead, confirm with {quoted(planned.name)}.")
        await log.add(db, arena.id, caller.user, f"purged the {target}", f"{planned.name} ({planned.in_words()})")
        await locks.audit(db, arena.id)
        await audits.forget(db, arena.id)
        await arenas.note_purge(db, arena.id)
        if planned.votes or planned.verdicts:
            await evaluators.forget_models(db, arena.id)
        await purging.purge(db, arena.id, target, target_id)
        return planned


async def _planned(db: Connection, arena: Arena, target: Target, target_id: int) -> Purge:
    name = await _name_of(db, arena, target, target_id)
    return Purge(target, name, *await purging.count(db, arena.id, target, target_id))


async def _name_of(db: Connection, arena: Arena, target: Target, target_id: int) -> str:
    match target:
        case "arena":
            return arena.name
        case "variant":
            return found(await variants.find(db, arena.id, target_id), "such variant").name
        case "prompt":
            return found(await prompts.find(db, arena.id, target_id), "such prompt").prompt_id
        case "judge":
            return found(await judges.find(db, arena.id, target_id), "such judge").name
        case "import":
            if found(await imports.find(db, arena.id, target_id), "such import").rolled_back_at:
                raise Conflict("This import has already been rolled back.")
            return str(target_id)
