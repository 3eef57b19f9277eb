"""Arenas, as one user sees them."""

from uuid import UUID

from arena.arenas.structs import Arena
from arena.base.paging import PAGE_SIZE, Page, page_of
from arena.base.roles import User
from arena.db.connection import Connection

_VISIBLE = """
    SELECT arenas.id, arenas.name, CASE WHEN $2 THEN 'owner' ELSE role END, guidelines, reveal, live_standings,
           simulated, (SELECT name FROM variants WHERE id = baseline_id), voter_cap, reasons, show_reference
    FROM arenas LEFT JOIN members ON arena_id = arenas.id AND user_id = $1 WHERE ($2 OR role IS NOT NULL)
"""


async def find(db: Connection, user: User, name: str) -> Arena | None:
    row = await db.fetchrow(f"{_VISIBLE} AND arenas.name = $3", user.id, user.is_admin, name)
    return Arena(*row) if row else None


async def page(db: Connection, user: User, cursor: int) -> Page[Arena]:
    rows = await db.fetch(
        f"{_VISIBLE} AND arenas.id > $3 ORDER BY arenas.id LIMIT $4", user.id, user.is_admin, cursor, PAGE_SIZE + 1
    )
    return page_of([Arena(*row) for row in rows])


async def add(db: Connection, name: str, *, simulated: bool = False) -> int | None:
    """None if the name is taken."""
    arena_id: int | None = await db.fetchval(
        "INSERT INTO arenas (name, simulated) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id", name, simulated
    )
    return arena_id


async def save(db: Connection, arena: Arena) -> None:
    await db.execute(
        """
        UPDATE arenas SET guidelines = $2, reveal = $3, live_standings = $5, voter_cap = $6, reasons = $7,
            show_reference = $8,
            baseline_id = (SELECT id FROM variants WHERE arena_id = $1 AND name = $4)
        WHERE id = $1
        """,
        *(arena.id, arena.guidelines, arena.reveal, arena.baseline, arena.live_standings, arena.voter_cap),
        *(arena.reasons, arena.show_reference),
    )


async def revision(db: Connection, arena_id: int) -> int:
    """A number that grows with every change that could move the standings."""
    changes: int = await db.fetchval(
        "SELECT coalesce(sum(changes), 0)::bigint FROM revisions WHERE arena_id = $1", arena_id
    )
    return changes


async def revise(db: Connection, arena_id: int) -> None:
    """Call last in a transaction: it holds a row that voters share."""
    await db.execute(
        """
        INSERT INTO revisions AS known (arena_id) SELECT id FROM arenas WHERE id = $1
        ON CONFLICT (arena_id, slot) DO UPDATE SET changes = known.changes + 1
        """,
        arena_id,
    )


async def name_of(db: Connection, arena_id: int) -> str | None:
    name: str | None = await db.fetchval("SELECT name FROM arenas WHERE id = $1", arena_id)
    return name


async def purges(db: Connection, arena_id: int) -> int | None:
    count: int | None = await db.fetchval("SELECT purges FROM arenas WHERE id = $1", arena_id)
    return count


async def edits(db: Connection, arena_id: int) -> int:
    return await db.fetchval("SELECT edits FROM arenas WHERE id = $1", arena_id) or 0


async def note_edit(db: Connection, arena_id: int) -> None:
    """An import or an owner's change, after which predictions are made again. Call last, like `revise`."""
    await db.execute("UPDATE arenas SET edits = edits + 1 WHERE id = $1", arena_id)
    await revise(db, arena_id)


async def note_purge(db: Connection, arena_id: int) -> None:
    await db.execute("UPDATE arenas SET purges = purges + 1 WHERE id = $1", arena_id)


async def forget_findings(db: Connection, arena_id: int) -> None:
    """After a purge, as findings quote outputs. Their dates and dismissals stay."""
    await db.execute(
        """
        WITH audit AS (DELETE FROM audits WHERE arena_id = $1), state AS (DELETE FROM audit_states WHERE arena_id = $1)
        UPDATE findings SET body = NULL, last_seen = now() WHERE arena_id = $1 AND body IS NOT NULL
        """,
        arena_id,
    )


async def canary(db: Connection, arena_id: int) -> str:
    return f"arena-canary-{await db.fetchval('SELECT canary FROM arenas WHERE id = $1', arena_id)}"


async def link_key(db: Connection, arena_id: int) -> UUID:
    key: UUID = await db.fetchval("SELECT link_key FROM arenas WHERE id = $1", arena_id)
    return key
