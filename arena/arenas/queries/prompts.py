"""Prompts."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec

from arena.arenas.structs import Prompt
from arena.base.paging import PAGE_SIZE, Page, page_of
from arena.db.connection import Connection
from arena.records import SYSTEM_ROLES, Conversation

_ADDRESS = """(
    SELECT format('/api/v1/arenas/%s/prompts/%s/{}/prompt', name, prompts.id)
    FROM files JOIN arenas ON arenas.id = files.arena_id WHERE files.id = attachment_id AND medium = '{}'
)"""
_PROMPTS = f"""
    SELECT id, key, messages, category, reference, visibility <> 'open',
           (SELECT count(*) FROM outputs WHERE prompt_id = prompts.id), visibility = 'live', retired,
           {_ADDRESS.format("images", "image")}, {_ADDRESS.format("audio", "audio")},
           revision_of, revised_at, ARRAY(
               SELECT id FROM prompts AS other WHERE arena_id = $1 AND id <> prompts.id
               AND coalesce(prompts.revision_of, prompts.key) IN (key, revision_of) ORDER BY revised_at DESC NULLS FIRST
           )
    FROM prompts WHERE arena_id = $1
"""
# The open prompts of the arena $1 in which the user says all that they say in a sealed one, whatever the case, the
# spacing and the system message.
COPIES_OF_SEALED = r"""(
    WITH said AS MATERIALIZED (
        SELECT id, visibility, attachment_id, ARRAY(
            SELECT md5(lower(btrim(regexp_replace(message ->> 'content', '\s+', ' ', 'g'))))
            FROM jsonb_array_elements(messages) AS message WHERE message ->> 'role' = 'user'
        ) AS turns
        FROM prompts WHERE arena_id = $1 AND EXISTS (SELECT FROM prompts WHERE arena_id = $1 AND visibility = 'open')
    )
    SELECT open.id FROM said AS open, unnest(open.turns) AS turn, said AS sealed
    WHERE open.visibility = 'open' AND sealed.visibility = 'sealed' AND turn = sealed.turns[1]
    AND open.turns @> sealed.turns AND open.attachment_id IS NOT DISTINCT FROM sealed.attachment_id
)"""


class Details(NamedTuple):
    """What an output's row may say about its prompt."""

    category: str | None = None
    reference: str | None = None
    sealed: bool | None = None


def conversation_of(stored: str | None) -> Conversation | None:
    return msgspec.json.decode(stored, type=Conversation) if stored else None


async def page(
    db: Connection, arena_id: int, cursor: int, category: str | None, search: str, live: bool
) -> Page[Prompt]:
    rows = await db.fetch(
        f"""
        {_PROMPTS} AND id > $2 AND (category = $3 OR $3 IS NULL) AND (visibility = 'live' OR NOT $6) AND (
            $4 = '' OR $4 IN (key, revision_of) OR EXISTS (
                SELECT FROM jsonb_array_elements(messages) AS message
                WHERE strpos(lower(message ->> 'content'), lower($4)) > 0
            )
        )
        ORDER BY id LIMIT $5
        """,
        *(arena_id, cursor, category, search, PAGE_SIZE + 1, live),
    )
    return page_of([_prompt(*row) for row in rows])


async def find(db: Connection, arena_id: int, prompt_id: int) -> Prompt | None:
    row = await db.fetchrow(f"{_PROMPTS} AND id = $2", arena_id, prompt_id)
    return _prompt(*row) if row else None


async def ids_of(db: Connection, arena_id: int, keys: list[str]) -> list[int]:
    return [
        row[0] for row in await db.fetch("SELECT id FROM prompts WHERE arena_id = $1 AND key = ANY($2)", arena_id, keys)
    ]


async def set_retired(db: Connection, prompt_id: int, retired: bool) -> None:
    """Retiring it withdraws the pairs that are open on it."""
    await db.execute(
        """
        WITH changed AS (UPDATE prompts SET retired = $2 WHERE id = $1),
        edited AS (DELETE FROM holdings WHERE kind = 'retired' AND record_id = $1)
        UPDATE pairs SET state = 'skipped', acted_at = now()
        WHERE $2 AND state = 'open' AND output_a IN (SELECT id FROM outputs WHERE prompt_id = $1)
        """,
        *(prompt_id, retired),
    )


async def retire_all_but(db: Connection, arena_id: int, prompt_ids: list[int]) -> dict[int, str]:
    """The keys of those that were dealt until now, by id."""
    rows = await db.fetch(
        """
        UPDATE prompts SET retired = true WHERE arena_id = $1 AND id NOT IN (SELECT unnest($2::int[]))
        AND id NOT IN (SELECT id FROM resting_prompts) RETURNING id, key
        """,
        *(arena_id, prompt_ids),
    )
    return dict(sorted((row["id"], row["key"]) for row in rows))


async def bring_back_dropped(db: Connection, prompt_ids: list[int]) -> tuple[list[int], list[int]]:
    """Of these, the ones that a file had retired and that are dealt again, and the ones that an owner retired."""
    rows = await db.fetch(
        """
        WITH dropped AS (
            DELETE FROM holdings WHERE kind = 'retired' AND record_id = ANY($1::int[]) RETURNING record_id
        ), changed AS (
            UPDATE prompts SET retired = false WHERE id IN (SELECT record_id FROM dropped)
        )
        SELECT id, id IN (SELECT record_id FROM dropped) FROM prompts WHERE id = ANY($1) AND retired ORDER BY id
        """,
        prompt_ids,
    )
    return [row[0] for row in rows if row[1]], [row[0] for row in rows if not row[1]]


async def is_resting(db: Connection, prompt_id: int) -> bool:
    return bool(await db.fetchval("SELECT true FROM resting_prompts WHERE id = $1", prompt_id))


async def task(db: Connection, prompt_id: int) -> tuple[Conversation, int | None] | None:
    """Its messages and the id of its image, unless it has been retired or revised, or a rollback has taken both."""
    row = await db.fetchrow(
        "SELECT messages, attachment_id FROM prompts WHERE id = $1 AND num_nonnulls(messages, attachment_id) > 0"
        " AND NOT retired AND revision_of IS NULL",
        prompt_id,
    )
    return (conversation_of(row[0]) or (), row[1]) if row else None


async def categories(db: Connection, arena_id: int) -> list[str]:
    rows = await db.fetch(
        "SELECT DISTINCT category FROM prompts WHERE arena_id = $1 AND category IS NOT NULL ORDER BY 1", arena_id
    )
    return [row[0] for row in rows]


async def fingerprints(db: Connection, arena_id: int) -> list[tuple[int, str, bytes | None, bool, str | None]]:
    """Each prompt's id, key and fingerprint, whether it is live, and its `revision_of`. Earlier texts come last."""
    rows = await db.fetch(
        """
        SELECT id, key, fingerprint, visibility = 'live', revision_of FROM prompts
        WHERE arena_id = $1 ORDER BY revised_at NULLS FIRST, id
        """,
        arena_id,
    )
    return [(row[0], row[1], row[2], row[3], row[4]) for row in rows]


async def with_system_message(db: Connection, arena_id: int) -> dict[int, Conversation]:
    rows = await db.fetch(
        """
        SELECT id, messages FROM prompts WHERE arena_id = $1 AND messages -> 0 ->> 'role' = ANY($2)
        AND visibility <> 'live' AND revision_of IS NULL
        """,
        *(arena_id, SYSTEM_ROLES),
    )
    return {row[0]: conversation_of(row[1]) or () for row in rows}


async def shorten(db: Connection, texts: Iterable[tuple[int, Conversation, bytes | None]]) -> None:
    """Unlike `set_texts`, it leaves each with the import that brought it."""
    await db.executemany(
        "UPDATE prompts SET messages = $2, fingerprint = $3 WHERE id = $1",
        [(id, msgspec.json.encode(text).decode(), fingerprint) for id, text, fingerprint in texts],
    )


async def add_keys(db: Connection, arena_id: int, import_id: int | None, keys: list[str]) -> list[int]:
    rows = await db.fetch(
        "INSERT INTO prompts (arena_id, import_id, key) SELECT $1, $2, unnest($3::text[]) RETURNING key, id",
        *(arena_id, import_id, keys),
    )
    ids = {row["key"]: row["id"] for row in rows}
    return [ids[key] for key in keys]


async def set_keys(db: Connection, keys: Iterable[tuple[int, str]]) -> None:
    await db.executemany("UPDATE prompts SET key = $2 WHERE id = $1", keys)


async def set_texts(
    db: Connection, import_id: int | None, texts: Iterable[tuple[int, Conversation, bytes | None]]
) -> None:
    await db.executemany(
        "UPDATE prompts SET messages = $2, fingerprint = $3, import_id = $4 WHERE id = $1",
        [(id, msgspec.json.encode(text).decode(), fingerprint, import_id) for id, text, fingerprint in texts],
    )


async def details(db: Connection, prompt_ids: list[int]) -> dict[int, Details]:
    """A prompt's `sealed` is not settled, and so is None, until it has an output or someone has said which."""
    rows = await db.fetch(
        """
        SELECT id, category, reference,
               CASE WHEN visibility = 'open' THEN false
                    WHEN said_sealed OR EXISTS (SELECT FROM outputs WHERE prompt_id = prompts.id) THEN true END
        FROM prompts WHERE id = ANY($1)
        """,
        prompt_ids,
    )
    return {row[0]: Details(*row[1:]) for row in rows}


async def set_details(db: Connection, changed: dict[int, Details]) -> None:
    """Judgments that a language model gave against another reference are dropped, so that it is asked again.
    A detail that changes is no longer that of the imports which gave it."""
    await db.executemany(
        """
        WITH outdated AS (
            DELETE FROM judgments WHERE prompt_id = $1 AND output_a IS NOT NULL
            AND (SELECT reference IS DISTINCT FROM $3 FROM prompts WHERE id = $1)
        ), edited AS (
            DELETE FROM holdings USING prompts WHERE id = $1 AND record_id = id AND kind = ANY(ARRAY[
                CASE WHEN category IS DISTINCT FROM $2 THEN 'category' END,
                CASE WHEN reference IS DISTINCT FROM $3 THEN 'reference' END,
                CASE WHEN $4 THEN 'open' END
            ])
        )
        UPDATE prompts SET category = $2, reference = $3, said_sealed = coalesce($4, said_sealed),
            visibility = CASE WHEN $4 THEN 'sealed' WHEN NOT $4 THEN 'open' ELSE visibility END
        WHERE id = $1
        """,
        [(prompt_id, *values) for prompt_id, values in changed.items()],
    )


async def seal_copies(db: Connection, arena_id: int) -> list[str]:
    rows = await db.fetch(
        f"UPDATE prompts SET visibility = 'sealed', said_sealed = true WHERE id IN {COPIES_OF_SEALED} RETURNING key",
        arena_id,
    )
    return sorted(row[0] for row in rows)


async def for_battle(db: Connection, arena_id: int, messages: Conversation, fingerprint: bytes) -> int:
    """The live prompt with this text, never one of the sealed set. It is locked, so that two battles take
    different samples."""
    prompt_id: int = await db.fetchval(
        """
        INSERT INTO prompts (arena_id, key, messages, fingerprint, visibility)
        SELECT $1, key, $3, $4, 'live' FROM (
            SELECT $2 || '-' || number AS key
            FROM generate_series(1, 1 + (SELECT count(*) FROM prompts WHERE arena_id = $1 AND key ^@ $2)) AS number
        ) AS keys
        WHERE key NOT IN (SELECT key FROM prompts WHERE arena_id = $1 AND visibility <> 'live') LIMIT 1
        ON CONFLICT (arena_id, key) DO UPDATE SET key = excluded.key RETURNING id
        """,
        *(arena_id, f"live-{fingerprint.hex()[:16]}", msgspec.json.encode(messages).decode(), fingerprint),
    )
    return prompt_id


async def by_category(db: Connection, arena_id: int) -> dict[str, list[int]]:
    rows = await db.fetch(
        """
        SELECT category, array_agg(id) FROM prompts
        WHERE arena_id = $1 AND category IS NOT NULL GROUP BY 1 ORDER BY 1
        """,
        arena_id,
    )
    return {row[0]: row[1] for row in rows}


def _prompt(id: int, key: str, messages: str | None, *rest: Any) -> Prompt:
    return Prompt(id, key, conversation_of(messages), *rest)


async def exposed_ids(db: Connection, arena_id: int) -> list[int]:
    """Those that are open or leaked."""
    ids: list[int] = await db.fetchval("SELECT ARRAY(SELECT id FROM exposed_prompts WHERE arena_id = $1)", arena_id)
    return ids


async def mark_leaked(db: Connection, prompt_ids: list[int]) -> bool:
    """Whether any was not known to be."""
    marked = await db.fetch(
        """
        INSERT INTO leaks SELECT unnest($1::int[]), true
        ON CONFLICT (prompt_id) DO UPDATE SET certain = true WHERE NOT leaks.certain RETURNING prompt_id
        """,
        prompt_ids,
    )
    return bool(marked)
