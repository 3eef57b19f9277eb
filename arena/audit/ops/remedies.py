"""Excluding votes: by an owner, after seeing what it would change, on the record, and never for good."""

from collections.abc import Callable

from arena.arenas.dataset import Dataset, Filters
from arena.arenas.ops.access import arena_for, found, managing, reading
from arena.arenas.ops.arenas import check_voter_cap
from arena.arenas.queries import log, prompts, voters
from arena.arenas.structs import Arena
from arena.audit.findings import Drop, Exclusion, NewExclusion
from arena.audit.queries import audits, exclusions, scans
from arena.audit.remedies import what_would_change
from arena.audit.structs import Change
from arena.base.names import check_known, checked_name
from arena.base.wording import listed, quoted
from arena.db import locks
from arena.db.connection import Connection
from arena.errors import Conflict, InvalidInput
from arena.evaluator.queries import evaluators
from arena.ratings.ops.analyses import planned
from arena.runtime import Caller


async def what_if(
    caller: Caller, name: str, filters: Filters, voter: str | None, prompt: str | None, cap: float | None
) -> Change:
    """Without this voter's votes, without those on this prompt, and under this cap. A cap of 1 is none."""

    async def plan(db: Connection, arena: Arena, dataset: Dataset) -> Callable[[], Change]:
        voter_id, prompt_id = await _ids(db, arena.id, voter, prompt)
        return lambda: what_would_change(
            dataset,
            voters=[voter_id] if voter_id else [],
            prompts=[prompt_id] if prompt_id else [],
            cap=cap,
            baseline=arena.baseline,
            style=filters.style,
        )

    await arena_for(caller, name, "owner")
    check_voter_cap(cap)
    return (await planned(caller, name, filters, ("what if", voter, prompt, cap), plan, may_be_stale=False)).value


async def every(caller: Caller, name: str) -> list[Exclusion]:
    async with reading(caller, name, "owner") as (db, arena):
        return await exclusions.of_arena(db, arena.id)


async def exclude(caller: Caller, name: str, new: NewExclusion) -> Exclusion:
    """Later votes are left out too, until it is lifted."""
    async with managing(caller, name) as (db, arena):
        if bool(new.voter) == bool(new.prompt_id):
            raise InvalidInput("Exclude either a voter or a prompt.")
        reason, ids = checked_name(new.reason, "The reason"), await _ids(db, arena.id, new.voter, new.prompt_id)
        if (exclusion_id := await exclusions.add(db, arena.id, *ids, reason, caller.user.email)) is None:
            raise Conflict(f"The votes of {quoted(new.voter or new.prompt_id)} are excluded already.")
        await log.add(db, arena.id, caller.user, "excluded the votes of", f"{new.voter or new.prompt_id}: {reason}")
        await audits.outdate(db, arena.id)
        await evaluators.ask_all_for_training(db, arena.id)
        return await _exclusion(db, arena, exclusion_id)


async def drop(caller: Caller, name: str, wanted: Drop) -> list[Exclusion]:
    """Retires prompts and excludes their votes, those on earlier texts too. Returns the exclusions that are new."""
    async with managing(caller, name) as (db, arena):
        if not wanted.prompt_ids:
            raise InvalidInput("Choose the prompts to drop.")
        reason, keys, added = checked_name(wanted.reason, "The reason"), list(dict.fromkeys(wanted.prompt_ids)), set()
        await locks.stop_voting(db, arena.id)  # Or a pair that is being dealt would not be withdrawn.
        for key in keys:
            _, prompt_id = await _ids(db, arena.id, None, key)
            prompt = found(await prompts.find(db, arena.id, prompt_id or 0), "such prompt")
            await prompts.set_retired(db, prompt.id, True)
            for text_id in (prompt.id, *(() if prompt.revision_of else prompt.other_texts)):
                added.add(await exclusions.add(db, arena.id, None, text_id, reason, caller.user.email))
        await log.add(db, arena.id, caller.user, "retired and excluded the votes of", f"{listed(keys, 50)}: {reason}")
        await audits.outdate(db, arena.id)
        await evaluators.ask_all_for_training(db, arena.id)
        return [each for each in await exclusions.of_arena(db, arena.id) if each.id in added]


async def lift(caller: Caller, name: str, exclusion_id: int) -> Exclusion:
    async with managing(caller, name) as (db, arena):
        if not (old := await _exclusion(db, arena, exclusion_id)).lifted_at:
            await exclusions.lift(db, exclusion_id)
            await log.add(db, arena.id, caller.user, "counted again the votes of", old.voter or old.prompt_id or "")
            await audits.outdate(db, arena.id)
            await evaluators.ask_all_for_training(db, arena.id)
        return await _exclusion(db, arena, exclusion_id)


async def leaks(caller: Caller, name: str) -> list[str]:
    async with reading(caller, name, "owner") as (db, arena):
        return await scans.leaked(db, arena.id)


async def forget_leaks(caller: Caller, name: str, prompt: str | None) -> None:
    """For a scan that was mistaken: about this prompt, or about all."""
    async with managing(caller, name) as (db, arena):
        known = await scans.leaked(db, arena.id)
        if prompt is not None:
            check_known("leaked prompt", prompt, known)
        if mistaken := known if prompt is None else [prompt]:
            await scans.forget_leaks(db, arena.id, mistaken)
            await audits.outdate(db, arena.id)
            await log.add(db, arena.id, caller.user, "marked as not leaked", listed(mistaken, 50))


async def _ids(db: Connection, arena_id: int, voter: str | None, prompt: str | None) -> tuple[int | None, int | None]:
    if voter:
        check_known("voter", voter, await voters.names(db, arena_id))
    prompt_ids = await prompts.ids_of(db, arena_id, [prompt]) if prompt else [None]
    if not prompt_ids:
        raise InvalidInput(f"There is no prompt {quoted(prompt)}.")
    return await voters.named(db, arena_id, voter) if voter else None, prompt_ids[0]


async def _exclusion(db: Connection, arena: Arena, exclusion_id: int) -> Exclusion:
    return found(
        [each for each in await exclusions.of_arena(db, arena.id) if each.id == exclusion_id], "such exclusion"
    )[0]
