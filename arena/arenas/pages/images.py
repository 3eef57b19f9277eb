"""Images for the pages, at the API's addresses without their prefix."""

from uuid import UUID

from litestar import get
from litestar.params import FromPath

from arena.arenas.ops import images
from arena.voting.ops import voting
from arena.web.requests import Calling


@get("/pairs/{id:uuid}/images/{part:str}", media_type="image/png")
async def of_pair(caller: Calling, id: FromPath[UUID], part: FromPath[voting.Part]) -> bytes:
    return await voting.image_of_pair(caller, id, part)


@get("/arenas/{name:str}/prompts/{id:int}/images/{key:str}", media_type="image/png")
async def of_prompt(caller: Calling, name: FromPath[str], id: FromPath[int], key: FromPath[str]) -> bytes:
    return await images.of_prompt(caller, name, id, key)


ROUTES = [of_pair, of_prompt]
