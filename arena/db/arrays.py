"""Arrays in and out of queries: rows straight into numpy by binary COPY, and lists of numbers as text."""

import asyncio
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from arena.db.connection import Connection

_HEADER_BYTES, _TRAILER_BYTES = 19, 2
_WIRE_TYPES = {"int": ">i4", "bigint": ">i8", "bool": "?", "float8": ">f8", "real": ">f4"}
_WIDEST = {"i": np.int64, "f": np.float64, "b": np.bool_}


def literal(numbers: Sequence[int | None]) -> str:
    """An array as text, which is many times quicker to send."""
    return f"{{{msgspec.json.encode(numbers)[1:-1].decode()}}}"


async def columns(db: Connection, expressions: dict[str, str], source: str, *arguments: Any) -> dict[str, Any]:
    """An array for each expression, which ends in a cast and is never null. `source` is the rest of the query."""
    layout: list[tuple[str, str]] = [("field count", ">i2")]
    for name, expression in expressions.items():
        layout += [(f"size of {name}", ">i4"), (name, _WIRE_TYPES[expression.rpartition("::")[2]])]
    received = bytearray()

    async def receive(chunk: bytes) -> None:
        received.extend(chunk)

    query = f"SELECT {', '.join(expressions.values())} {source}"
    await db.copy_from_query(query, *arguments, output=receive, format="binary")
    rows = np.frombuffer(memoryview(received)[_HEADER_BYTES:-_TRAILER_BYTES], layout)
    return await asyncio.to_thread(
        lambda: {name: rows[name].astype(_WIDEST[rows[name].dtype.kind]) for name in expressions}
    )
