"""The only way anything is deleted: an owner's confirmed and logged purge."""

from arena.arenas.ops.access import found, managing, reading
from arena.arenas.queries import arenas, log, prompts, revisions, snapshots, variants
from arena.arenas.structs import Arena, Purge, Target
from arena.base.wording import quoted
from arena.db import locks
from arena.db.connection import Connection, discarded
from arena.errors import Conflict, InvalidInput
from arena.evaluator.queries import evaluators
from arena.imports.queries import imports
from arena.judges.queries import judges
from arena.maintenance.queries import purging
from arena.ratings.queries import own_votes
from arena.runtime import Caller


async def preview(caller: Caller, name: str, target: Target, target_id: int) -> Purge:
    """Purges in a transaction that is rolled back, so that nothing which would go can be left out."""
    async with caller.runtime.lock(name), reading(caller, name, "owner") as (db, arena), discarded(db):
        await locks.contents(db, arena.id)
        # With the owner's latest votes, the counts would show which variants those were on.
        await purging.revert(db, await own_votes.of_user(db, arena.id, caller.account_id))
        return await _purged(db, arena, target, target_id)


async def purge(caller: Caller, name: str, target: Target, target_id: int, confirm: str) -> Purge:
    """`confirm` repeats the target's name; for an import, its number."""
    async with managing(caller, name) as (db, arena):
        if confirm.strip() != (wanted := await _name_of(db, arena, target, target_id)):
            raise InvalidInput(f"Nothing was deleted. To go ahead, confirm with {quoted(wanted)}.")
        done = await _purged(db, arena, target, target_id)
        subject = f"{', '.join([done.name, *done.files])} ({done.in_words()})"
        await log.add(db, None if target == "arena" else arena.id, caller.user, f"purged the {target}", subject)
        await arenas.forget_findings(db, arena.id)
        await arenas.note_purge(db, arena.id)
        if done.votes or done.verdicts or done.restored_votes:
            await evaluators.forget_models(db, arena.id)
        return done


async def _purged(db: Connection, arena: Arena, target: Target, target_id: int) -> Purge:
    await locks.stop_voting(db, arena.id)
    await locks.audit(db, arena.id)
    name = await _name_of(db, arena, target, target_id)
    before = await purging.inventory(db, arena.id)
    affected = await snapshots.holding_import(db, arena.id, target_id) if target == "import" else []
    earlier_texts = await revisions.earlier_texts(db, arena.id, target_id) if target == "prompt" else []
    for each in (*earlier_texts, arena.id if target == "arena" else target_id):
        if target in ("variant", "prompt"):
            affected += await snapshots.purge(db, arena.id, target, each)
        await purging.purge(db, arena.id, target, each)
    after = await purging.inventory(db, arena.id)
    rolled_back = await imports.find(db, arena.id, target_id) if target == "import" else None
    counts = ("outputs", "votes", "cast_votes", "verdicts", "prompts", "references", "categories", "scores", "reports")
    return Purge(
        target=target,
        name=name,
        **{count: getattr(before, count) - getattr(after, count) for count in counts},
        variants=[variant for variant in before.variants if variant not in after.variants],
        judges=[judge for judge in before.judges if judge not in after.judges],
        files=rolled_back.files if rolled_back else [],
        restored_votes=await purging.count_standing(db, before.corrected_votes),
        kept_outputs=await purging.outputs_kept_for_votes(db, arena.id, target_id) if rolled_back else 0,
        snapshots=list(dict.fromkeys(affected)),
    )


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
        case "snapshot":
            names = {each.id: each.name for each in await snapshots.of_arena(db, arena.id)}
            return found(names.get(target_id), "such snapshot")
        case "import":
            if found(await imports.find(db, arena.id, target_id), "such import").rolled_back_at:
                raise Conflict("This import has already been rolled back.")
            return str(target_id)
