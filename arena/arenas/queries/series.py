"""Series of checkpoints."""

import re
from typing import NamedTuple

from arena.db.connection import Connection


class Checkpoint(NamedTuple):
    id: int
    name: str
    active: bool
    needed: bool  # As the arena's baseline, or by its question.


class Stored(NamedTuple):
    keep_active: int | None
    checkpoints: list[Checkpoint]


async def of_arena(db: Connection, arena_id: int) -> dict[str, Stored]:
    """Oldest first. Checkpoints that came in one import are in the order of the numbers in their names."""
    rows = await db.fetch(
        """
        SELECT variants.id, variants.name, status = 'active',
               (variants.id IN (arenas.baseline_id, candidate_id, questions.baseline_id)) IS TRUE,
               series, keep_active, variants.created_at
        FROM variants
        JOIN arenas ON arenas.id = variants.arena_id
        LEFT JOIN questions ON questions.arena_id = arenas.id
        LEFT JOIN series_rules AS rules ON (rules.arena_id, rules.name) = (arenas.id, series)
        WHERE arenas.id = $1 AND series IS NOT NULL
        """,
        arena_id,
    )
    found: dict[str, Stored] = {}
    for row in sorted(rows, key=lambda row: (row["series"], row["created_at"], _by_its_numbers(row["name"]))):
        found.setdefault(row["series"], Stored(row["keep_active"], [])).checkpoints.append(Checkpoint(*row[:4]))
    return found


async def set_rule(db: Connection, arena_id: int, name: str, keep_active: int | None) -> None:
    await db.execute(
        "INSERT INTO series_rules VALUES ($1, $2, $3) ON CONFLICT (arena_id, name) DO UPDATE SET keep_active = $3",
        *(arena_id, name, keep_active),
    )


async def retire(db: Connection, variant_ids: list[int]) -> None:
    await db.execute("UPDATE variants SET status = 'retired' WHERE id = ANY($1)", variant_ids)


def _by_its_numbers(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
