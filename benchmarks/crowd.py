"""Many HTTP clients that cost little, since they share the machine with the server that they measure."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import numpy as np
import uvloop

from arena.base.arrays import Floats

_SECONDS_BETWEEN_ARRIVALS = 0.005  # Of clients that connect in one instant, one process of a server may take them all.


class Client:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, token: str) -> None:
        self._reader, self._writer, self._token = reader, writer, token

    async def ask(self, method: str, path: str, body: str = "") -> bytes:
        """Any status but 200 ends the trial."""
        headers = f"Host: arena\r\nAuthorization: Bearer {self._token}\r\nContent-Length: {len(body)}"
        self._writer.write(f"{method} {path} HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode())
        head = await self._reader.readuntil(b"\r\n\r\n")
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"{method} {path} got {head.decode()}")
        return await self._reader.readexactly(int(head.partition(b"content-length: ")[2].partition(b"\r")[0]))


class Load(NamedTuple):
    rate: float  # Turns a second.
    milliseconds: Floats  # Of each turn.


def crowd(port: int, tokens: list[str], turn: Callable[[Client], Awaitable[object]], seconds: float) -> Load:
    """A client for each token takes one turn after another, with no pause."""
    durations: list[float] = []

    async def keep_on(place: int, token: str, deadline: float) -> None:
        await asyncio.sleep(place * _SECONDS_BETWEEN_ARRIVALS)
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        client = Client(reader, writer, token)
        while (began := time.perf_counter()) < deadline:
            await turn(client)
            durations.append(time.perf_counter() - began)
        writer.close()

    async def together() -> float:
        began = time.perf_counter()
        await asyncio.gather(*(keep_on(place, token, began + seconds) for place, token in enumerate(tokens)))
        return time.perf_counter() - began

    elapsed = uvloop.run(together())
    return Load(len(durations) / elapsed, 1000 * np.array(durations))
