"""Model servers that an admin has registered."""

from msgspec.structs import astuple

from arena.db.connection import Connection
from arena.endpoints.structs import Endpoint, NewEndpoint


async def every(db: Connection) -> list[Endpoint]:
    return [Endpoint(*row) for row in await db.fetch("SELECT id, name, url, key_variable FROM endpoints ORDER BY name")]


async def find(db: Connection, endpoint_id: int) -> NewEndpoint | None:
    row = await db.fetchrow("SELECT name, url, key_variable FROM endpoints WHERE id = $1", endpoint_id)
    return NewEndpoint(*row) if row else None


async def named(db: Connection, name: str | None) -> NewEndpoint | None:
    row = await db.fetchrow("SELECT name, url, key_variable FROM endpoints WHERE name = $1", name)
    return NewEndpoint(*row) if row else None


async def of_run(db: Connection, run_id: int) -> NewEndpoint | None:
    row = await db.fetchrow(
        """
        SELECT endpoints.name, url, key_variable FROM runs
        LEFT JOIN recipes USING (variant_id) LEFT JOIN judges ON judges.id = judge_id
        JOIN endpoints ON endpoints.id IN (recipes.endpoint_id, judges.endpoint_id) WHERE runs.id = $1
        """,
        run_id,
    )
    return NewEndpoint(*row) if row else None


async def add(db: Connection, endpoint: NewEndpoint) -> int:
    endpoint_id: int = await db.fetchval(
        "INSERT INTO endpoints (name, url, key_variable) VALUES ($1, $2, $3) RETURNING id", *astuple(endpoint)
    )
    return endpoint_id


async def save(db: Connection, endpoint_id: int, endpoint: NewEndpoint) -> None:
    await db.execute(
        "UPDATE endpoints SET name = $2, url = $3, key_variable = $4 WHERE id = $1", endpoint_id, *astuple(endpoint)
    )


async def remove(db: Connection, endpoint_id: int) -> bool:
    """Its runs stop."""
    await db.execute(
        """
        UPDATE runs SET state = 'failed', error = 'Its endpoint has been removed.', finished_at = now()
        WHERE state = 'running' AND (
            variant_id IN (SELECT variant_id FROM recipes WHERE endpoint_id = $1)
            OR judge_id IN (SELECT id FROM judges WHERE endpoint_id = $1)
        )
        """,
        endpoint_id,
    )
    return bool(await db.fetchval("DELETE FROM endpoints WHERE id = $1 RETURNING true", endpoint_id))
