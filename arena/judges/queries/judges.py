"""An arena's judges."""

import asyncpg
import msgspec

from arena.db.connection import Connection
from arena.judges.structs import Judge, Rule

_PENDING = """(
    rule ->> 'kind' NOT IN ('model', 'verdicts', 'results')
    AND judges.edits IS DISTINCT FROM (SELECT edits FROM arenas WHERE id = arena_id)
)"""
_JUDGES = f"""
    SELECT id, name, feeds, {_PENDING} AS pending, (SELECT name FROM endpoints WHERE id = endpoint_id) AS endpoint, rule
    FROM judges WHERE arena_id = $1
"""


async def of_arena(db: Connection, arena_id: int) -> list[Judge]:
    return [_judge(row) for row in await db.fetch(f"{_JUDGES} ORDER BY id", arena_id)]


async def find(db: Connection, arena_id: int, judge_id: int) -> Judge | None:
    row = await db.fetchrow(f"{_JUDGES} AND id = $2", arena_id, judge_id)
    return _judge(row) if row else None


async def named(db: Connection, arena_id: int, name: str) -> Judge | None:
    row = await db.fetchrow(f"{_JUDGES} AND name = $2", arena_id, name)
    return _judge(row) if row else None


async def add(db: Connection, arena_id: int, name: str, rule: Rule, endpoint: str | None, *, feeds: bool) -> int:
    judge_id: int = await db.fetchval(
        """
        INSERT INTO judges (arena_id, name, rule, endpoint_id, feeds)
        VALUES ($1, $2, $3, (SELECT id FROM endpoints WHERE name = $4), $5) RETURNING id
        """,
        *(arena_id, name, msgspec.json.encode(rule).decode(), endpoint, feeds),
    )
    return judge_id


async def save(db: Connection, judge: Judge) -> None:
    await db.execute(
        "UPDATE judges SET feeds = $2, endpoint_id = (SELECT id FROM endpoints WHERE name = $3) WHERE id = $1",
        *(judge.id, judge.feeds, judge.endpoint),
    )


async def arenas_with_pending_checks(db: Connection) -> list[int]:
    return [row[0] for row in await db.fetch(f"SELECT DISTINCT arena_id FROM judges WHERE {_PENDING}")]


async def note_checked(db: Connection, judge_id: int, edits: int) -> None:
    await db.execute("UPDATE judges SET edits = $2 WHERE id = $1", judge_id, edits)


def _judge(row: asyncpg.Record) -> Judge:
    rule = msgspec.json.decode(row["rule"])
    return msgspec.convert(dict(row) | {"rule": rule, "kind": rule["kind"]}, Judge)
