"""The last audit of each criterion, its findings, and when the next is due."""

import hashlib
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict

from arena.arenas.queries import variants
from arena.audit.findings import Dismissal, Finding, KnownFinding, Skipped
from arena.audit.structs import CrossView, Thresholds
from arena.db.connection import Connection

OUTDATED = -1  # In place of a revision.

_NEW_FOR = timedelta(weeks=1)


class Stamp(NamedTuple):
    """An audit is up to date for as long as this stays the same."""

    revision: int
    others: dict[str, int]


class Last(NamedTuple):
    stamp: Stamp
    made_at: datetime
    skipped: list[Skipped]
    cross_view: CrossView


async def thresholds(db: Connection, arena_id: int) -> Thresholds:
    return msgspec.json.decode(
        await db.fetchval("SELECT thresholds FROM arenas WHERE id = $1", arena_id), type=Thresholds
    )


async def set_thresholds(db: Connection, arena_id: int, chosen: Thresholds) -> None:
    await db.execute("UPDATE arenas SET thresholds = $2 WHERE id = $1", arena_id, _json(chosen))


async def due(db: Connection) -> list[int]:
    rows = await db.fetch(
        """
        SELECT id FROM arenas LEFT JOIN audit_states AS seen ON arena_id = id
        WHERE (rests_until IS NULL OR rests_until < now()) AND EXISTS (SELECT FROM variants WHERE arena_id = arenas.id)
        AND revision IS DISTINCT FROM (SELECT sum(changes) FROM revisions WHERE arena_id = arenas.id)
        """
    )
    return [row[0] for row in rows]


async def pause(db: Connection, arena_id: int, revision: int | None, duration: timedelta) -> None:
    await db.execute(
        """
        INSERT INTO audit_states SELECT id, $2, now() + $3 FROM arenas WHERE id = $1
        ON CONFLICT (arena_id) DO UPDATE SET revision = $2, rests_until = excluded.rests_until
        """,
        *(arena_id, revision, duration),
    )


async def last(db: Connection, arena_id: int, criterion: str) -> Last | None:
    row = await db.fetchrow("SELECT * FROM audits WHERE arena_id = $1 AND criterion = $2", arena_id, criterion)
    if row is None:
        return None
    return Last(
        Stamp(row["revision"], msgspec.json.decode(row["others"])),
        row["made_at"],
        msgspec.json.decode(row["skipped"], type=list[Skipped]),
        msgspec.json.decode(row["cross_view"], type=CrossView),
    )


async def outdate(db: Connection, arena_id: int) -> None:
    """After a remedy, the last audit would warn of what has just been put right."""
    await db.execute("UPDATE audits SET revision = $2 WHERE arena_id = $1", arena_id, OUTDATED)


async def save(db: Connection, arena_id: int, criterion: str, audit: Last, found: list[Finding]) -> None:
    await db.execute(
        """
        WITH gone AS (
            UPDATE findings SET body = NULL, last_seen = $7 WHERE (arena_id, criterion) = ($1, $2) AND body IS NOT NULL
        )
        INSERT INTO audits VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (arena_id, criterion)
        DO UPDATE SET revision = $3, others = $4, skipped = $5, cross_view = $6, made_at = $7
        """,
        *(arena_id, criterion, audit.stamp.revision),
        *(*map(_json, (audit.stamp.others, audit.skipped, audit.cross_view)), audit.made_at),
    )
    ids = {name: each.id for each in await variants.namings(db, arena_id) for name in (each.name, *each.former_names)}
    await db.executemany(
        """
        INSERT INTO findings AS known (arena_id, criterion, key, position, body, first_seen, last_seen)
        VALUES ($1, $2, $3, $4, $5, $6, $6) ON CONFLICT (arena_id, criterion, key)
        DO UPDATE SET position = $4, body = $5, last_seen = $6,
            first_seen = CASE WHEN known.last_seen < $6 - $7::interval THEN $6 ELSE known.first_seen END
        """,
        [
            (arena_id, criterion, _key(each, ids), place, _json(each), audit.made_at, _NEW_FOR)
            for place, each in enumerate(found)
        ],
    )


async def findings(
    db: Connection, arena_id: int, now: datetime, *, criterion: str | None = None, finding_id: int | None = None
) -> list[KnownFinding]:
    """Those of a criterion, or the one with an id."""
    rows = await db.fetch(
        """
        SELECT id, body, first_seen, dismissal FROM findings
        WHERE arena_id = $1 AND (criterion = $2 OR id = $3) AND body IS NOT NULL ORDER BY position
        """,
        *(arena_id, criterion, finding_id),
    )
    known = []
    for row in rows:
        finding = msgspec.json.decode(row["body"], type=Finding)
        dismissal = msgspec.json.decode(row["dismissal"], type=Dismissal) if row["dismissal"] else None
        known.append(
            KnownFinding(
                **asdict(finding),
                id=row["id"],
                first_seen=row["first_seen"],
                new=now - row["first_seen"] < _NEW_FOR,
                dismissal=dismissal if dismissal and dismissal.covers(finding) else None,
            )
        )
    return known


async def set_dismissal(db: Connection, finding_id: int, dismissal: Dismissal | None) -> None:
    await db.execute("UPDATE findings SET dismissal = $2 WHERE id = $1", finding_id, dismissal and _json(dismissal))


def _key(finding: Finding, variant_ids: dict[str, int]) -> bytes:
    """It outlasts a renaming, and has no prompts, which shift from one audit to the next."""
    subject = finding.subject
    about = ([str(variant_ids.get(name, name)) for name in subject.variants], subject.voters, subject.categories)
    return hashlib.blake2b(_json([finding.kind, finding.sign, *map(sorted, about)]).encode(), digest_size=16).digest()


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
