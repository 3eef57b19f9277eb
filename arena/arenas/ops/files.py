"""Hand out files, each in the form that its medium deems anonymous."""

import asyncio
from typing import NamedTuple

from arena.arenas.ops.access import found, reading
from arena.arenas.queries import files, prompts
from arena.db.connection import Connection
from arena.errors import NotFound
from arena.runtime import Caller


class Served(NamedTuple):
    content: bytes
    media_type: str


async def served(file: files.File) -> Served:
    return Served(await asyncio.to_thread(file.medium.served, file.content), file.medium.served_type)


async def of_prompt(caller: Caller, name: str, prompt_id: int, key: str) -> Served:
    """`key` is `prompt` for its own image, or as in the address of one of its outputs."""
    async with reading(caller, name, "owner") as (db, arena):
        prompt = found(await prompts.find(db, arena.id, prompt_id), "such prompt")
        try:
            fingerprint = None if key == "prompt" else bytes.fromhex(key)
        except ValueError:
            raise NotFound("There is no such file.") from None
        file = found(await files.find(db, await files.on_prompt(db, prompt.id, fingerprint)), "such file")
    return await served(file)


async def part_for_a_model(db: Connection, file_id: int | None) -> dict[str, object] | None:
    """As a part of a chat message."""
    file = await files.find(db, file_id)
    return await asyncio.to_thread(file.medium.chat_part, file.content) if file else None
