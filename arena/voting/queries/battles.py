"""Live battles."""

from typing import NamedTuple
from uuid import UUID

import asyncpg
import msgspec

from arena.base.paging import PAGE_SIZE, Page, page_of
from arena.db.connection import Connection
from arena.voting.structs import BattleState, Turn, VoidBattle

_BATTLES = """
    SELECT battles.id, number, arenas.name, voter_id, variant_a, variant_b, probability, state, pair_id, turns
    FROM battles JOIN voters ON voters.id = voter_id JOIN arenas ON arenas.id = arena_id
"""


class Stored(NamedTuple):
    id: UUID
    number: int
    arena: str
    voter_id: int
    variant_a: int
    variant_b: int
    probability: float
    state: BattleState
    pair_id: UUID | None
    turns: list[Turn]

    @property
    def variants(self) -> tuple[int, int]:
        return self.variant_a, self.variant_b


async def add(db: Connection, voter_id: int, variants: tuple[int, int], probability: float, prompt: str) -> UUID:
    battle_id: UUID = await db.fetchval(
        """
        INSERT INTO battles (voter_id, variant_a, variant_b, probability, state, turns)
        VALUES ($1, $2, $3, $4, 'answering', $5) RETURNING id
        """,
        *(voter_id, *variants, probability, msgspec.json.encode([Turn(prompt)]).decode()),
    )
    return battle_id


async def find(db: Connection, battle_id: UUID, user_id: int) -> Stored | None:
    """None unless it is this user's."""
    return _stored(await db.fetchrow(f"{_BATTLES} WHERE battles.id = $1 AND user_id = $2", battle_id, user_id))


async def latest(db: Connection, arena_id: int, user_id: int) -> Stored | None:
    query = f"{_BATTLES} WHERE arena_id = $1 AND user_id = $2 ORDER BY number DESC LIMIT 1"
    return _stored(await db.fetchrow(query, arena_id, user_id))


async def awaiting_answers(db: Connection) -> list[int]:
    return [row[0] for row in await db.fetch("SELECT number FROM battles WHERE state = 'answering' ORDER BY number")]


async def numbered(db: Connection, number: int) -> Stored | None:
    return _stored(await db.fetchrow(f"{_BATTLES} WHERE number = $1", number))


async def move_on(db: Connection, old: Stored, new: Stored, cause: str | None = None) -> bool:
    """False, and nothing changes, if the battle is no longer as in `old`."""
    return bool(
        await db.fetchval(
            """
            UPDATE battles SET state = $4, turns = $5, pair_id = $6, cause = $7
            WHERE id = $1 AND state = $2 AND jsonb_array_length(turns) = $3 RETURNING true
            """,
            *(old.id, old.state, len(old.turns)),
            *(new.state, msgspec.json.encode(new.turns).decode(), new.pair_id, cause),
        )
    )


async def void_page(db: Connection, arena_id: int, cursor: int) -> Page[VoidBattle]:
    """Newest first."""
    rows = await db.fetch(
        """
        SELECT number, started_at, cause FROM battles JOIN voters ON voters.id = voter_id
        WHERE arena_id = $1 AND state = 'void' AND (number < $2 OR $2 = 0) ORDER BY number DESC LIMIT $3
        """,
        *(arena_id, cursor, PAGE_SIZE + 1),
    )
    return page_of([VoidBattle(*row) for row in rows])


async def twins_of(db: Connection, output_ids: list[int]) -> list[int]:
    """These outputs, and all that say the same and are by the same variant."""
    rows = await db.fetch(
        """
        SELECT DISTINCT twin.id FROM outputs AS seen JOIN outputs AS twin USING (variant_id, answer_fingerprint)
        WHERE seen.id = ANY($1)
        """,
        output_ids,
    )
    return [row[0] for row in rows]


def _stored(row: asyncpg.Record | None) -> Stored | None:
    return Stored._make([*row[:-1], msgspec.json.decode(row["turns"], type=list[Turn])]) if row else None
