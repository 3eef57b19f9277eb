"""Runs, who holds them, and what failed in them."""

from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from arena.base.paging import PAGE_SIZE, Page, page_of
from arena.db.connection import Connection
from arena.endpoints.structs import Failure, GenerationStatus, Run, RunState

_RUNS = """
    SELECT id, (SELECT name FROM variants WHERE id = variant_id), (SELECT name FROM judges WHERE id = judge_id),
           state, calls, done, failed, error, created_at, finished_at
    FROM runs WHERE arena_id = $1
"""
# Of each output that some run failed to get and that is still missing, the last failure.
_UNRESOLVED = """
    SELECT DISTINCT ON (variant_id, prompt_id, sample) failures.*, variant_id
    FROM failures JOIN runs ON runs.id = run_id
    WHERE arena_id = $1 AND variant_id IS NOT NULL AND prompt_id NOT IN (SELECT id FROM resting_prompts)
    AND NOT EXISTS (
        SELECT FROM outputs
        WHERE (variant_id, prompt_id, sample) = (runs.variant_id, failures.prompt_id, failures.sample)
    )
    ORDER BY variant_id, prompt_id, sample, failures.id DESC
"""
_FREE = "state = 'running' AND (held_until IS NULL OR held_until < now())"


class UnderWay(NamedTuple):
    id: int
    samples: int


class Held(NamedTuple):
    id: int
    holder: UUID
    arena_id: int
    variant_id: int | None
    judge_id: int | None
    samples: int
    concurrency: int
    calls_left: int


async def add(
    db: Connection,
    arena_id: int,
    calls: int,
    concurrency: int,
    *,
    variant_id: int | None = None,
    judge_id: int | None = None,
    samples: int = 1,
) -> int:
    run_id: int = await db.fetchval(
        """
        INSERT INTO runs (arena_id, variant_id, judge_id, samples, concurrency, calls)
        VALUES ($1, $2, $3, $4, $5, $6) RETURNING id
        """,
        *(arena_id, variant_id, judge_id, samples, concurrency, calls),
    )
    return run_id


async def under_way(db: Connection, *, variant_id: int | None = None, judge_id: int | None = None) -> UnderWay | None:
    row = await db.fetchrow(
        "SELECT id, samples FROM runs WHERE state = 'running' AND (variant_id = $1 OR judge_id = $2)",
        *(variant_id, judge_id),
    )
    return UnderWay(*row) if row else None


async def find(db: Connection, arena_id: int, run_id: int) -> Run | None:
    row = await db.fetchrow(f"{_RUNS} AND id = $2", arena_id, run_id)
    return Run(*row) if row else None


async def latest(db: Connection, arena_id: int, variant_id: int | None, judge_id: int | None) -> Run | None:
    row = await db.fetchrow(
        f"{_RUNS} AND (variant_id = $2 OR judge_id = $3) ORDER BY id DESC LIMIT 1", arena_id, variant_id, judge_id
    )
    return Run(*row) if row else None


async def page(db: Connection, arena_id: int, cursor: int) -> Page[Run]:
    """Newest first."""
    rows = await db.fetch(f"{_RUNS} AND (id < $2 OR $2 = 0) ORDER BY id DESC LIMIT $3", arena_id, cursor, PAGE_SIZE + 1)
    return page_of([Run(*row) for row in rows])


async def due(db: Connection) -> list[int]:
    return [row[0] for row in await db.fetch(f"SELECT id FROM runs WHERE {_FREE} ORDER BY id")]


async def claim(db: Connection, run_id: int, lease: timedelta) -> Held | None:
    row = await db.fetchrow(
        f"""
        UPDATE runs SET holder = gen_random_uuid(), held_until = now() + $2 WHERE id = $1 AND {_FREE}
        RETURNING id, holder, arena_id, variant_id, judge_id, samples, concurrency, calls - done - failed
        """,
        run_id,
        lease,
    )
    return Held(*row) if row else None


async def renew(db: Connection, run: Held, lease: timedelta) -> bool:
    """False if it was cancelled, or taken over."""
    return bool(
        await db.fetchval(
            "UPDATE runs SET held_until = now() + $3 WHERE id = $1 AND holder = $2 RETURNING state = 'running'",
            *(run.id, run.holder, lease),
        )
    )


async def set_calls_left(db: Connection, run_id: int, calls: int) -> None:
    await db.execute("UPDATE runs SET calls = done + failed + $2 WHERE id = $1", run_id, calls)


async def note_done(db: Connection, run_id: int) -> None:
    await db.execute("UPDATE runs SET done = done + 1 WHERE id = $1", run_id)


async def note_failure(db: Connection, run_id: int, prompt_id: int, sample: int, cause: str) -> None:
    await db.execute(
        """
        WITH counted AS (UPDATE runs SET failed = failed + 1 WHERE id = $1 RETURNING id)
        INSERT INTO failures (run_id, prompt_id, sample, cause)
        SELECT counted.id, prompts.id, $3, $4 FROM counted, prompts WHERE prompts.id = $2
        """,
        *(run_id, prompt_id, sample, cause),
    )


async def finish(db: Connection, run_id: int, state: RunState, error: str | None = None) -> None:
    await db.execute(
        "UPDATE runs SET state = $2, error = $3, finished_at = now() WHERE id = $1 AND state = 'running'",
        *(run_id, state, error),
    )


async def cancel_all(db: Connection) -> None:
    await db.execute("UPDATE runs SET state = 'cancelled', finished_at = now() WHERE state = 'running'")


async def failures(db: Connection, run_id: int, cursor: int) -> Page[Failure]:
    rows = await db.fetch(
        """
        SELECT failures.id, key, sample, cause FROM failures JOIN prompts ON prompts.id = prompt_id
        WHERE run_id = $1 AND failures.id > $2 ORDER BY failures.id LIMIT $3
        """,
        *(run_id, cursor, PAGE_SIZE + 1),
    )
    return page_of([Failure(*row) for row in rows])


async def unresolved_failures(db: Connection, arena_id: int, variant_id: int, cursor: int) -> Page[Failure]:
    rows = await db.fetch(
        f"""
        SELECT failures.id, key, sample, cause FROM ({_UNRESOLVED}) AS failures JOIN prompts ON prompts.id = prompt_id
        WHERE variant_id = $2 AND failures.id > $3 ORDER BY failures.id LIMIT $4
        """,
        *(arena_id, variant_id, cursor, PAGE_SIZE + 1),
    )
    return page_of([Failure(*row) for row in rows])


async def generation_statuses(db: Connection, arena_id: int) -> dict[int, GenerationStatus]:
    rows = await db.fetch(
        f"""
        SELECT DISTINCT ON (variant_id) variant_id, state, coalesce(missing, 0), greatest(samples, highest + 1)
        FROM runs LEFT JOIN (
            SELECT variant_id, count(*) AS missing, max(sample) AS highest FROM ({_UNRESOLVED}) AS failures GROUP BY 1
        ) AS unresolved USING (variant_id)
        WHERE arena_id = $1 AND variant_id IS NOT NULL ORDER BY variant_id, id DESC
        """,
        arena_id,
    )
    return {row[0]: GenerationStatus(*row[1:]) for row in rows}


async def note_new_judgments(db: Connection, judge_id: int) -> None:
    """Evaluators that the judge feeds are trained again."""
    await db.execute(
        """
        UPDATE evaluator_states SET votes = NULL
        WHERE criterion_id IN (
            SELECT criteria.id FROM criteria JOIN judges USING (arena_id) WHERE judges.id = $1 AND feeds
        )
        """,
        judge_id,
    )


async def of_judges_under_way(db: Connection, arena_id: int) -> list[int]:
    rows = await db.fetch(
        "SELECT runs.id FROM runs JOIN judges ON judges.id = judge_id"
        " WHERE runs.arena_id = $1 AND state = 'running' AND feeds",
        arena_id,
    )
    return [row[0] for row in rows]
