"""The record of imports, their progress, and the benchmark scores that they bring."""

from collections.abc import Mapping

from arena.base.paging import PAGE_SIZE, Page, page_of
from arena.db.connection import Connection
from arena.imports.structs import Import, ImportSummary, Progress

_IMPORTS = (
    "SELECT id, files, actor, created_at, outputs, votes, rolled_back_at, verdicts FROM imports WHERE arena_id = $1"
)
Scores = dict[tuple[str, str], float]  # By benchmark and variant.


async def add(db: Connection, arena_id: int, files: list[str], actor: str) -> int:
    import_id: int = await db.fetchval(
        "INSERT INTO imports (arena_id, files, actor) VALUES ($1, $2, $3) RETURNING id", arena_id, files, actor
    )
    return import_id


async def set_outcome(db: Connection, summary: ImportSummary, retired: list[int]) -> None:
    await db.execute(
        "UPDATE imports SET outputs = $2, votes = $3, verdicts = $4, retired = $5 WHERE id = $1",
        *(summary.id, summary.outputs, summary.votes + summary.corrected_votes, summary.verdicts, retired),
    )


async def page(db: Connection, arena_id: int, cursor: int) -> Page[Import]:
    """Newest first."""
    rows = await db.fetch(
        f"{_IMPORTS} AND (id < $2 OR $2 = 0) ORDER BY id DESC LIMIT $3", arena_id, cursor, PAGE_SIZE + 1
    )
    return page_of([Import(*row) for row in rows])


async def find(db: Connection, arena_id: int, import_id: int) -> Import | None:
    row = await db.fetchrow(f"{_IMPORTS} AND id = $2", arena_id, import_id)
    return Import(*row) if row else None


async def announce(db: Connection, arena_id: int, progress: Progress) -> None:
    """A connection's name is visible to every server before the commit, and vanishes if the import dies."""
    name = f"arena-import {arena_id} {progress.rows} {progress.percent}"
    await db.execute("SELECT set_config('application_name', $1, true)", name)


async def running(db: Connection, arena_id: int) -> Progress | None:
    name = await db.fetchval(
        "SELECT application_name FROM pg_stat_activity WHERE datname = current_database() AND"
        " starts_with(application_name, $1)",
        f"arena-import {arena_id} ",
    )
    return Progress(*map(int, name.split()[2:])) if name else None


async def refresh_statistics(db: Connection) -> None:
    """After a large import, the sampler should not have to wait for autovacuum to get good plans."""
    await db.execute("ANALYZE (SKIP_LOCKED) prompts, outputs, votes, tallies, exposures")


async def benchmark_scores(db: Connection, arena_id: int) -> Scores:
    """Under the variants' present names."""
    rows = await db.fetch(
        """
        SELECT benchmark,
               coalesce((SELECT name FROM variants WHERE arena_id = $1 AND variant = ANY(former_names)), variant), score
        FROM benchmark_scores JOIN imports ON id = import_id WHERE arena_id = $1 ORDER BY import_id, benchmark
        """,
        arena_id,
    )
    return {(row[0], row[1]): row[2] for row in rows}


async def add_benchmark_scores(db: Connection, import_id: int, scores: Mapping[tuple[str, str], float]) -> None:
    await db.copy_records_to_table(
        "benchmark_scores", records=[(import_id, *key, each) for key, each in scores.items()]
    )
