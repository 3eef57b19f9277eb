"""Images, of outputs and of prompts."""

from typing import NamedTuple

from arena.db.connection import Connection
from arena.records import Medium


class Stored(NamedTuple):
    format: str
    content: bytes


async def add(db: Connection, arena_id: int, digest: bytes, image: Stored) -> int:
    """Call with the arena's contents locked."""
    image_id: int = await db.fetchval(
        "SELECT id FROM images WHERE arena_id = $1 AND digest = $2", arena_id, digest
    ) or await db.fetchval(
        "INSERT INTO images (arena_id, digest, format, content) VALUES ($1, $2, $3, $4) RETURNING id",
        *(arena_id, digest, *image),
    )
    return image_id


async def find(db: Connection, image_id: int | None) -> Stored | None:
    row = await db.fetchrow("SELECT format, content FROM images WHERE id = $1", image_id) if image_id else None
    return Stored(*row) if row else None


async def with_digest(db: Connection, arena_id: int, digest: bytes) -> bytes | None:
    content: bytes | None = await db.fetchval(
        "SELECT content FROM images WHERE arena_id = $1 AND digest = $2", arena_id, digest
    )
    return content


async def medium_of(db: Connection, arena_id: int) -> Medium | None:
    """None while the arena could still take either. A variant that is made from an endpoint gives text."""
    medium: Medium | None = await db.fetchval(
        """
        SELECT CASE WHEN image_id IS NULL THEN 'text' ELSE 'image' END
        FROM variants, LATERAL (SELECT image_id FROM outputs WHERE variant_id = variants.id LIMIT 1) AS one
        WHERE arena_id = $1
        UNION ALL SELECT 'text' FROM recipes JOIN variants ON id = variant_id WHERE arena_id = $1
        LIMIT 1
        """,
        arena_id,
    )
    return medium


async def of_prompts(db: Connection, prompt_ids: list[int]) -> dict[int, bytes]:
    """The digests, for the prompts that have an image."""
    rows = await db.fetch(
        "SELECT prompts.id, digest FROM prompts JOIN images ON images.id = image_id WHERE prompts.id = ANY($1)",
        prompt_ids,
    )
    return {row[0]: row[1] for row in rows}


async def any_of_prompts(db: Connection, arena_id: int) -> bool:
    return bool(await db.fetchval("SELECT true FROM prompts WHERE arena_id = $1 AND image_id IS NOT NULL", arena_id))


async def give_to_prompt(db: Connection, prompt_id: int, image_id: int) -> None:
    await db.execute("UPDATE prompts SET image_id = $2 WHERE id = $1", prompt_id, image_id)


async def on_prompt(db: Connection, prompt_id: int, pixels: bytes | None) -> int | None:
    """The id of the prompt's own image, or of the output's that has this fingerprint of its pixels."""
    image_id: int | None = await db.fetchval(
        """
        SELECT image_id FROM prompts WHERE id = $1 AND $2::bytea IS NULL
        UNION ALL SELECT image_id FROM outputs WHERE prompt_id = $1 AND answer_fingerprint = $2
        """,
        prompt_id,
        pixels,
    )
    return image_id


async def drop_unused(db: Connection, arena_id: int) -> None:
    await db.execute(
        """
        DELETE FROM images WHERE arena_id = $1
        AND NOT EXISTS (SELECT FROM outputs WHERE image_id = images.id)
        AND NOT EXISTS (SELECT FROM prompts WHERE image_id = images.id)
        """,
        arena_id,
    )
