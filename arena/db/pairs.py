"""Pairs that were dealt, and the votes cast on them."""

from datetime import datetime
from typing import Literal, NamedTuple
from uuid import UUID

from arena.db import locks
from arena.db.arrays import each
from arena.db.connection import Connection
from arena.model.records import WINNERS, Winner

State = Literal["open", "voted", "skipped", "identical"]

_NAMES_SEEN = """
    EXISTS (SELECT FROM sightings WHERE voter_id = pairs.voter_id AND output_id IN (output_a, output_b))
"""
_SIDES = "pairs JOIN outputs AS a ON a.id = output_a JOIN outputs AS b ON b.id = output_b"
# A vote on each of `pairs` for each criterion's id in $1, with its winner in $2 and the comment $3.
_ADD_VOTES = f"""
    INSERT INTO votes (at, criterion_id, winner, comment, pair_id, automatic, voter_id,
                       prompt_id, variant_a, sample_a, variant_b, sample_b)
    SELECT now(), wanted.criterion_id, wanted.winner, $3, pairs.id, state = 'identical',
           CASE WHEN state <> 'identical' THEN voter_id END,
           a.prompt_id, a.variant_id, a.sample, b.variant_id, b.sample
    FROM {_SIDES}, {each(criterion_id="int", winner="int")}
"""


class Seat(NamedTuple):
    """A voter in an arena that has had this many edits."""

    arena_id: int
    edits: int
    user_id: int
    voter_id: int


class Ballot(NamedTuple):
    arena: str
    asked: dict[str, int]  # The criteria's ids, by their names.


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


async def add_drawn(
    db: Connection,
    seat: Seat,
    sides: tuple[int, int],
    state: State,
    reason: str,
    probability: float | None,
    alternatives: int,
) -> UUID | None:
    """Takes the voter's lock. None if the arena has been edited, or the voter can no longer be dealt this pair."""
    pair_id: UUID | None = await db.fetchval(
        f"SELECT add_drawn_pair($1, $2, $4, $5, $6, $7, $8, $9, $10) FROM {locks.voter_within('$1', '$3')}",
        *(*seat, *sides, state, reason, probability, alternatives),
    )
    return pair_id


async def open_ballots(db: Connection, wanted: list[tuple[UUID, int]]) -> list[Ballot | None]:
    """For each pair's and user's id, what is asked of that pair, if it is theirs and open."""
    rows = await db.fetch(
        f"""
        SELECT ballot.* FROM {each(pair_id="uuid", user_id="int")} LEFT JOIN LATERAL (
            SELECT arenas.name, ARRAY(
                SELECT (name, id) FROM criteria WHERE arena_id = arenas.id AND asked ORDER BY position, id
            )
            FROM pairs JOIN voters ON voters.id = voter_id JOIN arenas ON arenas.id = arena_id
            WHERE pairs.id = pair_id AND voters.user_id = wanted.user_id AND state = 'open' LIMIT 1
        ) AS ballot ON true ORDER BY place
        """,
        *zip(*wanted, strict=True),
    )
    return [Ballot(arena, dict(asked)) if asked else None for arena, asked in rows]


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


async def find(db: Connection, pair_id: UUID) -> Dealt | None:
    row = await db.fetchrow(
        f"""
        SELECT pairs.id, voter_id, state, {_NAMES_SEEN}, a.id, b.id,
               (SELECT name FROM variants WHERE id = a.variant_id),
               (SELECT name FROM variants WHERE id = b.variant_id)
        FROM {_SIDES} WHERE pairs.id = $1
        """,
        pair_id,
    )
    return Dealt(*row) if row else None


async def sides(db: Connection, pair_id: UUID) -> tuple[int, int] | None:
    row = await db.fetchrow("SELECT output_a, output_b FROM pairs WHERE id = $1", pair_id)
    return (row[0], row[1]) if row else None


async def still_open(db: Connection, voter_id: int) -> UUID | None:
    """The open pair that the voter touched last: one they reopened, or one whose variants are still active."""
    pair_id: UUID | None = await db.fetchval(
        f"""
        SELECT pairs.id FROM {_SIDES}
        WHERE voter_id = $1 AND state = 'open' AND (acted_at IS NOT NULL OR NOT EXISTS (
            SELECT FROM variants WHERE id IN (a.variant_id, b.variant_id) AND status <> 'active'
        ))
        ORDER BY coalesce(acted_at, dealt_at) DESC LIMIT 1
        """,
        voter_id,
    )
    return pair_id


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


async def add_votes(
    db: Connection, arena_id: int, user_id: int, pair_id: UUID, winners: dict[int, Winner], comment: str | None
) -> bool:
    """Takes the voter's lock, and closes the pair with a vote for each criterion's id. False if it is not open."""
    status = await db.execute(
        f"""
        WITH pairs AS (
            UPDATE pairs SET state = 'voted', acted_at = clock_timestamp()
            WHERE id = (SELECT $4::uuid FROM {locks.voter_within("$5", "$6")}) AND state = 'open' RETURNING *
        )
        {_ADD_VOTES}
        """,
        *(list(winners), [WINNERS.index(winner) for winner in winners.values()], comment, pair_id, arena_id, user_id),
    )
    return status != "INSERT 0 0"


async def add_ties(db: Connection, pair_id: UUID, criterion_ids: list[int]) -> None:
    """For identical outputs. Such a tie has no voter."""
    ties = [WINNERS.index("tie")] * len(criterion_ids)
    await db.execute(f"{_ADD_VOTES} WHERE pairs.id = $4", criterion_ids, ties, None, pair_id)


async def winners(db: Connection, pair_id: UUID) -> dict[str, Winner]:
    rows = await db.fetch(
        "SELECT name, winner FROM counted_votes JOIN criteria ON criteria.id = criterion_id WHERE pair_id = $1", pair_id
    )
    return {row["name"]: WINNERS[row["winner"]] for row in rows}


async def undo_votes(db: Connection, pair_id: UUID) -> None:
    await db.execute("INSERT INTO undos (vote_id) SELECT id FROM counted_votes WHERE pair_id = $1", pair_id)


async def undone_comment(db: Connection, pair_id: UUID) -> str:
    return await db.fetchval("SELECT comment FROM votes WHERE pair_id = $1 ORDER BY id DESC LIMIT 1", pair_id) or ""


async def withdraw_open(db: Connection, arena_id: int) -> None:
    await db.execute(
        """
        UPDATE pairs SET state = 'skipped', acted_at = now()
        WHERE state = 'open' AND voter_id IN (SELECT id FROM voters WHERE arena_id = $1)
        """,
        arena_id,
    )
