"""The yardstick for reads: one Litestar route that makes one query. Run it with a port."""

import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import asyncpg
import uvicorn
from litestar import Litestar, get
from litestar.datastructures import State


@get("/healthz")
async def one_query(state: State) -> dict[str, str]:
    return {"name": await state.pool.fetchval("SELECT name FROM arenas WHERE id = $1", 1)}


@asynccontextmanager
async def _pooled(app: Litestar) -> AsyncIterator[None]:
    async def leave_as_is(_db: object) -> None:
        """The usual reset would be a second query."""

    async with asyncpg.create_pool(os.environ["DATABASE_URL"], max_size=12, reset=leave_as_is) as app.state.pool:
        yield


if __name__ == "__main__":
    app = Litestar([one_query], lifespan=[_pooled], logging_config=None)
    uvicorn.run(app, port=int(sys.argv[1]), loop="uvloop", http="httptools", access_log=False, log_level="warning")
