"""The archive of reports, and each arena's schedule."""

from datetime import datetime
from typing import NamedTuple

import msgspec
from msgspec.structs import astuple

from arena.db.connection import Connection
from arena.model.paging import PAGE_SIZE, Page, page_of
from arena.model.reports import Report, ReportEntry, Schedule


class Planned(NamedTuple):
    arena: str
    schedule: Schedule
    next_at: datetime


async def add(db: Connection, arena_id: int, report: Report, variant_ids: dict[str, int]) -> int | None:
    """None if its week already has a report."""
    report_id: int | None = await db.fetchval(
        """
        INSERT INTO reports (arena_id, week, until, body, variant_ids) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT DO NOTHING RETURNING id
        """,
        *(arena_id, report.week, report.until, *(msgspec.json.encode(each).decode() for each in (report, variant_ids))),
    )
    return report_id


async def find(db: Connection, arena_id: int, report_id: int) -> Report | None:
    body = await db.fetchval("SELECT body FROM reports WHERE arena_id = $1 AND id = $2", arena_id, report_id)
    return msgspec.json.decode(body, type=Report) if body else None


async def last(db: Connection, arena_id: int, *, weekly: bool = False) -> tuple[Report, dict[str, int]] | None:
    row = await db.fetchrow(
        """
        SELECT body, variant_ids FROM reports WHERE arena_id = $1 AND (week IS NOT NULL OR NOT $2)
        ORDER BY until DESC, id DESC LIMIT 1
        """,
        arena_id,
        weekly,
    )
    return (msgspec.json.decode(row[0], type=Report), msgspec.json.decode(row[1])) if row else None


async def page(db: Connection, arena_id: int, cursor: int) -> Page[ReportEntry]:
    """Newest first."""
    rows = await db.fetch(
        """
        SELECT id, week, until,
               (SELECT string_agg(sentence, ' ') FROM json_array_elements_text(body -> 'summary') sentence)
        FROM reports WHERE arena_id = $1 AND (id < $2 OR $2 = 0) ORDER BY id DESC LIMIT $3
        """,
        *(arena_id, cursor, PAGE_SIZE + 1),
    )
    return page_of([ReportEntry(*row) for row in rows])


async def planned(db: Connection, arena_id: int) -> Planned | None:
    row = await db.fetchrow(
        "SELECT enabled, day, hour, zone, name, next_at FROM schedules JOIN arenas ON id = arena_id WHERE id = $1",
        arena_id,
    )
    return Planned(row["name"], Schedule(*row[:4]), row["next_at"]) if row else None


async def plan(db: Connection, arena_id: int, schedule: Schedule, next_at: datetime) -> None:
    await db.execute(
        """
        INSERT INTO schedules VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (arena_id) DO UPDATE SET enabled = $2, day = $3, hour = $4, zone = $5, next_at = $6
        """,
        *(arena_id, *astuple(schedule), next_at),
    )


async def due(db: Connection, now: datetime) -> list[int]:
    return [row[0] for row in await db.fetch("SELECT arena_id FROM schedules WHERE enabled AND next_at <= $1", now)]
