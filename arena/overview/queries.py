"""What an arena holds."""

from arena.db.connection import Connection
from arena.overview.steps import Contents


async def contents(db: Connection, arena_id: int) -> Contents:
    [row] = await db.fetch(
        """
        SELECT count(*) > 1, (SELECT count(*) FROM members WHERE arena_id = $1) FROM variants
        WHERE arena_id = $1 AND status = 'active' AND EXISTS (SELECT FROM outputs WHERE variant_id = variants.id)
        """,
        arena_id,
    )
    return Contents(*row)
