"""The archive of reports, and each arena's schedule."""

from datetime import datetime
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import astuple

from arena.base.paging import PAGE_SIZE, Page, page_of
from arena.db.arrays import columns, literal
from arena.db.connection import Connection
from arena.reports.structs import Report, ReportedVotes, ReportEntry, Schedule

_ENTRIES = """
    SELECT id, week, until,
           (SELECT string_agg(sentence, ' ') FROM json_array_elements_text(body -> 'summary') sentence),
           body ->> 'snapshot', EXISTS (SELECT FROM deliveries WHERE report_id = reports.id)
    FROM reports WHERE arena_id = $1
"""


class Planned(NamedTuple):
    arena: str
    schedule: Schedule
    next_at: datetime


async def has_week(db: Connection, arena_id: int, week: str) -> bool:
    return bool(await db.fetchval("SELECT true FROM reports WHERE (arena_id, week) = ($1, $2)", arena_id, week))


async def cited_snapshots(db: Connection, arena_id: int) -> set[str]:
    return {row[0] for row in await db.fetch("SELECT body ->> 'snapshot' FROM reports WHERE arena_id = $1", arena_id)}


async def is_outdated_by_a_purge(db: Connection, arena_id: int, report: Report) -> bool:
    return bool(report.snapshot) and not await db.fetchval(
        "SELECT purged_at IS NULL FROM snapshots WHERE (arena_id, name) = ($1, $2)", arena_id, report.snapshot
    )


async def add(db: Connection, arena_id: int, report: Report, variant_ids: dict[str, int]) -> int:
    report_id: int = await db.fetchval(
        "INSERT INTO reports (arena_id, week, until, body, variant_ids) VALUES ($1, $2, $3, $4, $5) RETURNING id",
        *(arena_id, report.week, report.until, *(msgspec.json.encode(each).decode() for each in (report, variant_ids))),
    )
    return report_id


async def find(db: Connection, arena_id: int, report_id: int) -> Report | None:
    body = await db.fetchval("SELECT body FROM reports WHERE arena_id = $1 AND id = $2", arena_id, report_id)
    return msgspec.json.decode(body, type=Report) if body else None


async def last_published(db: Connection, arena_id: int) -> tuple[Report, dict[str, int]] | None:
    """A report is published by being sent or scheduled. With the ids of its variants."""
    row = await db.fetchrow(
        "SELECT body, variant_ids FROM reports WHERE id = (SELECT report_id FROM reported_votes WHERE arena_id = $1)",
        arena_id,
    )
    return (msgspec.json.decode(row[0], type=Report), msgspec.json.decode(row[1])) if row else None


async def publish(db: Connection, arena_id: int, report_id: int, votes: ReportedVotes) -> None:
    """Later reports are set against this one, unless a newer one is published already."""
    await db.execute(
        """
        INSERT INTO reported_votes VALUES ($1, $2, $3::text::bigint[], $4::text::bigint[], $5::text::bigint[])
        ON CONFLICT (arena_id) DO UPDATE SET (report_id, counted, excluded, left_out)
            = (excluded.report_id, excluded.counted, excluded.excluded, excluded.left_out)
        WHERE reported_votes.report_id < excluded.report_id
        """,
        *(arena_id, report_id, *(literal(ids.tolist()) for ids in votes)),
    )


async def reported_votes(db: Connection, arena_id: int, criterion: str) -> ReportedVotes:
    """Empty unless the last published report was on this criterion."""
    source = """
        FROM reported_votes, unnest({}) AS vote_id WHERE report_id = (
            SELECT id FROM reported_votes JOIN reports ON id = report_id
            WHERE reports.arena_id = $1 AND body -> 'standings' ->> 'criterion' = $2
        )
    """
    found = [
        await columns(db, {"id": "vote_id::float8"}, source.format(kind), arena_id, criterion)
        for kind in ReportedVotes._fields
    ]
    return ReportedVotes(*(each["id"].astype(np.int64) for each in found))


async def page(db: Connection, arena_id: int, cursor: int) -> Page[ReportEntry]:
    """Newest first."""
    rows = await db.fetch(
        f"{_ENTRIES} AND (id < $2 OR $2 = 0) ORDER BY id DESC LIMIT $3", arena_id, cursor, PAGE_SIZE + 1
    )
    return page_of([ReportEntry(*row) for row in rows])


async def entry(db: Connection, arena_id: int, report_id: int) -> ReportEntry | None:
    row = await db.fetchrow(f"{_ENTRIES} AND id = $2", arena_id, report_id)
    return ReportEntry(*row) if row else None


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
