"""Variants, prompts and outputs, for owners."""

from litestar import Response, delete, get, patch, post
from litestar.params import FromPath, FromQuery, JSONBody

from arena.arenas.ops import files, prompts, variants
from arena.arenas.structs import NamedOutput, Prompt, PromptChanges, Purge, ShownOutput, Variant, VariantChanges
from arena.base.paging import Page
from arena.web.purging import Purging
from arena.web.requests import Calling, Cursor, file_response

_VARIANT = "/arenas/{arena:str}/variants/{id:int}"
_PROMPT = "/arenas/{arena:str}/prompts/{id:int}"


@get("/arenas/{arena:str}/variants")
async def list_variants(
    caller: Calling, arena: FromPath[str], cursor: Cursor = 0, name: FromQuery[str | None] = None
) -> Page[Variant]:
    return await variants.page(caller, arena, cursor, name)


@get(_VARIANT)
async def get_variant(caller: Calling, arena: FromPath[str], id: FromPath[int]) -> Variant:
    return await variants.get(caller, arena, id)


@patch(_VARIANT)
async def change_variant(
    caller: Calling, arena: FromPath[str], id: FromPath[int], data: JSONBody[VariantChanges]
) -> Variant:
    return await variants.change(caller, arena, id, data)


@delete(_VARIANT, status_code=200)
async def purge_variant(caller: Calling, arena: FromPath[str], id: FromPath[int], purge: Purging) -> Purge:
    """Deletes the variant with its outputs and votes. `confirm` repeats its name."""
    return await purge(caller, arena, "variant", id)


@get("/arenas/{arena:str}/prompts")
async def list_prompts(
    caller: Calling,
    arena: FromPath[str],
    cursor: Cursor = 0,
    category: FromQuery[str | None] = None,
    search: FromQuery[str] = "",
    live: FromQuery[bool] = False,
) -> Page[Prompt]:
    return await prompts.page(caller, arena, cursor, category, search, live)


@get(_PROMPT)
async def get_prompt(caller: Calling, arena: FromPath[str], id: FromPath[int]) -> Prompt:
    return await prompts.get(caller, arena, id)


@patch(_PROMPT)
async def change_prompt(
    caller: Calling, arena: FromPath[str], id: FromPath[int], data: JSONBody[PromptChanges]
) -> Prompt:
    """Giving `sealed` promotes a live prompt."""
    [changed] = await prompts.change(caller, arena, [id], data)
    return changed


@delete(_PROMPT, status_code=200)
async def purge_prompt(caller: Calling, arena: FromPath[str], id: FromPath[int], purge: Purging) -> Purge:
    """Deletes the prompt with its outputs and votes. `confirm` repeats its `prompt_id`."""
    return await purge(caller, arena, "prompt", id)


@get(f"{_PROMPT}/outputs", summary="List a prompt's outputs, without names")
async def anonymous_outputs(caller: Calling, arena: FromPath[str], id: FromPath[int]) -> list[ShownOutput]:
    return await prompts.anonymous_outputs(caller, arena, id)


@post(f"{_PROMPT}/names", summary="List a prompt's outputs, with names", status_code=200)
async def named_outputs(caller: Calling, arena: FromPath[str], id: FromPath[int]) -> list[NamedOutput]:
    """The prompt's outputs with their variants. The caller is never dealt them again."""
    return await prompts.named_outputs(caller, arena, id)


@get(f"{_PROMPT}/images/{{key:str}}", media_type="image/png", summary="Get an image of a prompt or its outputs")
async def prompt_image(caller: Calling, arena: FromPath[str], id: FromPath[int], key: FromPath[str]) -> Response[bytes]:
    return file_response(await files.of_prompt(caller, arena, id, key))


ROUTES = [
    *(list_variants, get_variant, change_variant, purge_variant),
    *(list_prompts, get_prompt, change_prompt, purge_prompt, anonymous_outputs, named_outputs, prompt_image),
]
