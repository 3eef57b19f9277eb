"""Variants, and the names they go by."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from arena.arenas.structs import Status, Variant
from arena.base.paging import PAGE_SIZE, Page, page_of
from arena.db.connection import Connection

_VARIANTS = """
    SELECT id, name, status, series, author, aliases, former_names,
           ARRAY(SELECT DISTINCT ARRAY[factor, level] FROM factors WHERE variant_id = variants.id ORDER BY 1),
           created_at, counts.*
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
    return page_of([_variant(*row) for row in rows])


async def find(db: Connection, arena_id: int, variant_id: int) -> Variant | None:
    row = await db.fetchrow(f"{_VARIANTS} AND id = $2", arena_id, variant_id)
    return _variant(*row) if row else None


def _variant(*columns: Any) -> Variant:
    variant = Variant(*columns)
    return replace(variant, factors=dict(variant.factors))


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


async def series_of(db: Connection, variant_id: int) -> str | None:
    series: str | None = await db.fetchval("SELECT series FROM variants WHERE id = $1", variant_id)
    return series


async def set_series(db: Connection, variant_id: int, series: str) -> None:
    await db.execute("UPDATE variants SET series = $2 WHERE id = $1", variant_id, series)


async def release_names(db: Connection, arena_id: int, names: list[str]) -> bool:
    """So that other variants can take these former names. True if any variant had one."""
    released = False
    for naming in await namings(db, arena_id) if names else ():
        if not set(names).isdisjoint(naming.former_names) and (variant := await find(db, arena_id, naming.id)):
            await save(db, replace(variant, former_names=[each for each in naming.former_names if each not in names]))
            released = True
    return released


async def gains_from(db: Connection, variant_id: int, import_id: int) -> bool:
    """Whether that import has added anything about it."""
    gains: bool = await db.fetchval(
        """
        SELECT EXISTS (SELECT FROM outputs WHERE variant_id = $1 AND import_id = $2)
            OR EXISTS (SELECT FROM votes WHERE $1 IN (variant_a, variant_b) AND import_id = $2)
            OR EXISTS (SELECT FROM judgments WHERE $1 IN (variant_a, variant_b) AND import_id = $2)
            OR EXISTS (SELECT FROM results JOIN outputs ON id = output_id
                       WHERE variant_id = $1 AND results.import_id = $2)
        """,
        *(variant_id, import_id),
    )
    return gains


async def are_compared(db: Connection, one: int, other: int) -> bool:
    """Whether they meet in a vote or answer the same prompt, which shows them to be two."""
    compared: bool = await db.fetchval(
        """
        SELECT EXISTS (SELECT FROM tallies WHERE (variant_a, variant_b) IN (($1, $2), ($2, $1)) AND votes > 0)
            OR EXISTS (SELECT FROM outputs AS a JOIN outputs AS b USING (prompt_id)
                       WHERE a.variant_id = $1 AND b.variant_id = $2)
        """,
        *(one, other),
    )
    return compared


async def save(db: Connection, variant: Variant) -> None:
    """Scores on benchmarks are stored by name, so they follow it. A series that an owner set is no import's."""
    await db.execute(
        """
        WITH old AS (SELECT * FROM variants WHERE id = $1), followed AS (
            UPDATE benchmark_scores AS scores SET variant = $2 FROM old JOIN imports USING (arena_id)
            WHERE imports.id = import_id AND variant = ANY(old.name || old.former_names) AND NOT EXISTS (
                SELECT FROM benchmark_scores
                WHERE (import_id, benchmark, variant) = (scores.import_id, scores.benchmark, $2)
            )
        ), edited AS (
            DELETE FROM holdings USING old WHERE (kind, record_id) = ('series', old.id) AND series IS DISTINCT FROM $4
        )
        UPDATE variants SET name = $2, status = $3, series = $4, author = $5, aliases = $6, former_names = $7
        WHERE id = $1
        """,
        *(variant.id, variant.name, variant.status, variant.series, variant.author),
        *(variant.aliases, variant.former_names),
    )


async def retired(db: Connection, arena_id: int) -> set[str]:
    return {
        row[0]
        for row in await db.fetch("SELECT name FROM variants WHERE arena_id = $1 AND status = 'retired'", arena_id)
    }
