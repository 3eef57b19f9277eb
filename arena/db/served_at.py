"""The server's public URL, for commands and workers that make links and were not told it."""

from arena.db.connection import Connection


async def save(db: Connection, public_url: str) -> None:
    await db.execute(
        "INSERT INTO served_at (public_url) VALUES ($1) ON CONFLICT (only_row) DO UPDATE SET public_url = $1",
        public_url,
    )


async def find(db: Connection) -> str | None:
    public_url: str | None = await db.fetchval("SELECT public_url FROM served_at")
    return public_url
