"""Variants, and the names they go by."""

from collections.abc import Sequence
from typing import NamedTuple

from arena.db.connection import Connection
from arena.model.arenas import Status, Variant
from arena.model.paging import PAGE_SIZE, Page, page_of

_VARIANTS = """
    SELECT id, name, status, series, author, aliases, former_names, created_at, counts.*
    FROM variants, LATERAL (
        SELECT count(*), count(*) FILTER (WHERE self_naming), count(*) FILTER (WHERE cut_off),
               sum(completion_tokens), sum(prompt_tokens)
        FROM outputs WHERE variant_id = variants.id
    ) AS counts
    WHERE arena_id = $1
"""


class Naming(NamedTuple):
    id: int
    name: str
    former_names: list[str]
    aliases: list[str]

    @property
    def every_name(self) -> list[str]:
        return [self.name, *self.former_names, *self.aliases]


async def page(db: Connection, arena_id: int, cursor: int, name: str | None) -> Page[Variant]:
    rows = await db.fetch(
        f"{_VARIANTS} AND id > $2 AND (name = $3 OR $3 IS NULL) ORDER BY id LIMIT $4",
        *(arena_id, cursor, name, PAGE_SIZE + 1),
    )
    return page_of([Variant(*row) for row in rows])


async def find(db: Connection, arena_id: int, variant_id: int) -> Variant | None:
    row = await db.fetchrow(f"{_VARIANTS} AND id = $2", arena_id, variant_id)
    return Variant(*row) if row else None


async def namings(db: Connection, arena_id: int) -> list[Naming]:
    rows = await db.fetch(
        "SELECT id, name, former_names, aliases FROM variants WHERE arena_id = $1 ORDER BY id", arena_id
    )
    return [Naming(*row) for row in rows]


async def add(
    db: Connection, arena_id: int, name: str, status: Status, series: str | None, aliases: Sequence[str] = ()
) -> int:
    variant_id: int = await db.fetchval(
        "INSERT INTO variants (arena_id, name, status, series, aliases) VALUES ($1, $2, $3, $4, $5) RETURNING id",
        *(arena_id, name, status, series, aliases),
    )
    return variant_id


async def fill_series(db: Connection, variant_id: int, series: str) -> bool:
    """Only where it has none. True if that changed it."""
    return bool(
        await db.fetchval(
            "UPDATE variants SET series = $2 WHERE id = $1 AND series IS NULL RETURNING true", variant_id, series
        )
    )


async def save(db: Connection, variant: Variant) -> None:
    await db.execute(
        """
        UPDATE variants SET name = $2, status = $3, series = $4, author = $5, aliases = $6, former_names = $7
        WHERE id = $1
        """,
        *(variant.id, variant.name, variant.status, variant.series, variant.author),
        *(variant.aliases, variant.former_names),
    )
