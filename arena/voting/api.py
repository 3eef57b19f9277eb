"""Pairs, votes and live battles."""

from uuid import UUID

from litestar import Response, delete, get, post
from litestar.params import FromPath, FromQuery, JSONBody

from arena.base.paging import Page
from arena.voting.ops import battles, rounds, voting
from arena.voting.structs import Answers, Battle, Pair, Receipt, Round, Utterance, VoidBattle
from arena.web.openapi import answer
from arena.web.requests import Calling, Cursor, file_response

_DEALT = {200: answer(Pair, "A pair."), 204: answer(None, "No pair is left for the caller.")}


@post("/arenas/{arena:str}/pairs", status_code=200, summary="Deal a pair", responses=_DEALT)
async def deal_pair(caller: Calling, arena: FromPath[str], only: FromQuery[str | None] = None) -> Response[Pair | None]:
    """A pair that the caller has never had, or 204 if none is left. `only` is as in a verdict's `vote_link`."""
    pair = await voting.deal(caller, arena, only)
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


@get("/arenas/{arena:str}/round", summary="Get your round of votes")
async def get_round(caller: Calling, arena: FromPath[str]) -> Round:
    """How far along it is, and how sure the leaderboard is with and without the last complete one."""
    return await rounds.current(caller, arena)


@get("/pairs/{id:uuid}/images/{part:str}", media_type="image/png", summary="Get an image of a pair")
async def pair_image(caller: Calling, id: FromPath[UUID], part: FromPath[voting.Part]) -> Response[bytes]:
    """Always an upright PNG in sRGB, with no metadata."""
    return file_response(await voting.file_of_pair(caller, id, "images", part))


@post("/arenas/{arena:str}/battles", status_code=202)
async def start_battle(caller: Calling, arena: FromPath[str], data: JSONBody[Utterance]) -> Battle:
    """Get the battle until its state is no longer `answering`. A voter has one at a time."""
    return await battles.start(caller, arena, data.prompt)


@get("/arenas/{arena:str}/void-battles", summary="List why battles were void")
async def list_void_battles(caller: Calling, arena: FromPath[str], cursor: Cursor = 0) -> Page[VoidBattle]:
    return await battles.void_page(caller, arena, cursor)


@get("/battles/{id:uuid}")
async def get_battle(caller: Calling, id: FromPath[UUID]) -> Battle:
    return await battles.get(caller, id)


@post("/battles/{id:uuid}/turns", status_code=202, summary="Go on for another turn")
async def go_on(caller: Calling, id: FromPath[UUID], data: JSONBody[Utterance]) -> Battle:
    return await battles.go_on(caller, id, data.prompt)


@post("/battles/{id:uuid}/vote", status_code=200, summary="Vote in a battle")
async def vote_in_battle(caller: Calling, id: FromPath[UUID], data: JSONBody[Answers]) -> Battle:
    """The answer has the names, so there is no undo."""
    return await battles.vote(caller, id, data)


@post("/battles/{id:uuid}/skip", status_code=204)
async def skip_battle(caller: Calling, id: FromPath[UUID]) -> None:
    await battles.skip(caller, id)


@get("/pairs/{id:uuid}/audio/{part:str}", media_type="audio/flac", summary="Get a recording of a pair")
async def pair_audio(caller: Calling, id: FromPath[UUID], part: FromPath[voting.Part]) -> Response[bytes]:
    """Always stereo FLAC at 48 kHz, with no tags."""
    return file_response(await voting.file_of_pair(caller, id, "audio", part))
