"""What a scan of training text looks for, and what scans have found."""

import msgspec
from msgspec.structs import replace

from arena.arenas.queries.arenas import canary
from arena.arenas.queries.prompts import conversation_of
from arena.audit.scan.structs import Hit, Scan, Secret, Secrets
from arena.db.connection import Connection
from arena.records import transcript


async def secrets(db: Connection, arena_id: int) -> Secrets:
    rows = await db.fetch(
        """
        SELECT key, messages, reference FROM prompts
        WHERE arena_id = $1 AND visibility = 'sealed' AND NOT retired AND messages IS NOT NULL ORDER BY id
        """,
        arena_id,
    )
    prompts = [
        Secret(prompt_id=row[0], prompt=transcript(conversation_of(row[1]) or ()), reference=row[2]) for row in rows
    ]
    return Secrets(canary=await canary(db, arena_id), prompts=prompts)


async def add(db: Connection, arena_id: int, scan: Scan) -> None:
    """It replaces earlier scans of the same files. The leaks that those found stay known."""
    await db.execute(
        """
        WITH replaced AS (DELETE FROM scans WHERE arena_id = $1 AND $2::jsonb -> 'files' @> (body -> 'files')),
        added AS (INSERT INTO scans (arena_id, body) VALUES ($1, $2) RETURNING id)
        INSERT INTO hits
        SELECT added.id, position, prompts.id, hit
        FROM added, jsonb_array_elements($3) WITH ORDINALITY AS found (hit, position)
        LEFT JOIN prompts ON (arena_id, key) = ($1, hit ->> 'prompt_id')
        WHERE prompts.id IS NOT NULL OR hit ->> 'part' = 'canary'
        """,
        *(arena_id, *(msgspec.json.encode(each).decode() for each in (replace(scan, hits=[]), scan.hits))),
    )
    await db.execute(
        """
        INSERT INTO leaks SELECT id, key = ANY($3) FROM prompts WHERE arena_id = $1 AND key = ANY($2)
        ON CONFLICT (prompt_id) DO UPDATE SET certain = leaks.certain OR excluded.certain
        """,
        arena_id,
        [hit.prompt_id for hit in scan.hits if hit.prompt_id],
        [hit.prompt_id for hit in scan.hits if hit.prompt_id and hit.match != "paraphrase"],
    )


async def leaked(db: Connection, arena_id: int) -> list[str]:
    """By `prompt_id`."""
    rows = await db.fetch(
        "SELECT key FROM prompts JOIN leaked_prompts USING (id, arena_id) WHERE arena_id = $1 ORDER BY id", arena_id
    )
    return [row[0] for row in rows]


async def forget_leaks(db: Connection, arena_id: int, keys: list[str]) -> None:
    await db.execute(
        """
        WITH mistaken AS (SELECT id FROM prompts WHERE arena_id = $1 AND key = ANY($2)),
        unlisted AS (DELETE FROM hits WHERE prompt_id IN (SELECT id FROM mistaken))
        DELETE FROM leaks WHERE prompt_id IN (SELECT id FROM mistaken)
        """,
        *(arena_id, keys),
    )


async def of_arena(db: Connection, arena_id: int) -> list[Scan]:
    """Newest first, without the hits on prompts that have since been opened or retired."""
    rows = await db.fetch(
        """
        SELECT body, (
            SELECT coalesce(jsonb_agg(body ORDER BY position), '[]')
            FROM hits LEFT JOIN prompts ON prompts.id = prompt_id
            WHERE scan_id = scans.id AND (prompt_id IS NULL OR (visibility = 'sealed' AND NOT retired))
        )
        FROM scans WHERE arena_id = $1 ORDER BY id DESC
        """,
        arena_id,
    )
    return [
        replace(msgspec.json.decode(row[0], type=Scan), hits=msgspec.json.decode(row[1], type=list[Hit]))
        for row in rows
    ]
