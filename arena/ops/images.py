"""Hand out images: as pixels alone, since generators write their names into their files."""

import asyncio
from typing import Literal
from uuid import UUID

from arena.content import images as pictures
from arena.db import images, outputs, pairs, prompts
from arena.db.connection import Connection
from arena.errors import NotFound
from arena.formats.images import data_url
from arena.ops.access import admit, found, reading
from arena.ops.runtime import Caller

Part = Literal["a", "b", "prompt"]

_LARGEST_SIDE_FOR_A_MODEL = 1024


async def of_pair(caller: Caller, pair_id: UUID, part: Part) -> bytes:
    async with caller.database.connection() as db:
        await admit(db, caller, found(await pairs.arena_of(db, pair_id, caller.user.id), "such pair of yours"), "voter")
        sides = found(await pairs.sides(db, pair_id), "such pair any more")
        pair = found(await outputs.side_by_side(db, *sides), "such pair any more")
        image_id = {"a": pair.a.image_id, "b": pair.b.image_id, "prompt": pair.prompt_image_id}[part]
        image = found(await images.find(db, image_id), "such image")
    return await asyncio.to_thread(pictures.served, image.content)


async def of_prompt(caller: Caller, name: str, prompt_id: int, key: str) -> bytes:
    """`key` is `prompt` for its own image, or as in the address of one of its outputs."""
    async with reading(caller, name, "owner") as (db, arena):
        prompt = found(await prompts.find(db, arena.id, prompt_id), "such prompt")
        try:
            pixels = None if key == "prompt" else bytes.fromhex(key)
        except ValueError:
            raise NotFound("There is no such image.") from None
        image = found(await images.find(db, await images.on_prompt(db, prompt.id, pixels)), "such image")
    return await asyncio.to_thread(pictures.served, image.content)


async def part_for_a_model(db: Connection, image_id: int | None) -> dict[str, object] | None:
    """As a part of a chat message."""
    image = await images.find(db, image_id)
    return await asyncio.to_thread(_as_part, image.content) if image else None


def _as_part(content: bytes) -> dict[str, object]:
    image = pictures.decoded(content)
    if image.width * image.height > _LARGEST_SIDE_FOR_A_MODEL**2:
        image = pictures.resized(image, _LARGEST_SIDE_FOR_A_MODEL)
    return {"type": "image_url", "image_url": {"url": data_url("png", pictures.encoded(image))}}
