"""Arrays in and out of queries: rows straight into numpy by binary COPY, and lists of keys as rows."""

import asyncio
import time
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from arena.db.pool import Connection

_HEADER_BYTES, _TRAILER_BYTES = 19, 2
_BUSY_SECONDS, _RESTS, _LONGEST_REST_SECONDS = 0.0005, 3, 0.02
_WIRE_TYPES = {"int": ">i4", "bigint": ">i8", "bool": "?", "float8": ">f8", "real": ">f4"}
_WIDEST = {"i": np.int64, "f": np.float64, "b": np.bool_}


def each(**types: str) -> str:
    """The first arguments, which are arrays of these types, as the rows of `wanted`, numbered by `place`.

    The subqueries hide the arrays' lengths from the planner. It would otherwise plan each call anew, which takes
    longer than the call.
    """
    arrays = ", ".join(f"(SELECT ${number}::{kind}[])" for number, kind in enumerate(types.values(), start=1))
    return f"unnest({arrays}) WITH ORDINALITY AS wanted ({', '.join(types)}, place)"


def literal(numbers: Sequence[int | None]) -> str:
    """An array as text. That is many times quicker to send, and can be an item of another array whatever its length."""
    return f"{{{msgspec.json.encode(numbers)[1:-1].decode()}}}"


async def columns(db: Connection, expressions: dict[str, str], source: str, *arguments: Any) -> dict[str, Any]:
    """An array for each expression, which ends in a cast and is never null. `source` is the rest of the query."""
    layout: list[tuple[str, str]] = [("field count", ">i2")]
    for name, expression in expressions.items():
        layout += [(f"size of {name}", ">i4"), (name, _WIRE_TYPES[expression.rpartition("::")[2]])]
    received = bytearray()

    async def receive(chunk: bytes) -> None:
        received.extend(chunk)
        await _give_way()

    query = f"SELECT {', '.join(expressions.values())} {source}"
    await db.copy_from_query(query, *arguments, output=receive, format="binary")
    rows = np.frombuffer(memoryview(received)[_HEADER_BYTES:-_TRAILER_BYTES], layout)
    return await asyncio.to_thread(
        lambda: {name: rows[name].astype(_WIDEST[rows[name].dtype.kind]) for name in expressions}
    )


async def _give_way() -> None:
    """Rests in proportion to the other work of this process. Postgres then waits too, and leaves its core to voters."""
    began = time.perf_counter()
    await asyncio.sleep(0)
    if (others := time.perf_counter() - began) > _BUSY_SECONDS:
        await asyncio.sleep(min(_RESTS * others, _LONGEST_REST_SECONDS))
