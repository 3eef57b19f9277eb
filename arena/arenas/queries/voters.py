"""Voters, who exist apart from accounts, and the names they have seen."""

from arena.db.connection import Connection

# The voters of the arena $1. An anonymous one has a pseudonym, which is the same in every export.
EXPORTED_NAMES = """(
    SELECT names.id, coalesce(names.name, 'anonymous-' || left(md5(link_key || ' voter ' || names.id), 12)) AS name
    FROM voter_names AS names JOIN arenas ON arenas.id = arena_id WHERE arena_id = $1
)"""


async def find(db: Connection, arena_id: int, user_id: int) -> int | None:
    voter_id: int | None = await db.fetchval(
        "SELECT id FROM voters WHERE arena_id = $1 AND user_id = $2", arena_id, user_id
    )
    return voter_id


async def of_user(db: Connection, arena_id: int, user_id: int) -> int:
    """Adds the voter if they are new. Call with the voter's lock held."""
    voter_id: int = await find(db, arena_id, user_id) or await db.fetchval(
        "INSERT INTO voters (arena_id, user_id) VALUES ($1, $2) RETURNING id", arena_id, user_id
    )
    return voter_id


async def give_to_account(db: Connection, arena_id: int, name: str, user_id: int) -> None:
    await db.execute(
        "UPDATE voters SET user_id = $3, name = NULL WHERE arena_id = $1 AND name = $2", arena_id, name, user_id
    )


async def part_from_account(db: Connection, user_id: int, arena_id: int | None, *, anonymous: bool) -> list[int]:
    """In one arena or in all. The voter keeps the address as a name, or has none. Returns the arenas' ids."""
    rows = await db.fetch(
        """
        UPDATE voters SET user_id = NULL, name = CASE WHEN NOT $3 THEN format('%s (user %s)', email, users.id) END
        FROM users WHERE users.id = user_id AND user_id = $1 AND (arena_id = $2 OR $2 IS NULL) RETURNING arena_id
        """,
        *(user_id, arena_id, anonymous),
    )
    return [row[0] for row in rows]


async def forget_anonymous(db: Connection, arena_id: int) -> None:
    await db.execute("SELECT forget_anonymous_voters($1)", arena_id)


async def ensure_named(db: Connection, arena_id: int, names: list[str]) -> dict[str, int]:
    rows = await db.fetch(
        f"""
        WITH known AS (
            SELECT name, id FROM voters WHERE arena_id = $1 AND name = ANY($2)
            UNION SELECT names.name, id FROM {EXPORTED_NAMES} AS names JOIN voters USING (id)
            WHERE names.name = ANY($2) AND user_id IS NULL
        ), added AS (
            INSERT INTO voters (arena_id, name)
            SELECT $1, name FROM (SELECT unnest($2::text[]) EXCEPT SELECT name FROM known) AS new (name)
            RETURNING name, id
        )
        SELECT * FROM known UNION ALL SELECT * FROM added
        """,
        arena_id,
        names,
    )
    return {row["name"]: row["id"] for row in rows}


async def add_sightings(db: Connection, voter_id: int, output_ids: list[int]) -> None:
    """Also withdraws the voter's open pairs that hold these outputs, as they are no longer blind."""
    await db.execute(
        """
        WITH seen AS (
            INSERT INTO sightings (voter_id, output_id) SELECT $1, unnest($2::int[]) ON CONFLICT DO NOTHING
        )
        UPDATE pairs SET state = 'skipped', acted_at = now()
        WHERE voter_id = $1 AND state = 'open' AND (output_a = ANY($2) OR output_b = ANY($2))
        """,
        voter_id,
        output_ids,
    )


async def has_seen(db: Connection, voter_id: int | None, output_ids: list[int]) -> bool:
    """The names of all these outputs."""
    seen: int = await db.fetchval(
        "SELECT count(*) FROM sightings WHERE voter_id = $1 AND output_id = ANY($2)", voter_id, output_ids
    )
    return seen == len(output_ids)


async def by_id(db: Connection, arena_id: int) -> dict[int, str]:
    """Anonymous voters are left out."""
    rows = await db.fetch("SELECT id, name FROM voter_names WHERE arena_id = $1 AND name IS NOT NULL", arena_id)
    return {row["id"]: row["name"] for row in rows}


async def named(db: Connection, arena_id: int, name: str) -> int | None:
    voter_id: int | None = await db.fetchval(
        "SELECT id FROM voter_names WHERE arena_id = $1 AND name = $2", arena_id, name
    )
    return voter_id


async def names(db: Connection, arena_id: int) -> list[str]:
    return sorted((await by_id(db, arena_id)).values())
