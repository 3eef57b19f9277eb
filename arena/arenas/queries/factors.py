"""What each variant is made of. Each import that says so has its own row, which goes when it is rolled back."""

from collections.abc import Mapping

from arena.db.connection import Connection


async def of_arena(db: Connection, arena_id: int) -> dict[str, dict[str, str]]:
    """For each variant that has any, the level of each factor."""
    found: dict[str, dict[str, str]] = {}
    for variant, factor, level in await db.fetch(
        """
        SELECT DISTINCT variants.name, factor, level FROM factors JOIN variants ON variants.id = variant_id
        WHERE arena_id = $1 ORDER BY 1, 2
        """,
        arena_id,
    ):
        found.setdefault(variant, {})[factor] = level
    return found


async def add(db: Connection, variant_id: int, levels: Mapping[str, str], import_id: int | None = None) -> None:
    await db.execute(
        """
        INSERT INTO factors (variant_id, import_id, factor, level) SELECT $1, $2, * FROM unnest($3::text[], $4::text[])
        ON CONFLICT DO NOTHING
        """,
        *(variant_id, import_id, list(levels), list(levels.values())),
    )


async def replace(db: Connection, variant_id: int, levels: Mapping[str, str]) -> None:
    await db.execute("DELETE FROM factors WHERE variant_id = $1", variant_id)
    await add(db, variant_id, levels)
