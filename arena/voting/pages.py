"""The pages for voting and for live battles. Each is drawn from what is stored, so a reload loses nothing."""

from contextlib import suppress
from datetime import UTC, datetime, time, tzinfo
from urllib.parse import unquote
from uuid import UUID
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from litestar import Response, get, post
from litestar.params import FromPath, FromQuery

from arena.arenas.ops.access import arena_for
from arena.errors import Conflict, NotFound
from arena.runtime import Caller
from arena.verdicts.ops import questions
from arena.voting import plain_words
from arena.voting.ops import battles, rounds, voting
from arena.voting.structs import Receipt
from arena.web.forms import Form, answers_in
from arena.web.rendering import Html, from_htmx, page
from arena.web.requests import Calling, Request

_OUT_OF_DATE = "That pair had been answered in another tab, or withdrawn."
_BATTLE = "/arenas/{name:str}/battles/{id:uuid}"


@get("/arenas/{name:str}/vote")
async def show_pair(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    return await _voting_page(caller, request, name)


@post("/arenas/{name:str}/pairs/{id:uuid}/vote")
async def vote(caller: Calling, request: Request, name: FromPath[str], id: FromPath[UUID]) -> Html:
    answers = answers_in(await Form.of(request))
    try:
        receipt = await voting.vote(caller, id, answers)
    except (Conflict, NotFound):
        return await _voting_page(caller, request, name, f"Not counted. {_OUT_OF_DATE}")
    return await _voting_page(caller, request, name, "Vote counted.", receipt)


@post("/arenas/{name:str}/pairs/{id:uuid}/skip")
async def skip(caller: Calling, request: Request, name: FromPath[str], id: FromPath[UUID]) -> Html:
    try:
        await voting.skip(caller, id)
    except (Conflict, NotFound):
        return await _voting_page(caller, request, name, _OUT_OF_DATE)
    return await _voting_page(caller, request, name, "Skipped.")


@post("/arenas/{name:str}/pairs/{id:uuid}/undo")
async def undo(caller: Calling, request: Request, name: FromPath[str], id: FromPath[UUID]) -> Html:
    await voting.undo(caller, id)
    return await _voting_page(caller, request, name, "Vote undone. Here is that pair again.")


@get("/arenas/{name:str}/round")
async def round_summary(caller: Calling, request: Request, name: FromPath[str]) -> Html:
    """Asked for apart from the vote that ends a round, because it needs a fit."""
    ended = await rounds.current(caller, name)
    return page(
        request,
        "voting/round_summary.html",
        arena=await arena_for(caller, name, "voter"),
        sentences=plain_words.settled_by(ended) if ended.rounds else [],
        question=await questions.progress(caller, name),
    )


async def _voting_page(
    caller: Caller, request: Request, name: str, said: str = "", receipt: Receipt | None = None
) -> Html:
    only = request.query_params.get("only")
    return page(
        request,
        "voting/pair.html" if from_htmx(request) else "voting/vote.html",
        arena=await arena_for(caller, name, "voter"),
        view=await voting.voting_page(caller, name, _start_of_today(request), only, receipt.id if receipt else None),
        only=only,
        has_battles=not from_htmx(request) and await battles.is_possible(caller, name),
        said=said,
        revealed=receipt and receipt.revealed,
    )


def _start_of_today(request: Request) -> datetime:
    zone: tzinfo = UTC
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        zone = ZoneInfo(unquote(request.cookies.get("arena_zone", "UTC")))
    return datetime.combine(datetime.now(zone).date(), time(), zone)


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
async def vote_in_battle(caller: Calling, request: Request, name: FromPath[str], id: FromPath[UUID]) -> Html:
    await battles.vote(caller, id, answers_in(await Form.of(request)))
    return await _battle_page(caller, request, name)


@post(f"{_BATTLE}/skip")
async def skip_battle(caller: Calling, request: Request, name: FromPath[str], id: FromPath[UUID]) -> Html:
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
