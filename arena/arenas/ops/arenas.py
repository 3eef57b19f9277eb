"""Creating an arena, and its settings."""

import re

from msgspec.structs import replace

from arena.arenas.ops.access import admit, managing, reading, transaction
from arena.arenas.queries import arenas, criteria, log, members, variants
from arena.arenas.structs import MAX_REASON_LENGTH, MAX_REASONS, OVERALL, Arena, ArenaChanges, Criterion, LogEntry
from arena.base.names import checked_name
from arena.base.paging import Page
from arena.base.wording import quoted
from arena.db import locks
from arena.db.connection import Connection
from arena.errors import Conflict, Forbidden, InvalidInput
from arena.reports.calendar import next_after
from arena.reports.queries import archive
from arena.reports.structs import Schedule
from arena.runtime import Caller

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}")


async def page(caller: Caller, cursor: int = 0) -> Page[Arena]:
    async with caller.database.connection() as db:
        return await arenas.page(db, caller.user, cursor)


async def create(caller: Caller, name: str) -> Arena:
    async with transaction(caller) as db:
        return await add(db, caller, name)


async def add(db: Connection, caller: Caller, name: str, *, simulated: bool = False) -> Arena:
    if not caller.user.creates_arenas:
        raise Forbidden("Only admins and owners may create an arena.")
    if not _NAME.fullmatch(name):
        raise InvalidInput(
            f"{quoted(name)} cannot be an arena's name. Use up to 63 letters, digits, dots, dashes "
            "and underscores, beginning with a letter or a digit."
        )
    arena_id = await arenas.add(db, name, simulated=simulated)
    if arena_id is None:
        raise Conflict(f"The name {name} is taken.")
    await archive.plan(db, arena_id, Schedule(), next_after(Schedule(), caller.runtime.clock()))
    if caller.account_id:
        await members.set_role(db, arena_id, caller.account_id, "owner")
    return await admit(db, caller, name, "owner")


async def change(caller: Caller, name: str, changes: ArenaChanges) -> Arena:
    async with managing(caller, name) as (db, arena):
        changed = replace(arena, **changes.given())
        caller.settings.check("max_text_bytes", len(changed.guidelines.encode()), "The text of the guidelines")
        names = [variant.name for variant in await variants.namings(db, arena.id)]
        if changed.baseline is not None and changed.baseline not in names:
            raise InvalidInput(f"There is no variant {quoted(changed.baseline)} to be the baseline.")
        check_voter_cap(changed.voter_cap)
        changed = replace(changed, voter_cap=None if changed.voter_cap == 1 else changed.voter_cap)
        changed = replace(changed, reasons=_checked_reasons(changed.reasons))
        await arenas.save(db, changed)
        if changed.voter_cap != arena.voter_cap:
            await log.add(db, arena.id, caller.user, "capped one voter's weight at", f"{changed.voter_cap or 1:.0%}")
        if changed.reveal != arena.reveal:
            await log.add(db, arena.id, caller.user, "turned the reveal", "on" if changed.reveal else "off")
        return changed


def check_voter_cap(cap: float | None) -> None:
    if cap is not None and not 0.01 <= cap <= 1:
        raise InvalidInput("A voter's weight can be capped at a share from 0.01 (1%) to 1.")


async def criteria_of(caller: Caller, name: str) -> list[Criterion]:
    async with reading(caller, name, "viewer") as (db, arena):
        return [stored.criterion for stored in await criteria.of_arena(db, arena.id)] or [OVERALL]


async def set_criteria(caller: Caller, name: str, wanted: list[Criterion]) -> list[Criterion]:
    """A criterion that is left out is deleted. If it has votes or a judge, it is kept and no longer asked."""
    async with managing(caller, name) as (db, arena):
        await locks.stop_voting(db, arena.id)
        existing, of_judges = await criteria.of_arena(db, arena.id), await criteria.used_by_judges(db, arena.id)
        in_use = [each.criterion.name for each in existing if each.has_votes or each.criterion.name in of_judges]
        wanted = [replace(each, name=_spelled(each.name, in_use)) for each in _checked(wanted)]
        if [each for each in wanted if each.asked] != [each.criterion for each in existing if each.criterion.asked]:
            await criteria.withdraw_open_pairs(db, arena.id)  # Their answers would be to another question.
        names = {criterion.name for criterion in wanted}
        for stored in existing:
            if stored.criterion.name in names:
                continue
            if stored.criterion.name in in_use:
                wanted.append(replace(stored.criterion, asked=False))
            else:
                await criteria.remove(db, stored.id)
        for position, criterion in enumerate(wanted):
            await criteria.save(db, arena.id, criterion, position)
        return wanted


async def log_page(caller: Caller, name: str, cursor: int = 0) -> Page[LogEntry]:
    async with reading(caller, name, "owner") as (db, arena):
        return await log.page(db, arena.id, cursor)


def _checked(wanted: list[Criterion]) -> list[Criterion]:
    checked = [
        Criterion(
            checked_name(criterion.name, "The criterion"),
            checked_name(criterion.question, "The question") if criterion.question.strip() else "",
            criterion.asked,
        )
        for criterion in wanted
    ]
    if len({criterion.name.casefold() for criterion in checked}) < len(checked):
        raise InvalidInput("Two criteria have the same name.")
    if not any(criterion.asked for criterion in checked):
        raise InvalidInput("Voters must be asked at least one criterion.")
    return checked


def _checked_reasons(wanted: list[str]) -> list[str]:
    reasons = list(dict.fromkeys(checked_name(each, "The reason") for each in wanted if each.strip()))
    if len(reasons) > MAX_REASONS or any(len(each) > MAX_REASON_LENGTH for each in reasons):
        raise InvalidInput(f"Give up to {MAX_REASONS} reasons, of up to {MAX_REASON_LENGTH} characters each.")
    return reasons


def _spelled(name: str, in_use: list[str]) -> str:
    """Imports and filters ignore case, so another spelling must not start a second criterion."""
    return name if name in in_use else next((each for each in in_use if each.casefold() == name.casefold()), name)
