"""Files, of outputs and of prompts. Each content is stored once in an arena."""

from typing import NamedTuple

from arena.db.connection import Connection
from arena.media import MEDIA
from arena.media.medium import Medium, fingerprint


class File(NamedTuple):
    medium: Medium
    format: str
    content: bytes


async def add(db: Connection, arena_id: int, file: File) -> int:
    """Call with the arena's contents locked."""
    digest = fingerprint(file.content)
    file_id: int = await db.fetchval(
        "SELECT id FROM files WHERE arena_id = $1 AND digest = $2", arena_id, digest
    ) or await db.fetchval(
        "INSERT INTO files (arena_id, digest, medium, format, content) VALUES ($1, $2, $3, $4, $5) RETURNING id",
        *(arena_id, digest, file.medium.name, file.format, file.content),
    )
    return file_id


async def find(db: Connection, file_id: int | None) -> File | None:
    row = await db.fetchrow("SELECT medium, format, content FROM files WHERE id = $1", file_id) if file_id else None
    return File(MEDIA[row[0]], row[1], row[2]) if row else None


async def with_digest(db: Connection, arena_id: int, digest: bytes) -> bytes | None:
    content: bytes | None = await db.fetchval(
        "SELECT content FROM files WHERE arena_id = $1 AND digest = $2", arena_id, digest
    )
    return content


async def of_prompts(db: Connection, prompt_ids: list[int]) -> dict[int, bytes]:
    """The digests, for the prompts that have a file."""
    rows = await db.fetch(
        "SELECT prompts.id, digest FROM prompts JOIN files ON files.id = attachment_id WHERE prompts.id = ANY($1)",
        prompt_ids,
    )
    return {row[0]: row[1] for row in rows}


async def media_of_prompts(db: Connection, arena_id: int) -> set[str]:
    rows = await db.fetch(
        "SELECT DISTINCT medium FROM files WHERE id IN (SELECT attachment_id FROM prompts WHERE arena_id = $1)",
        arena_id,
    )
    return {row[0] for row in rows}


async def give_to_prompt(db: Connection, prompt_id: int, attachment_id: int) -> None:
    """Its outputs are then described again, against it."""
    await db.execute(
        """
        WITH outdated AS (
            DELETE FROM embeddings
            WHERE output_id IN (SELECT id FROM outputs WHERE prompt_id = $1 AND file_id IS NOT NULL)
        )
        UPDATE prompts SET attachment_id = $2 WHERE id = $1
        """,
        *(prompt_id, attachment_id),
    )


async def on_prompt(db: Connection, prompt_id: int, perceived: bytes | None) -> int | None:
    """The id of the prompt's own file, or of the file of its output with this `answer_fingerprint`."""
    file_id: int | None = await db.fetchval(
        """
        SELECT attachment_id FROM prompts WHERE id = $1 AND $2::bytea IS NULL
        UNION ALL SELECT file_id FROM outputs WHERE prompt_id = $1 AND answer_fingerprint = $2
        """,
        prompt_id,
        perceived,
    )
    return file_id


async def drop_unused(db: Connection, arena_id: int) -> None:
    await db.execute(
        """
        DELETE FROM files WHERE arena_id = $1
        AND NOT EXISTS (SELECT FROM outputs WHERE file_id = files.id)
        AND NOT EXISTS (SELECT FROM prompts WHERE attachment_id = files.id)
        AND id NOT IN (
            SELECT file::int FROM snapshot_rows, unnest(ARRAY[body ->> 'file_id', body ->> 'attachment_id']) AS file
            WHERE arena_id = $1 AND table_name IN ('outputs', 'prompts') AND file IS NOT NULL
        )
        """,
        arena_id,
    )
