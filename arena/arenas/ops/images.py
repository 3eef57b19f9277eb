"""Hand out images: as pixels alone, since generators write their names into their files."""

import asyncio

from arena.arenas.ops.access import found, reading
from arena.arenas.queries import images, prompts
from arena.db.connection import Connection
from arena.errors import NotFound
from arena.media.image import pixels as pictures
from arena.media.image.pixels import data_url
from arena.runtime import Caller

_LARGEST_SIDE_FOR_A_MODEL = 1024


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
