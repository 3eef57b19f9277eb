"""Pairs that were dealt."""

from datetime import datetime
from typing import Literal, NamedTuple
from uuid import UUID

from arena.arenas.queries.outputs import SIDE_BY_SIDE, SideBySide, side_by_side, side_by_side_of
from arena.db import locks
from arena.db.arrays import each
from arena.db.pool import Connection

State = Literal["open", "voted", "skipped", "identical"]

_NAMES_SEEN = """
    EXISTS (SELECT FROM sightings WHERE voter_id = pairs.voter_id AND output_id IN (output_a, output_b))
"""
SIDES = "pairs JOIN outputs AS a ON a.id = output_a JOIN outputs AS b ON b.id = output_b"


class Seat(NamedTuple):
    """A voter in an arena that has had this many edits."""

    arena_id: int
    edits: int
    user_id: int
    voter_id: int


class Drawn(NamedTuple):
    seat: Seat
    sides: tuple[int, int]
    state: State
    reason: str
    probability: float | None
    alternatives: int


class Stored(NamedTuple):
    id: UUID
    texts: SideBySide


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


async def add_drawn(db: Connection, drawn: list[Drawn]) -> list[Stored | None]:
    """None where the voter's lock is taken, the arena has been edited, or the voter can no longer be dealt the pair."""
    wanted = each(
        arena_id="int",
        edits="bigint",
        user_id="int",
        voter_id="int",
        one="int",
        other="int",
        state="text",
        reason="text",
        probability="float8",
        alternatives="int",
    )
    rows = await db.fetch(
        f"""
        SELECT texts.*, CASE WHEN {locks.VOTER_IF_FREE} THEN
            add_drawn_pair(arena_id, edits, voter_id, one, other, state, reason, probability, alternatives)
        END AS pair_id
        FROM {wanted} LEFT JOIN LATERAL ({SIDE_BY_SIDE} WHERE a.id = one AND b.id = other LIMIT 1) AS texts ON true
        ORDER BY place
        """,
        *zip(*((*seat, *sides, *rest) for seat, sides, *rest in drawn), strict=True),
    )
    return [
        Stored(row["pair_id"], texts) if row["pair_id"] and (texts := side_by_side_of(row)) else None for row in rows
    ]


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


async def find(db: Connection, pair_id: UUID, *, hold: bool = False) -> Dealt | None:
    """With `hold`, nobody can withdraw it until the transaction ends."""
    row = await db.fetchrow(
        f"""
        SELECT pairs.id, voter_id, state, {_NAMES_SEEN}, a.id, b.id,
               (SELECT name FROM variants WHERE id = a.variant_id),
               (SELECT name FROM variants WHERE id = b.variant_id)
        FROM {SIDES} WHERE pairs.id = $1 {"FOR NO KEY UPDATE OF pairs" if hold else ""}
        """,
        pair_id,
    )
    return Dealt(*row) if row else None


async def sides(db: Connection, pair_id: UUID) -> tuple[int, int] | None:
    row = await db.fetchrow("SELECT output_a, output_b FROM pairs WHERE id = $1", pair_id)
    return (row[0], row[1]) if row else None


async def still_open(db: Connection, voter_id: int) -> Stored | None:
    """The open pair that the voter touched last: one they reopened, or one whose variants are still active."""
    row = await db.fetchrow(
        f"""
        SELECT pairs.id, a.id, b.id FROM {SIDES}
        WHERE voter_id = $1 AND state = 'open' AND (acted_at IS NOT NULL OR NOT EXISTS (
            SELECT FROM variants WHERE id IN (a.variant_id, b.variant_id) AND status <> 'active'
        ))
        ORDER BY coalesce(acted_at, dealt_at) DESC LIMIT 1
        """,
        voter_id,
    )
    return Stored(row[0], texts) if row and (texts := await side_by_side(db, row[1], row[2])) else None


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
