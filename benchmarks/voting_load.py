"""50 simulated voters deal and vote at once, on `arena serve` with its default settings and background jobs."""

import asyncio
import math
import os
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np

from benchmarks.figures import Figure, Options, figure
from testbed.rig import ARENA, Rig, free_port, is_healthy, until

_VOTERS = 50
_WARMING_SECONDS, _SECONDS = 5, 20
_STEADY_RATE = 20
MIN_RATE, MAX_MILLISECONDS = 100, 300


def measure(options: Options) -> Iterator[Figure]:
    yield figure("the machine's load average before", os.getloadavg()[0], "{:.1f}")
    yield from _trial(options.seed, 12, 500, 20_000, MIN_RATE, MAX_MILLISECONDS)
    yield from _trial(options.seed, 100, 1000, 1_000_000)


def _trial(
    seed: int, variants: int, prompts: int, votes: int, min_rate: float = -math.inf, max_wait: float = math.inf
) -> Iterator[Figure]:
    def waits(case: str, milliseconds: list[float]) -> Iterator[Figure]:
        median, slow = np.percentile(milliseconds, [50, 95])
        yield figure(f"  {case}, median", median, "{:.0f} ms")
        yield figure("    95th percentile", slow, "{:.0f} ms", most=max_wait)

    with Rig.with_postgres() as rig, ThreadPoolExecutor(1) as thread:
        rig.load(*rig.files(votes, seed, variants, prompts))
        port, voters = free_port(), rig.tokens(_VOTERS, "voter")
        owner = rig.api(port, *rig.tokens(1, "owner"))
        rig.arena("serve", "--port", port)
        until(lambda: is_healthy(port))
        asyncio.run(_without_pauses(port, voters, _WARMING_SECONDS))

        rate = asyncio.run(_without_pauses(port, voters, _SECONDS))
        size = f"{variants} variants, {prompts:,} prompts, {votes:,} votes"
        yield figure(f"{size}: votes a second", rate, "{:,.0f}", least=min_rate)
        yield from waits(f"a deal and its vote at {_STEADY_RATE} a second", asyncio.run(_steadily(port, voters)))

        voting = thread.submit(asyncio.run, _steadily(port, voters))
        while not voting.done():
            owner.get(f"/arenas/{ARENA}/standings?fresh=true").raise_for_status()
        yield from waits("the same during one fit after another", voting.result())

        rig.sql("UPDATE prompts SET visibility = 'open' WHERE id % 5 = 0")
        rate = asyncio.run(_without_pauses(port, voters[:10], _SECONDS))
        yield figure("  votes a second by 10 voters, a fifth of the prompts open", rate, "{:,.0f}")


async def _without_pauses(port: int, tokens: list[str], seconds: float) -> float:
    """Votes a second."""

    async def keep_voting(token: str) -> int:
        count = 0
        while time.perf_counter() < began + seconds:
            await _deal_and_vote(port, token)
            count += 1
        return count

    began = time.perf_counter()
    return sum(await asyncio.gather(*map(keep_voting, tokens))) / (time.perf_counter() - began)


async def _steadily(port: int, tokens: list[str]) -> list[float]:
    """The milliseconds of each vote. They arrive at random moments, whether or not the earlier ones are done."""

    async def vote_at(moment: float, token: str) -> float:
        await asyncio.sleep(moment - time.perf_counter())
        await _deal_and_vote(port, token)
        return 1000 * (time.perf_counter() - moment)

    began = time.perf_counter()
    moments = sorted(began + random.uniform(0, _SECONDS) for _ in range(_STEADY_RATE * _SECONDS))
    return await asyncio.gather(*(vote_at(moment, tokens[n % len(tokens)]) for n, moment in enumerate(moments)))


async def _deal_and_vote(port: int, token: str) -> None:
    """On a bare socket, since an HTTP library would take much of the machine from the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)

    async def post(path: str, body: str = "") -> bytes:
        headers = f"Host: arena\r\nAuthorization: Bearer {token}\r\nContent-Length: {len(body)}"
        writer.write(f"POST /api/v1{path} HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"{path} got {head.decode()}")
        return await reader.readexactly(int(head.partition(b"content-length: ")[2].partition(b"\r")[0]))

    pair = msgspec.json.decode(await post(f"/arenas/{ARENA}/pairs"))
    winner = "a" if len(pair["a"]["output"]) > len(pair["b"]["output"]) else "b"
    await post(f"/pairs/{pair['id']}/vote", f'{{"winner": "{winner}"}}')
    writer.close()
