"""Voters and prompts whose votes an owner has left out."""

from arena.audit.findings import Exclusion
from arena.db.connection import Connection


async def of_arena(db: Connection, arena_id: int) -> list[Exclusion]:
    """Newest first, those that were lifted included."""
    rows = await db.fetch(
        """
        SELECT exclusions.id, CASE WHEN voter_id IS NOT NULL THEN coalesce(name, 'anonymous') END, key,
               reason, actor, at, lifted_at
        FROM exclusions
        LEFT JOIN voter_names ON voter_names.id = voter_id
        LEFT JOIN prompts ON prompts.id = prompt_id
        WHERE exclusions.arena_id = $1 ORDER BY exclusions.id DESC
        """,
        arena_id,
    )
    return [Exclusion(*row) for row in rows]


async def add(
    db: Connection, arena_id: int, voter_id: int | None, prompt_id: int | None, reason: str, actor: str
) -> int | None:
    """None if they are excluded already."""
    exclusion_id: int | None = await db.fetchval(
        """
        INSERT INTO exclusions (arena_id, voter_id, prompt_id, reason, actor) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT DO NOTHING RETURNING id
        """,
        *(arena_id, voter_id, prompt_id, reason, actor),
    )
    return exclusion_id


async def lift(db: Connection, exclusion_id: int) -> None:
    await db.execute("UPDATE exclusions SET lifted_at = now() WHERE id = $1", exclusion_id)
