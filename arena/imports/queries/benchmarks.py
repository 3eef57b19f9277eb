"""Scores on outside benchmarks."""

from collections.abc import Mapping

from arena.db.connection import Connection

Scores = dict[tuple[str, str], float]  # By benchmark and variant.


async def of_arena(db: Connection, arena_id: int) -> Scores:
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


async def add(db: Connection, import_id: int, scores: Mapping[tuple[str, str], float]) -> None:
    await db.copy_records_to_table(
        "benchmark_scores", records=[(import_id, *key, each) for key, each in scores.items()]
    )
