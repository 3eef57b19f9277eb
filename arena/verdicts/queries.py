"""What owners have accepted of a variant's breakages, and the prompts that a comparison leaves out."""

from arena.db.connection import Connection


async def accepted(db: Connection, arena_id: int, variant: str) -> list[str]:
    kinds = await db.fetchval(
        "SELECT accepted_breakages FROM variants WHERE arena_id = $1 AND name = $2", arena_id, variant
    )
    return kinds or []


async def accept(db: Connection, variant_id: int, kinds: list[str]) -> None:
    await db.execute("UPDATE variants SET accepted_breakages = $2 WHERE id = $1", variant_id, kinds)


async def ignored_prompts(db: Connection, arena_id: int, category: str | None) -> list[int]:
    """Those of live battles, those that are retired or excluded, and those outside the category."""
    ids: list[int] = await db.fetchval(
        """
        SELECT ARRAY(
            SELECT id FROM prompts WHERE arena_id = $1 AND (
                visibility = 'live' OR id IN (SELECT id FROM resting_prompts)
                OR category IS DISTINCT FROM coalesce($2, category)
            )
        )
        """,
        *(arena_id, category),
    )
    return ids


async def rule_margins(db: Connection, arena_id: int) -> dict[str, float]:
    rows = await db.fetch(
        "SELECT name, rule_margin FROM criteria WHERE arena_id = $1 AND rule_margin IS NOT NULL ORDER BY position, id",
        arena_id,
    )
    return {row[0]: row[1] for row in rows}


async def save_rule_margins(db: Connection, arena_id: int, margins: dict[str, float]) -> None:
    await db.execute(
        "UPDATE criteria SET rule_margin = ($3::float8[])[array_position($2::text[], name)] WHERE arena_id = $1",
        *(arena_id, list(margins), list(margins.values())),
    )
