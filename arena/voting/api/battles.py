"""Live battles."""

from uuid import UUID

from litestar import get, post
from litestar.params import FromPath, JSONBody

from arena.base.paging import Page
from arena.voting.ops import battles
from arena.voting.structs import Answers, Battle, Utterance, VoidBattle
from arena.web.requests import Calling, Cursor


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


ROUTES = [start_battle, list_void_battles, get_battle, go_on, vote_in_battle, skip_battle]
