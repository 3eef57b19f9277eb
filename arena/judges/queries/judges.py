"""An arena's judges."""

import asyncpg
import msgspec

from arena.db.connection import Connection
from arena.judges.structs import Judge, Rule

_PENDING = """(
    rule ->> 'kind' NOT IN ('model', 'verdicts', 'results')
    AND judges.edits IS DISTINCT FROM (SELECT edits FROM arenas WHERE id = arena_id)
)"""
_NEW_OUTPUTS = """
    FROM outputs JOIN prompts ON prompts.id = prompt_id
    WHERE outputs.id > judged_until AND prompts.arena_id = judges.arena_id AND visibility <> 'live'
    AND variant_id NOT IN (SELECT id FROM superseded_variants)
"""
_JUDGES = f"""
    SELECT id, name, feeds, budget, {_PENDING} AS pending,
           (SELECT name FROM endpoints WHERE id = endpoint_id) AS endpoint, rule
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


async def add(
    db: Connection,
    arena_id: int,
    name: str,
    rule: Rule,
    endpoint: str | None = None,
    *,
    feeds: bool = True,
    budget: int = 0,
) -> int:
    judge_id: int = await db.fetchval(
        """
        INSERT INTO judges (arena_id, name, rule, endpoint_id, feeds, budget, judged_until)
        SELECT $1, $2, $3, (SELECT id FROM endpoints WHERE name = $4), $5, $6, coalesce(max(id), 0) FROM outputs
        RETURNING id
        """,
        *(arena_id, name, msgspec.json.encode(rule).decode(), endpoint, feeds, budget),
    )
    return judge_id


async def save(db: Connection, judge: Judge) -> None:
    await db.execute(
        "UPDATE judges SET feeds = $2, budget = $4, endpoint_id = (SELECT id FROM endpoints WHERE name = $3)"
        " WHERE id = $1",
        *(judge.id, judge.feeds, judge.endpoint, judge.budget),
    )


async def with_new_outputs(db: Connection, arena_id: int | None = None) -> list[tuple[int, int]]:
    """The ids of the model judges that should run by themselves, and of their arenas. They wait for other runs."""
    rows = await db.fetch(
        f"""
        SELECT id, arena_id FROM judges
        WHERE rule ->> 'kind' = 'model' AND budget > 0 AND endpoint_id IS NOT NULL AND arena_id = coalesce($1, arena_id)
        AND NOT EXISTS (
            SELECT FROM runs WHERE state = 'running' AND arena_id = judges.arena_id
            AND coalesce(judge_id, judges.id) = judges.id
        ) AND EXISTS (SELECT {_NEW_OUTPUTS})
        """,
        arena_id,
    )
    return [(row[0], row[1]) for row in rows]


async def take_budget(db: Connection, judge_id: int) -> int:
    """The calls that are left for the variants with new outputs, which then no longer count as new."""
    calls: int = await db.fetchval(
        f"""
        WITH taken AS (UPDATE judges SET judged_until = (SELECT max(id) FROM outputs) WHERE id = $1)
        SELECT coalesce(sum(greatest(budget - (
            SELECT count(*) FROM judgments WHERE judge_id = $1 AND variant_id IN (variant_a, variant_b)
        ), 0)), 0)::bigint
        FROM judges, LATERAL (SELECT DISTINCT variant_id {_NEW_OUTPUTS}) AS new WHERE id = $1
        """,
        judge_id,
    )
    return calls


async def arenas_with_pending_checks(db: Connection) -> list[int]:
    return [row[0] for row in await db.fetch(f"SELECT DISTINCT arena_id FROM judges WHERE {_PENDING}")]


async def note_checked(db: Connection, judge_id: int, edits: int) -> None:
    await db.execute("UPDATE judges SET edits = $2 WHERE id = $1", judge_id, edits)


def _judge(row: asyncpg.Record) -> Judge:
    rule = msgspec.json.decode(row["rule"])
    return msgspec.convert(dict(row) | {"rule": rule, "kind": rule["kind"]}, Judge)
