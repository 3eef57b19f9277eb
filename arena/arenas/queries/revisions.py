"""A prompt's texts. Each is a row of `prompts`, so outputs of two texts never meet."""

from arena.db.connection import Connection
from arena.records import key_of_text


async def set_aside(db: Connection, prompt_id: int) -> None:
    """Makes it an earlier text, which frees its key for the next."""
    [(key, fingerprint)] = await db.fetch("SELECT key, fingerprint FROM prompts WHERE id = $1", prompt_id)
    await db.execute(
        "UPDATE prompts SET key = $2, revision_of = key, revised_at = clock_timestamp() WHERE id = $1",
        *(prompt_id, key_of_text(key, fingerprint)),
    )


async def go_back(db: Connection, present_id: int, earlier_id: int) -> None:
    await set_aside(db, present_id)
    await db.execute(
        "UPDATE prompts SET key = revision_of, revision_of = NULL, revised_at = NULL WHERE id = $1", earlier_id
    )
    await inherit_retirement(db, present_id, earlier_id)


async def inherit_state(db: Connection, old_id: int, new_id: int) -> None:
    """Who has trained on a prompt has trained on its correction too, so it stays open or leaked."""
    await db.execute(
        """
        WITH leaked AS (INSERT INTO leaks SELECT $2, certain FROM leaks WHERE prompt_id = $1)
        UPDATE prompts SET (visibility, said_sealed) = (
            SELECT visibility, said_sealed OR EXISTS (SELECT FROM outputs WHERE prompt_id = $1)
            FROM prompts WHERE id = $1
        ) WHERE id = $2
        """,
        *(old_id, new_id),
    )
    await inherit_retirement(db, old_id, new_id)


async def inherit_retirement(db: Connection, old_id: int, new_id: int) -> None:
    await db.execute(
        """
        WITH held AS (
            INSERT INTO holdings SELECT import_id, kind, $2::int FROM holdings
            WHERE kind = 'retired' AND record_id = $1::int ON CONFLICT DO NOTHING
        )
        UPDATE prompts SET retired = (SELECT retired FROM prompts WHERE id = $1) WHERE id = $2
        """,
        *(old_id, new_id),
    )


async def inherit_details(db: Connection, old_id: int, new_id: int) -> None:
    """Those that the new text came without."""
    await db.execute(
        """
        UPDATE prompts AS new SET category = coalesce(new.category, old.category),
            reference = coalesce(new.reference, old.reference),
            attachment_id = coalesce(new.attachment_id, old.attachment_id)
        FROM prompts AS old WHERE old.id = $1 AND new.id = $2
        """,
        *(old_id, new_id),
    )


async def with_text(db: Connection, arena_id: int, key: str, fingerprint: bytes) -> int | None:
    prompt_id: int | None = await db.fetchval(
        "SELECT id FROM prompts WHERE arena_id = $1 AND $2 IN (key, revision_of) AND fingerprint = $3",
        *(arena_id, key, fingerprint),
    )
    return prompt_id


async def earlier_texts(db: Connection, arena_id: int, prompt_id: int) -> list[int]:
    rows = await db.fetch(
        "SELECT id FROM prompts WHERE arena_id = $1 AND revision_of = (SELECT key FROM prompts WHERE id = $2)",
        *(arena_id, prompt_id),
    )
    return [row[0] for row in rows]


async def restore_last_texts(db: Connection, arena_id: int) -> None:
    """Where a rollback deleted a prompt's present text, the one before it takes the key back."""
    await db.execute(
        """
        UPDATE prompts SET key = revision_of, revision_of = NULL, revised_at = NULL
        WHERE id IN (
            SELECT DISTINCT ON (revision_of) id FROM prompts
            WHERE arena_id = $1 AND revision_of NOT IN (SELECT key FROM prompts WHERE arena_id = $1)
            AND revision_of IS NOT NULL ORDER BY revision_of, revised_at DESC
        )
        """,
        arena_id,
    )
