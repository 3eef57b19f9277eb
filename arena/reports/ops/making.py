"""Making reports, on demand and every week, sending them, and reading the archive."""

import asyncio
from datetime import timedelta
from zoneinfo import available_timezones

from msgspec.structs import replace

from arena.arenas.ops.access import admit, arena_for, found, reading, require_live_standings, require_writing, writing
from arena.base.paging import Page
from arena.base.wording import quoted
from arena.db import locks
from arena.db.connection import Connection
from arena.errors import Conflict, InvalidInput
from arena.reports.calendar import next_after, week_of
from arena.reports.ops import gathering
from arena.reports.queries import archive, deliveries
from arena.reports.rendering import written
from arena.reports.structs import Report, ReportEntry, ReportFormat, Schedule
from arena.runtime import Caller, Runtime

_WEEK = timedelta(weeks=1)
_MAX_WEEKS_CAUGHT_UP = 8
_PURGED = "A purge has since taken data that this report rests on, so its figures cannot be had again."


async def preview(caller: Caller, name: str, format: ReportFormat) -> str:
    """A fresh report, which is neither stored nor sent."""
    require_live_standings(await arena_for(caller, name, "viewer"))
    return written((await gathering.fresh(caller, name, caller.runtime.clock(), stored=False)).report, format)


async def make_now(caller: Caller, name: str, *, send: bool = False) -> ReportEntry:
    require_writing(caller)
    await arena_for(caller, name, "owner")  # Before the work, during which no connection is held.
    made = await gathering.fresh(caller, name, caller.runtime.clock())
    async with writing(caller, name, "owner") as (db, arena):
        report_id = await _store(db, caller.runtime, arena.id, made, send=send)
    return await entry(caller, name, report_id)


async def send(caller: Caller, name: str, report_id: int) -> ReportEntry:
    """The stored report as it is. The next one is then set against it."""
    require_writing(caller)
    await arena_for(caller, name, "owner")
    if _PURGED in (report := await get(caller, name, report_id)).summary:
        raise Conflict(f"{_PURGED} Make a new one.")
    votes = await gathering.votes_of(caller, name, report)
    async with writing(caller, name, "owner") as (db, arena):
        await locks.schedule(db, arena.id)
        if found(await archive.entry(db, arena.id, report_id), "such report").sent:
            raise Conflict("This report has been sent already.")
        if votes:
            await archive.publish(db, arena.id, report_id, votes)
        await _address(db, caller.runtime, arena.id, report_id)
    return await entry(caller, name, report_id)


async def entry(caller: Caller, name: str, report_id: int) -> ReportEntry:
    async with reading(caller, name, "viewer") as (db, arena):
        return found(await archive.entry(db, arena.id, report_id), "such report")


async def page(caller: Caller, name: str, cursor: int = 0) -> Page[ReportEntry]:
    async with reading(caller, name, "viewer") as (db, arena):
        return await archive.page(db, arena.id, cursor)


async def get(caller: Caller, name: str, report_id: int) -> Report:
    async with reading(caller, name, "viewer") as (db, arena):
        report = found(await archive.find(db, arena.id, report_id), "such report")
        if await archive.is_outdated_by_a_purge(db, arena.id, report):
            return replace(report, summary=[*report.summary, _PURGED])
        return report


async def schedule_of(caller: Caller, name: str) -> Schedule:
    async with reading(caller, name, "viewer") as (db, arena):
        return found(await archive.planned(db, arena.id), "such arena").schedule


async def set_schedule(caller: Caller, name: str, schedule: Schedule) -> Schedule:
    async with writing(caller, name, "owner") as (db, arena):
        if schedule.zone not in await asyncio.to_thread(available_timezones):
            raise InvalidInput(f"{quoted(schedule.zone)} is not a time zone. Use a name such as Europe/Paris.")
        if not 0 <= schedule.hour <= 23:
            raise InvalidInput("The hour must be from 0 to 23.")
        await locks.schedule(db, arena.id)
        old, now = found(await archive.planned(db, arena.id), "such arena"), caller.runtime.clock()
        overdue = old.next_at if old.next_at <= now and old.schedule.enabled else None
        await archive.plan(db, arena.id, schedule, overdue or next_after(schedule, now))
        return schedule


async def due(runtime: Runtime) -> list[int]:
    async with runtime.database.connection() as db:
        return await archive.due(db, runtime.clock())


async def make_weekly(runtime: Runtime, arena_id: int) -> None:
    """The oldest report that is owed, from the votes up to its time. Later ones stay due, and follow."""
    async with runtime.database.transaction() as db:
        await locks.schedule(db, arena_id)
        if (planned := await archive.planned(db, arena_id)) is None:
            return
        schedule, slot, now = planned.schedule, planned.next_at, runtime.clock()
        if slot < (long_ago := now - _MAX_WEEKS_CAUGHT_UP * _WEEK):
            slot = next_after(schedule, long_ago)
        if schedule.enabled and slot <= now:
            if not await archive.has_week(db, arena_id, week := week_of(schedule, slot)):
                made = await gathering.fresh(runtime.operator, planned.arena, slot, week)
                arena = await admit(db, runtime.operator, planned.arena, "owner")
                await _store(db, runtime, arena.id, made, send=not arena.simulated)
            slot = next_after(schedule, slot)
        await archive.plan(db, arena_id, schedule, slot)


async def _store(db: Connection, runtime: Runtime, arena_id: int, made: gathering.Made, *, send: bool) -> int:
    report_id = await archive.add(db, arena_id, made.report, made.variant_ids)
    if send or made.report.week:
        await archive.publish(db, arena_id, report_id, made.votes)
    if send:
        await _address(db, runtime, arena_id, report_id)
    return report_id


async def _address(db: Connection, runtime: Runtime, arena_id: int, report_id: int) -> None:
    await deliveries.address(db, arena_id, report_id, runtime.clock(), by_mail=bool(runtime.settings.smtp_url))
