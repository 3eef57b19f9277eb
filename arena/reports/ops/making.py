"""Making reports, on demand and every week, and reading the archive."""

import asyncio
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import available_timezones

import numpy as np
from msgspec.structs import replace

from arena.arenas.ops.access import admit, arena_for, found, reading, require_live_standings, require_writing, writing
from arena.arenas.queries import criteria, prompts, variants, voters
from arena.arenas.snapshot import Filters
from arena.arenas.structs import Arena
from arena.audit.queries import audits
from arena.base.paging import Page
from arena.base.wording import quoted
from arena.db import locks
from arena.db.connection import Connection
from arena.errors import InvalidInput
from arena.evaluator.queries import forecasts
from arena.ratings.ops.analyses import criterion_of, snapshot_of
from arena.ratings.queries import own_votes
from arena.ratings.structs import Standings
from arena.reports.calendar import next_after, week_of
from arena.reports.queries import archive, deliveries
from arena.reports.rendering import written
from arena.reports.structs import Report, ReportedVotes, ReportEntry, ReportFormat, Schedule
from arena.reports.writing import Facts, report_of
from arena.runtime import Caller, Runtime

_WEEK = timedelta(weeks=1)
_MAX_WEEKS_CAUGHT_UP = 8


class _Made(NamedTuple):
    report: Report
    votes: ReportedVotes
    variant_ids: dict[str, int]


async def preview(caller: Caller, name: str, format: ReportFormat) -> str:
    """A fresh report, which is neither stored nor sent."""
    require_live_standings(await arena_for(caller, name, "viewer"))
    return written((await _fresh(caller, name, caller.runtime.clock(), stored=False)).report, format)


async def make_now(caller: Caller, name: str, *, send: bool = False) -> ReportEntry:
    require_writing(caller)
    await arena_for(caller, name, "owner")  # Before the work, during which no connection is held.
    made = await _fresh(caller, name, caller.runtime.clock())
    async with writing(caller, name, "owner") as (db, arena):
        report_id = await _store(db, caller.runtime, arena, made, send=send)
    return ReportEntry(found(report_id, "such report"), None, made.report.until, " ".join(made.report.summary))


async def page(caller: Caller, name: str, cursor: int = 0) -> Page[ReportEntry]:
    async with reading(caller, name, "viewer") as (db, arena):
        return await archive.page(db, arena.id, cursor)


async def get(caller: Caller, name: str, report_id: int) -> Report:
    async with reading(caller, name, "viewer") as (db, arena):
        return found(await archive.find(db, arena.id, report_id), "such report")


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
            made = await _fresh(runtime.operator, planned.arena, slot, week_of(schedule, slot))
            arena = await admit(db, runtime.operator, planned.arena, "owner")
            await _store(db, runtime, arena, made, send=not arena.simulated)
            slot = next_after(schedule, slot)
        await archive.plan(db, arena_id, schedule, slot)


async def _store(db: Connection, runtime: Runtime, arena: Arena, made: _Made, *, send: bool) -> int | None:
    report_id = await archive.add(db, arena.id, made.report, made.variant_ids)
    if report_id and (send or made.report.week):
        await archive.publish(db, arena.id, report_id, made.votes)
    if report_id and send:
        await deliveries.address(db, arena.id, report_id, runtime.clock(), by_mail=bool(runtime.settings.smtp_url))
    return report_id


async def _fresh(caller: Caller, name: str, until: datetime, week: str | None = None, *, stored: bool = True) -> _Made:
    """It is set against the last report that was sent or scheduled.

    All members can read a stored report, so its standings have everybody's votes in complete batches only.
    """
    async with caller.database.snapshot() as db:
        arena = await admit(db, caller, name, "viewer")
        criterion = await criterion_of(db, arena.id, None)
        criterion_id = await criteria.id_of(db, arena.id, criterion)
        votes, reported = (
            await archive.stored_votes(db, criterion_id),
            await archive.reported_votes(db, arena.id, criterion),
        )
        later = votes.id[votes.time > until.timestamp()] if week else votes.id[:0]
        for_next_week = np.setdiff1d(later, np.concatenate(reported)).tolist() if len(later) else []
        own = await own_votes.of_user(db, arena.id, caller.account_id)
        withheld = await own_votes.of_everyone(db, arena.id) if stored else own
        snapshot = await snapshot_of(
            db, arena.id, Filters(criterion=criterion), withheld._replace(cast=[*withheld.cast, *for_next_week])
        )
        names = {variant.id: variant.name for variant in await variants.namings(db, arena.id)}
        last = await archive.last(db, arena.id, published=True)
        facts = Facts(
            arena=arena,
            week=week,
            since=min(last[0].until, until) if last else until - _WEEK,
            until=until,
            zone=found(await archive.planned(db, arena.id), "such arena").schedule.zone,
            snapshot=snapshot,
            votes=votes._replace(undone=votes.undone & ~np.isin(votes.id, own.undone)),
            reported=reported,
            unseen=[*own.cast, *for_next_week],
            withheld=withheld.cast,
            before=_renamed(last[0].standings, last[1], names) if last else None,
            cap_before=last[0].voter_cap if last else None,
            categories=await prompts.by_category(db, arena.id),
            voters=await voters.by_id(db, arena.id),
            record=await forecasts.on_record(db, criterion_id),
            findings=await audits.findings(db, arena.id, until, criterion=snapshot.criterion),
        )
    return _Made(*await asyncio.to_thread(report_of, facts), {name: id for id, name in names.items()})


def _renamed(board: Standings, ids_then: dict[str, int], names_now: dict[int, str]) -> Standings:
    today = {name: names_now[id] for name, id in ids_then.items() if id in names_now}
    rows = [replace(row, variant=today[row.variant]) for row in board.standings if row.variant in today]
    return replace(board, standings=rows, baseline=today.get(board.baseline or ""))
