"""Two variants' outputs on one prompt. The explanation itself is on the page that compares them."""

from litestar import get, post
from litestar.params import FromPath, FromQuery

from arena.arenas.ops import prompts
from arena.arenas.ops.access import arena_for
from arena.web.rendering import Html, page, redirect
from arena.web.requests import Calling, Request

_PATH = "/arenas/{name:str}/side-by-side"


@get(_PATH)
async def side_by_side(
    caller: Calling,
    request: Request,
    name: FromPath[str],
    prompt_id: FromQuery[str],
    candidate: FromQuery[str],
    baseline: FromQuery[str],
) -> Html:
    prompt, outputs = await prompts.side_by_side_if_seen(caller, name, prompt_id, (candidate, baseline))
    return page(
        request,
        "explanations/side_by_side.html",
        arena=await arena_for(caller, name, "owner"),
        prompt=prompt,
        outputs=outputs,
        candidate=candidate,
        baseline=baseline,
    )


@post(_PATH)
async def ask_for_outputs(
    caller: Calling,
    request: Request,
    name: FromPath[str],
    prompt_id: FromQuery[str],
    candidate: FromQuery[str],
    baseline: FromQuery[str],
) -> Html:
    await prompts.side_by_side(caller, name, prompt_id, (candidate, baseline))
    return redirect(request, f"/arenas/{name}/side-by-side?{request.url.query}")
