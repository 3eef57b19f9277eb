"""The votes that are cast on pairs."""

from typing import NamedTuple
from uuid import UUID

from arena.arenas.queries.arenas import ARENA_COLUMNS
from arena.arenas.structs import Arena
from arena.base.roles import User
from arena.db import locks
from arena.db.arrays import each
from arena.db.pool import Connection
from arena.records import TIE, WINNERS, Winner
from arena.voting.queries.pairs import SIDES

# A vote for each row of `answers`, which has a `pair_id`, a `criterion_id`, a `winner` and a `comment`.
_ADD_VOTES = f"""
    INSERT INTO votes (at, criterion_id, winner, comment, pair_id, automatic, voter_id,
                       prompt_id, variant_a, sample_a, variant_b, sample_b)
    SELECT now(), criterion_id, winner, comment, pair_id, state = 'identical',
           CASE WHEN state <> 'identical' THEN voter_id END,
           a.prompt_id, a.variant_id, a.sample, b.variant_id, b.sample
    FROM {SIDES} JOIN answers ON pair_id = pairs.id
"""


class Ballot(NamedTuple):
    arena: Arena
    asked: dict[str, int]  # The criteria's ids, by their names.


class Cast(NamedTuple):
    arena_id: int
    user_id: int
    pair_id: UUID
    winners: dict[int, Winner]  # By the criteria's ids.
    comment: str | None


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


async def add(db: Connection, casts: list[Cast]) -> list[bool]:
    """Closes each pair with its votes. False where it is not open, or someone else holds it or the voter's lock."""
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
            WHERE id = ANY(ARRAY(
                SELECT id FROM pairs WHERE id = ANY(ARRAY(SELECT pair_id FROM answers WHERE {locks.VOTER_IF_FREE}))
                AND state = 'open' FOR NO KEY UPDATE SKIP LOCKED
            ))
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


async def undo(db: Connection, pair_id: UUID) -> None:
    await db.execute("INSERT INTO undos (vote_id) SELECT id FROM counted_votes WHERE pair_id = $1", pair_id)


async def undone_comment(db: Connection, pair_id: UUID) -> str:
    return await db.fetchval("SELECT comment FROM votes WHERE pair_id = $1 ORDER BY id DESC LIMIT 1", pair_id) or ""
