"""The voting page. Each answer comes back with the next pair, so there is no wait between them."""

from contextlib import suppress
from datetime import UTC, datetime, time, tzinfo
from urllib.parse import unquote
from uuid import UUID
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from litestar import get, post
from litestar.params import FromPath

from arena.arenas.ops.access import arena_for
from arena.errors import Conflict, NotFound
from arena.runtime import Caller
from arena.voting.ops import voting
from arena.voting.structs import Names
from arena.web.forms import Form, answers_in
from arena.web.rendering import Html, from_htmx, page
from arena.web.requests import Calling, Request

_OUT_OF_DATE = "That pair had been answered in another tab, or withdrawn."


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
    return await _voting_page(caller, request, name, "Vote counted.", receipt.revealed)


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


async def _voting_page(
    caller: Caller, request: Request, name: str, said: str = "", revealed: Names | None = None
) -> Html:
    return page(
        request,
        "voting/pair.html" if from_htmx(request) else "voting/vote.html",
        arena=await arena_for(caller, name, "voter"),
        view=await voting.voting_page(caller, name, _start_of_today(request)),
        said=said,
        revealed=revealed,
    )


def _start_of_today(request: Request) -> datetime:
    zone: tzinfo = UTC
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        zone = ZoneInfo(unquote(request.cookies.get("arena_zone", "UTC")))
    return datetime.combine(datetime.now(zone).date(), time(), zone)


ROUTES = [show_pair, vote, skip, undo]
