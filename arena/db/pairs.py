"""Pairs that were dealt, and the votes cast on them."""

from datetime import datetime
from typing import Literal, NamedTuple
from uuid import UUID

from arena.db import locks
from arena.db.arenas import ARENA_COLUMNS
from arena.db.arrays import each
from arena.db.connection import Connection
from arena.model.arenas import Arena
from arena.model.people import User
from arena.model.records import TIE, WINNERS, Winner

State = Literal["open", "voted", "skipped", "identical"]

_NAMES_SEEN = """
    EXISTS (SELECT FROM sightings WHERE voter_id = pairs.voter_id AND output_id IN (output_a, output_b))
"""
_SIDES = "pairs JOIN outputs AS a ON a.id = output_a JOIN outputs AS b ON b.id = output_b"
_ADD_VOTES = f"""
    INSERT INTO votes (at, criterion_id, winner, comment, pair_id, automatic, voter_id,
                       prompt_id, variant_a, sample_a, variant_b, sample_b)
    SELECT now(), criterion_id, winner, comment, pair_id, state = 'identical',
           CASE WHEN state <> 'identical' THEN voter_id END,
           a.prompt_id, a.variant_id, a.sample, b.variant_id, b.sample
    FROM {_SIDES} JOIN answers ON pair_id = pairs.id
"""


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


class Ballot(NamedTuple):
    arena: Arena
    asked: dict[str, int]  # The criteria's ids, by their names.


class Cast(NamedTuple):
    arena_id: int
    user_id: int
    pair_id: UUID
    winners: dict[int, Winner]  # By the criteria's ids.
    comment: str | None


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


async def add_drawn(db: Connection, drawn: list[Drawn]) -> list[UUID | None]:
    """None where the voter's lock is taken, the arena has been edited, or the voter can no longer be dealt the pair."""
    wanted = each(
        arena_id="int",
        edits="bigint",
        user_id="int",
        voter_id="int",
        a="int",
        b="int",
        state="text",
        reason="text",
        probability="float8",
        alternatives="int",
    )
    rows = await db.fetch(
        f"""
        SELECT CASE WHEN {locks.VOTER_IF_FREE}
               THEN add_drawn_pair(arena_id, edits, voter_id, a, b, state, reason, probability, alternatives) END
        FROM {wanted} ORDER BY place
        """,
        *zip(*((*seat, *sides, *rest) for seat, sides, *rest in drawn), strict=True),
    )
    return [row[0] for row in rows]


async def open_ballots(db: Connection, wanted: list[tuple[User, UUID]]) -> list[Ballot | None]:
    """For each user and pair's id, what is asked of that pair, if it is theirs and open, and they are a member."""
    rows = await db.fetch(
        f"""
        SELECT ballot.* FROM {each(user_id="int", is_admin="bool", pair_id="uuid")} LEFT JOIN LATERAL (
            SELECT {ARENA_COLUMNS.format("is_admin")}, ARRAY(
                SELECT (name, id) FROM criteria WHERE arena_id = arenas.id AND asked ORDER BY position, id
            )
            FROM pairs JOIN voters ON voters.id = voter_id JOIN arenas ON arenas.id = arena_id
            LEFT JOIN members USING (arena_id, user_id)
            WHERE pairs.id = pair_id AND voters.user_id = wanted.user_id AND state = 'open' LIMIT 1
        ) AS ballot ON true ORDER BY place
        """,
        *zip(*((user.id, user.is_admin, pair_id) for user, pair_id in wanted), strict=True),
    )
    return [Ballot(Arena(*row[:-1]), dict(row[-1])) if row["role"] and row[-1] else None for row in rows]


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


async def add_votes(db: Connection, casts: list[Cast]) -> list[bool]:
    """Closes each pair with its votes. False where the voter's lock is taken, or the pair is not open."""
    firsts = {cast.pair_id: cast for cast in reversed(casts)}
    answers = [
        (arena_id, user_id, pair_id, criterion_id, WINNERS.index(winner), comment)
        for arena_id, user_id, pair_id, winners, comment in reversed(firsts.values())
        for criterion_id, winner in winners.items()
    ]
    wanted = each(arena_id="int", user_id="int", pair_id="uuid", criterion_id="int", winner="int", comment="text")
    rows = await db.fetch(
        f"""
        WITH answers AS (SELECT * FROM {wanted}), pairs AS (
            UPDATE pairs SET state = 'voted', acted_at = clock_timestamp()
            WHERE id = ANY(ARRAY(SELECT pair_id FROM answers WHERE {locks.VOTER_IF_FREE})) AND state = 'open'
            RETURNING *
        )
        {_ADD_VOTES} ORDER BY place RETURNING pair_id
        """,
        *zip(*answers, strict=True),
    )
    closed = {row[0] for row in rows}
    return [cast.pair_id in closed and cast is firsts[cast.pair_id] for cast in casts]


async def add_ties(db: Connection, pair_id: UUID, criterion_ids: list[int]) -> None:
    """For identical outputs. Such a tie has no voter."""
    await db.execute(
        f"""
        WITH answers (pair_id, criterion_id, winner, comment) AS (SELECT $1::uuid, unnest($2::int[]), {TIE}, NULL)
        {_ADD_VOTES}
        """,
        *(pair_id, criterion_ids),
    )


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
