"""Pairs that were dealt, and the votes on them."""

from datetime import datetime
from typing import Literal, NamedTuple
from uuid import UUID

from arena.db.connection import Connection
from arena.records import WINNERS, Winner

State = Literal["open", "voted", "skipped", "identical"]

_NAMES_SEEN = """
    EXISTS (SELECT FROM sightings WHERE voter_id = pairs.voter_id AND output_id IN (output_a, output_b))
"""
_SIDES = "pairs JOIN outputs AS a ON a.id = output_a JOIN outputs AS b ON b.id = output_b"


class Open(NamedTuple):
    id: UUID
    output_a: int
    output_b: int


class Dealt(NamedTuple):
    id: UUID
    voter_id: int
    state: State
    names_seen: bool
    output_a: int
    output_b: int
    variant_a: str
    variant_b: str


async def add(
    db: Connection,
    voter_id: int,
    sides: tuple[int, int],
    state: State,
    reason: str,
    probability: float | None,
    alternatives: int,
) -> UUID:
    pair_id: UUID = await db.fetchval(
        """
        INSERT INTO pairs (voter_id, output_a, output_b, state, reason, probability, alternatives)
        VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id
        """,
        *(voter_id, *sides, state, reason, probability, alternatives),
    )
    return pair_id


async def arena_of(db: Connection, pair_id: UUID, user_id: int) -> str | None:
    """None unless the pair was dealt to this user."""
    name: str | None = await db.fetchval(
        """
        SELECT arenas.name FROM pairs JOIN voters ON voters.id = voter_id JOIN arenas ON arenas.id = arena_id
        WHERE pairs.id = $1 AND user_id = $2 AND state <> 'identical'
        """,
        pair_id,
        user_id,
    )
    return name


async def find(db: Connection, pair_id: UUID, *, lock: bool = False) -> Dealt | None:
    """With `lock`, nobody can withdraw it until the transaction ends."""
    row = await db.fetchrow(
        f"""
        SELECT pairs.id, voter_id, state, {_NAMES_SEEN}, a.id, b.id,
               (SELECT name FROM variants WHERE id = a.variant_id),
               (SELECT name FROM variants WHERE id = b.variant_id)
        FROM {_SIDES} WHERE pairs.id = $1 {"FOR NO KEY UPDATE OF pairs" if lock else ""}
        """,
        pair_id,
    )
    return Dealt(*row) if row else None


async def still_open(db: Connection, voter_id: int, only: tuple[int, int] | None) -> Open | None:
    """The open pair that the voter touched last: one they reopened, or one whose variants are still dealt."""
    row = await db.fetchrow(
        f"""
        SELECT pairs.id, a.id, b.id FROM {_SIDES}
        WHERE voter_id = $1 AND state = 'open' AND (acted_at IS NOT NULL OR NOT EXISTS (
            SELECT FROM variants WHERE id IN (a.variant_id, b.variant_id)
            AND NOT coalesce(id = ANY($2), status = 'active' OR (status = 'waiting' AND reason = 'question'))
        ))
        ORDER BY coalesce(acted_at, dealt_at) DESC LIMIT 1
        """,
        *(voter_id, only),
    )
    return Open(*row) if row else None


async def last_undoable(db: Connection, voter_id: int) -> UUID | None:
    pair_id: UUID | None = await db.fetchval(
        f"""
        SELECT CASE WHEN NOT {_NAMES_SEEN} THEN id END FROM pairs
        WHERE voter_id = $1 AND state = 'voted' ORDER BY acted_at DESC LIMIT 1
        """,
        voter_id,
    )
    return pair_id


async def voted_since(db: Connection, voter_id: int, since: datetime) -> int:
    count: int = await db.fetchval(
        "SELECT count(*) FROM pairs WHERE voter_id = $1 AND state = 'voted' AND acted_at >= $2", voter_id, since
    )
    return count


async def set_state(db: Connection, pair_id: UUID, state: State) -> None:
    await db.execute("UPDATE pairs SET state = $2, acted_at = clock_timestamp() WHERE id = $1", pair_id, state)


async def add_votes(db: Connection, pair_ids: list[UUID], winners: dict[int, Winner], comment: str | None) -> None:
    """`winners` is by the criteria's ids. A vote on identical outputs is automatic, and has no voter."""
    await db.execute(
        f"""
        INSERT INTO votes (at, criterion_id, winner, comment, pair_id, automatic, voter_id,
                           prompt_id, variant_a, sample_a, variant_b, sample_b)
        SELECT now(), criterion_id, winner, $4, pairs.id, state = 'identical',
               CASE WHEN state <> 'identical' THEN voter_id END,
               a.prompt_id, a.variant_id, a.sample, b.variant_id, b.sample
        FROM {_SIDES}, unnest($2::int[], $3::int[]) AS answers (criterion_id, winner) WHERE pairs.id = ANY($1)
        """,
        *(pair_ids, list(winners), [WINNERS.index(winner) for winner in winners.values()], comment),
    )


async def add_ties(db: Connection, pair_ids: list[UUID], criterion_ids: list[int]) -> None:
    await add_votes(db, pair_ids, dict.fromkeys(criterion_ids, "tie"), None)


async def winners(db: Connection, pair_id: UUID) -> dict[str, Winner]:
    rows = await db.fetch(
        "SELECT name, winner FROM counted_votes JOIN criteria ON criteria.id = criterion_id WHERE pair_id = $1", pair_id
    )
    return {row["name"]: WINNERS[row["winner"]] for row in rows}


async def undo_votes(db: Connection, pair_id: UUID) -> None:
    await db.execute("INSERT INTO undos (vote_id) SELECT id FROM counted_votes WHERE pair_id = $1", pair_id)


async def undone_comment(db: Connection, pair_id: UUID) -> str:
    return await db.fetchval("SELECT comment FROM votes WHERE pair_id = $1 ORDER BY id DESC LIMIT 1", pair_id) or ""
