"""Named moments of an arena. One is read by hiding the tables behind temporary ones, so that any query can see it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from arena.arenas.structs import Snapshot
from arena.base.paging import PAGE_SIZE, Page, page_of
from arena.db import migrate
from arena.db.connection import Connection

_OF_CRITERIA = "criterion_id IN (SELECT id FROM criteria WHERE arena_id = $1)"
# Small tables, whose rows change. A snapshot copies those rows that the one before it does not have.
_COPIED = {
    "arenas": "id = $1",
    "criteria": "arena_id = $1",
    "variants": "arena_id = $1",
    "series_rules": "arena_id = $1",
    "factors": "variant_id IN (SELECT id FROM variants WHERE arena_id = $1)",
    "prompts": "arena_id = $1",
    "leaks": "prompt_id IN (SELECT id FROM prompts WHERE arena_id = $1)",
    "exclusions": "arena_id = $1 AND lifted_at IS NULL",
    "undos": f"vote_id <> ALL($3) AND vote_id IN (SELECT id FROM votes WHERE {_OF_CRITERIA})",
    "predictions": _OF_CRITERIA,
    "forecasts": f"evaluator_id IN (SELECT id FROM evaluators WHERE {_OF_CRITERIA})",
    "evaluators": _OF_CRITERIA,
}
# A snapshot has the predictions, so all that it needs of a model is whether there was one.
_BODIES = {"evaluators": "to_jsonb(evaluators) || jsonb_build_object('model', substr(model, 1, 0))"}
# These are read where they are, and `keep` copies a row only when it is about to go. So a leaver stays anonymous.
_SHARED = {
    "votes": "id <= (SELECT last_vote FROM moment) AND id NOT IN (SELECT unnest(omitted_votes) FROM moment)",
    "outputs": "id <= (SELECT last_output FROM moment)",
    "pairs": "true",
    "voters": "true",
}
_SNAPSHOTS = "SELECT id, name, taken_at, version, purged_at FROM snapshots WHERE arena_id = $1"


async def find(db: Connection, arena_id: int, name: str) -> Snapshot | None:
    row = await db.fetchrow(f"{_SNAPSHOTS} AND name = $2", arena_id, name)
    return Snapshot(*row) if row else None


async def of_arena(db: Connection, arena_id: int) -> list[Snapshot]:
    """Newest first."""
    return [Snapshot(*row) for row in await db.fetch(f"{_SNAPSHOTS} ORDER BY id DESC", arena_id)]


async def page(db: Connection, arena_id: int, cursor: int) -> Page[Snapshot]:
    rows = await db.fetch(
        f"{_SNAPSHOTS} AND (id < $2 OR $2 = 0) ORDER BY id DESC LIMIT $3", arena_id, cursor, PAGE_SIZE + 1
    )
    return page_of([Snapshot(*row) for row in rows])


async def add(
    db: Connection, arena_id: int, name: str, at: datetime, version: str, cast: Sequence[int], undone: Sequence[int]
) -> Snapshot:
    """As if the votes `cast` had not been, nor the votes `undone` undone. Call while nothing can be added."""
    snapshot_id = await db.fetchval(
        """
        INSERT INTO snapshots (arena_id, name, taken_at, version, omitted_votes, last_vote, last_output) VALUES (
            $1, $2, $3, $4, $5, (SELECT coalesce(max(id), 0) FROM votes), (SELECT coalesce(max(id), 0) FROM outputs)
        ) RETURNING id
        """,
        *(arena_id, name, at, version, cast),
    )
    rows = " UNION ALL ".join(
        f"SELECT '{table}', {_BODIES.get(table, f'to_jsonb({table})')} FROM {table} WHERE {condition}"
        for table, condition in _COPIED.items()
    )
    await db.execute(
        f"""
        WITH present (table_name, body) AS ({rows}), unchanged AS (
            UPDATE snapshot_rows AS kept SET last_snapshot = $2 FROM present
            WHERE (arena_id, kept.table_name, kept.body) = ($1, present.table_name, present.body)
            AND last_snapshot >= (SELECT max(id) FROM snapshots WHERE arena_id = $1 AND id < $2)
            RETURNING kept.table_name, kept.body
        )
        INSERT INTO snapshot_rows SELECT $1, table_name, $2, $2, body FROM (TABLE present EXCEPT TABLE unchanged) AS new
        """,
        *(arena_id, snapshot_id, undone),
    )
    return Snapshot(snapshot_id, name, at, version, None)


async def keep(db: Connection, table: str, condition: str, arena_id: int, *arguments: Any) -> None:
    """Call before these rows of a shared table are deleted or changed. In the condition, $1 is the arena."""
    await db.execute(
        f"""
        WITH moment AS (SELECT * FROM snapshots WHERE arena_id = $1 ORDER BY id DESC LIMIT 1)
        INSERT INTO snapshot_rows SELECT $1, '{table}', 0, (SELECT id FROM moment), to_jsonb({table}) FROM {table}
        WHERE EXISTS (TABLE moment) AND ({condition})
        """,
        *(arena_id, *arguments),
    )


async def enter(db: Connection, arena_id: int, snapshot_id: int) -> None:
    """From here on, the transaction reads the arena as it was. It can write nothing, and must be rolled back."""

    def kept(table: str) -> str:
        return f"""
            FROM snapshot_rows, jsonb_populate_record(NULL::{table}, body) AS kept
            WHERE (snapshot_rows.arena_id, table_name) = ({arena_id:d}, '{table}')
            AND {snapshot_id:d} BETWEEN first_snapshot AND last_snapshot
        """

    # A view is bound to its tables when it is made, so those of the schema are made again over the temporary ones.
    views = await db.fetch(
        "SELECT name::text, pg_get_viewdef(name) FROM unnest($1::text[]::regclass[]) AS view (name)",
        migrate.created("VIEW", migrate.NEWEST),
    )
    statements = [f"CREATE TEMP TABLE moment AS SELECT * FROM snapshots WHERE id = {snapshot_id:d}"]
    for table in _COPIED:
        statements += [f"CREATE TEMP TABLE {table} AS SELECT kept.* {kept(table)}", f"ANALYZE {table}"]
    for table, condition in _SHARED.items():
        statements += [
            f"""
            CREATE TEMP TABLE kept_{table} AS
            SELECT DISTINCT ON (kept.id) kept.* {kept(table)} ORDER BY kept.id, last_snapshot
            """,
            f"ANALYZE kept_{table}",
            f"""
            CREATE TEMP VIEW {table} AS SELECT * FROM (
                SELECT * FROM {table} WHERE NOT EXISTS (SELECT FROM kept_{table} AS kept WHERE kept.id = {table}.id)
                UNION ALL TABLE kept_{table}
            ) AS every_row WHERE {condition}
            """,
        ]
    statements += [f"CREATE TEMP VIEW {name} AS {query}" for name, query in views]
    # The planner has no statistics on a union, takes it for one row, and would join each vote with every prompt.
    settings = "SET LOCAL enable_nestloop = off", "DISCARD PLANS", "SET TRANSACTION READ ONLY"
    await db.execute(";".join([*statements, *settings]))


async def holding_import(db: Connection, arena_id: int, import_id: int) -> list[str]:
    rows = await db.fetch(
        """
        SELECT name FROM snapshots, (SELECT created_at FROM imports WHERE id = $2) AS import
        WHERE arena_id = $1 AND taken_at >= created_at ORDER BY id
        """,
        *(arena_id, import_id),
    )
    return [row[0] for row in rows]


async def purge(db: Connection, arena_id: int, target: str, target_id: int) -> list[str]:
    """Takes a variant or a prompt out of the snapshots that hold it, and gives their names. Call while it exists."""
    name, references = {
        "variant": ("name", ["variant_id", "variant_a", "variant_b"]),
        "prompt": ("key", ["prompt_id"]),
    }[target]
    rows = await db.fetch(
        f"""
        WITH held AS (
            SELECT first_snapshot, last_snapshot, body -> 'id' AS id FROM snapshot_rows
            WHERE (arena_id, table_name) = ($1, '{target}s') AND (
                -- Also under the id that it had before its import was rolled back and made again.
                (body ->> 'id')::int = $2 OR body ->> '{name}' = (SELECT {name} FROM {target}s WHERE id = $2)
                AND NOT EXISTS (SELECT FROM {target}s WHERE id = (body ->> 'id')::int)
            )
        ), deleted AS (
            DELETE FROM snapshot_rows WHERE arena_id = $1 AND EXISTS (
                SELECT FROM unnest(CASE table_name WHEN '{target}s' THEN '{{id}}' ELSE $3::text[] END) AS reference
                WHERE body -> reference IN (SELECT id FROM held)
            )
        )
        UPDATE snapshots SET purged_at = now()
        WHERE arena_id = $1 AND EXISTS (SELECT FROM held WHERE snapshots.id BETWEEN first_snapshot AND last_snapshot)
        RETURNING name
        """,
        *(arena_id, target_id, references),
    )
    return sorted(row[0] for row in rows)


async def drop_unused_rows(db: Connection, arena_id: int) -> None:
    await db.execute(
        """
        DELETE FROM snapshot_rows AS kept WHERE arena_id = $1 AND NOT EXISTS (
            SELECT FROM snapshots WHERE arena_id = $1 AND id BETWEEN first_snapshot AND last_snapshot
            AND CASE table_name WHEN 'votes' THEN (body ->> 'id')::bigint <= last_vote
                                WHEN 'outputs' THEN (body ->> 'id')::int <= last_output ELSE true END
        )
        """,
        arena_id,
    )
