"""Files for the pages, at the API's addresses without their prefix."""

from uuid import UUID

from litestar import Response, get
from litestar.params import FromPath

from arena.arenas.ops import files
from arena.voting.ops import voting
from arena.web.requests import Calling, file_response


@get("/pairs/{id:uuid}/images/{part:str}", media_type="image/png")
async def of_pair(caller: Calling, id: FromPath[UUID], part: FromPath[voting.Part]) -> Response[bytes]:
    return file_response(await voting.file_of_pair(caller, id, part))


@get("/arenas/{name:str}/prompts/{id:int}/images/{key:str}", media_type="image/png")
async def of_prompt(caller: Calling, name: FromPath[str], id: FromPath[int], key: FromPath[str]) -> Response[bytes]:
    return file_response(await files.of_prompt(caller, name, id, key))


ROUTES = [of_pair, of_prompt]
