"""The page of live battles. It is drawn from what is stored, so a reload loses nothing."""

from uuid import UUID

from litestar import Response, get, post
from litestar.params import FromPath, FromQuery

from arena.arenas.ops.access import arena_for
from arena.runtime import Caller
from arena.voting.ops import battles
from arena.web.forms import Form, answers_in
from arena.web.rendering import Html, from_htmx, page
from arena.web.requests import Calling, Request

_BATTLE = "/arenas/{name:str}/battles/{id:uuid}"


@get("/arenas/{name:str}/battle")
async def show_battle(caller: Calling, request: Request, name: FromPath[str], waiting: FromQuery[bool] = False) -> Html:
    if waiting and (battle := await battles.current(caller, name)) and battle.state == "answering":
        return Response(b"", status_code=204)
    return await _battle_page(caller, request, name)


@post("/arenas/{name:str}/battles")
async def start(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    await battles.start(caller, name, (await Form.of(request))["prompt"])
    return await _battle_page(caller, request, name)


@post(f"{_BATTLE}/turns")
async def go_on(caller: Calling, request: Request, name: FromPath[str], id: FromPath[UUID]) -> Html:
    await battles.go_on(caller, id, (await Form.of(request))["prompt"])
    return await _battle_page(caller, request, name)


@post(f"{_BATTLE}/vote")
async def vote(caller: Calling, request: Request, name: FromPath[str], id: FromPath[UUID]) -> Html:
    await battles.vote(caller, id, answers_in(await Form.of(request)))
    return await _battle_page(caller, request, name)


@post(f"{_BATTLE}/skip")
async def skip(caller: Calling, request: Request, name: FromPath[str], id: FromPath[UUID]) -> Html:
    await battles.skip(caller, id)
    return await _battle_page(caller, request, name)


async def _battle_page(caller: Caller, request: Request, name: str) -> Html:
    return page(
        request,
        "voting/battle_turns.html" if from_htmx(request) else "voting/battle.html",
        arena=await arena_for(caller, name, "voter"),
        battle=await battles.current(caller, name),
        is_possible=await battles.is_possible(caller, name),
    )


ROUTES = [show_battle, start, go_on, vote, skip]
