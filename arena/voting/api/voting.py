"""Pairs and votes."""

from uuid import UUID

from litestar import Response, delete, get, post
from litestar.params import FromPath, JSONBody

from arena.voting.ops import voting
from arena.voting.structs import Answers, Pair, Receipt
from arena.web.openapi import answer
from arena.web.requests import Calling, file_response

_DEALT = {200: answer(Pair, "A pair."), 204: answer(None, "No pair is left for the caller.")}


@post("/arenas/{arena:str}/pairs", status_code=200, summary="Deal a pair", responses=_DEALT)
async def deal_pair(caller: Calling, arena: FromPath[str]) -> Response[Pair | None]:
    """A pair that the caller has never had, or 204 if none is left."""
    pair = await voting.deal(caller, arena)
    return Response(pair, status_code=200 if pair else 204)


@post("/pairs/{id:uuid}/vote", status_code=200, summary="Vote on a pair")
async def vote(caller: Calling, id: FromPath[UUID], data: JSONBody[Answers]) -> Receipt:
    """Repeating a vote changes nothing. A different answer gets 409 until the vote is undone."""
    return await voting.vote(caller, id, data)


@delete("/pairs/{id:uuid}/vote", summary="Undo a vote")
async def undo(caller: Calling, id: FromPath[UUID]) -> None:
    await voting.undo(caller, id)


@post("/pairs/{id:uuid}/skip", status_code=204, summary="Skip a pair")
async def skip(caller: Calling, id: FromPath[UUID]) -> None:
    await voting.skip(caller, id)


@get("/pairs/{id:uuid}/images/{part:str}", media_type="image/png", summary="Get an image of a pair")
async def pair_image(caller: Calling, id: FromPath[UUID], part: FromPath[voting.Part]) -> Response[bytes]:
    """Always an upright PNG in sRGB, with no metadata."""
    return file_response(await voting.file_of_pair(caller, id, part))


ROUTES = [deal_pair, pair_image, vote, undo, skip]
