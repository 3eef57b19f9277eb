"""Versions of each criterion's evaluator, and what its background job has yet to do."""

from datetime import timedelta
from typing import NamedTuple

import msgspec

from arena.db.connection import Connection
from arena.evaluator.structs import Card, Version


class State(NamedTuple):
    criterion_id: int
    criterion: str
    arena_id: int
    edits: int
    purges: int
    votes: int
    training_due: bool
    due: bool
    progress: float | None
    obstacle: str | None


class Current(NamedTuple):
    id: int
    version: int
    card: Card


# Training again after each tenth more votes keeps the number of versions small, however large the arena.
# While a young arena has too few, each vote counts. $1 is the model of embeddings in use.
_STATES = """
    SELECT criteria.id, criteria.name, arena_id, arenas.edits, purges, tally.votes, training_due,
           tally.votes > 0 AND (training_due OR seen.edits IS DISTINCT FROM arenas.edits) AS due, progress, obstacle
    FROM criteria
    JOIN arenas ON arenas.id = arena_id
    LEFT JOIN evaluator_states AS seen ON criterion_id = criteria.id,
    LATERAL (SELECT coalesce(sum(votes), 0)::bigint AS votes FROM tallies WHERE criterion_id = criteria.id) AS tally,
    LATERAL (
        SELECT seen.votes IS NULL OR seen.embeddings IS DISTINCT FROM $1 OR coalesce(retry_at < now(), false)
               OR abs(tally.votes - seen.votes) >= CASE WHEN obstacle IS NOT NULL AND retry_at IS NULL
                                                             AND seen.votes < 200
                                                        THEN 1 ELSE greatest(10, seen.votes / 10) END
    ) AS training (training_due)
"""


async def due(db: Connection, embeddings: str | None) -> list[int]:
    rows = await db.fetch(f"SELECT id FROM ({_STATES}) AS states WHERE due ORDER BY id", embeddings)
    return [row[0] for row in rows]


async def state(db: Connection, criterion_id: int, embeddings: str | None) -> State | None:
    row = await db.fetchrow(f"{_STATES} WHERE criteria.id = $2", embeddings, criterion_id)
    return State(*row) if row else None


async def begin(db: Connection, criterion_id: int, embeddings: str | None) -> None:
    """Call before reading, so that a request for training that comes later outlasts `set_done`.

    Until then, `retry_at` keeps the training due, so that a crash does not lose it.
    """
    await db.execute(
        f"""
        INSERT INTO evaluator_states (criterion_id, votes, retry_at)
        SELECT id, votes, now() FROM ({_STATES}) AS states WHERE id = $2 AND due AND training_due
        ON CONFLICT (criterion_id) DO UPDATE SET votes = excluded.votes, retry_at = excluded.retry_at
        """,
        *(embeddings, criterion_id),
    )


async def set_progress(db: Connection, criterion_id: int, progress: float) -> None:
    await db.execute(
        """
        INSERT INTO evaluator_states (criterion_id, progress) SELECT id, $2 FROM criteria WHERE id = $1
        ON CONFLICT (criterion_id) DO UPDATE SET progress = $2
        """,
        criterion_id,
        progress,
    )


async def set_done(
    db: Connection,
    seen: State,
    embeddings: str | None,
    obstacle: str | None = None,
    retry_after: timedelta | None = None,
) -> None:
    await db.execute(
        """
        UPDATE evaluator_states SET edits = $2, embeddings = $3, progress = NULL, obstacle = $4, retry_at = now() + $5
        WHERE criterion_id = $1
        """,
        *(seen.criterion_id, seen.edits, embeddings, obstacle, retry_after),
    )


async def ask_for_training(db: Connection, criterion_id: int) -> None:
    await db.execute("UPDATE evaluator_states SET votes = NULL WHERE criterion_id = $1", criterion_id)


async def ask_all_for_training(db: Connection, arena_id: int) -> None:
    await db.execute(
        "UPDATE evaluator_states SET votes = NULL WHERE criterion_id IN (SELECT id FROM criteria WHERE arena_id = $1)",
        arena_id,
    )


async def current(db: Connection, criterion_id: int) -> Current | None:
    row = await db.fetchrow(
        """
        SELECT id, version, card FROM evaluators
        WHERE criterion_id = $1 AND model IS NOT NULL ORDER BY version DESC LIMIT 1
        """,
        criterion_id,
    )
    return Current(row[0], row[1], msgspec.json.decode(row[2], type=Card)) if row else None


async def model(db: Connection, evaluator_id: int) -> bytes | None:
    stored: bytes | None = await db.fetchval("SELECT model FROM evaluators WHERE id = $1", evaluator_id)
    return stored


async def add(db: Connection, criterion_id: int, model: bytes, card: Card, embeddings: str | None) -> int:
    evaluator_id: int = await db.fetchval(
        """
        INSERT INTO evaluators (criterion_id, version, model, card, votes, embeddings)
        SELECT $1, coalesce(max(version), 0) + 1, $2, $3, $4, $5 FROM evaluators WHERE criterion_id = $1
        RETURNING id
        """,
        *(criterion_id, model, msgspec.json.encode(card).decode(), card.votes, embeddings),
    )
    return evaluator_id


async def versions(db: Connection, criterion_id: int) -> list[Version]:
    rows = await db.fetch(
        """
        SELECT version, created_at, votes, embeddings, (card ->> 'trusted')::bool, (card ->> 'accuracy')::float8
        FROM evaluators WHERE criterion_id = $1 ORDER BY version DESC
        """,
        criterion_id,
    )
    return [Version(*row) for row in rows]


async def forget_models(db: Connection, arena_id: int, criterion_id: int | None = None) -> bool:
    """Whether there were any. Their cards, and the record of what they predicted, stay."""
    status = await db.execute(
        """
        UPDATE evaluators SET model = NULL WHERE model IS NOT NULL
        AND criterion_id IN (SELECT id FROM criteria WHERE arena_id = $1 AND id = coalesce($2, id))
        """,
        *(arena_id, criterion_id),
    )
    return status != "UPDATE 0"
