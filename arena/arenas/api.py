"""Arenas and their settings, and for owners their variants, prompts and outputs."""

import msgspec
from litestar import Response, delete, get, patch, post, put
from litestar.params import FromPath, FromQuery, JSONBody

from arena.arenas.ops import access, arenas, outputs, prompts, snapshots, variants
from arena.arenas.structs import (
    Arena,
    ArenaChanges,
    Criterion,
    LogEntry,
    NamedOutput,
    NewText,
    Prompt,
    PromptChanges,
    Purge,
    ShownOutput,
    Snapshot,
    Variant,
    VariantChanges,
)
from arena.base.paging import Page
from arena.web.requests import Calling, Cursor, Purging, file_response

_VARIANT = "/arenas/{arena:str}/variants/{id:int}"
_PROMPT = "/arenas/{arena:str}/prompts/{id:int}"


class NewSnapshot(msgspec.Struct, forbid_unknown_fields=True):
    name: str


class NewArena(msgspec.Struct, forbid_unknown_fields=True):
    name: str


@get("/arenas")
async def list_arenas(caller: Calling, cursor: Cursor = 0) -> Page[Arena]:
    return await arenas.page(caller, cursor)


@post("/arenas")
async def create_arena(caller: Calling, data: JSONBody[NewArena]) -> Arena:
    return await arenas.create(caller, data.name)


@get("/arenas/{arena:str}")
async def get_arena(caller: Calling, arena: FromPath[str]) -> Arena:
    return await access.arena_for(caller, arena, "viewer")


@patch("/arenas/{arena:str}")
async def change_arena(caller: Calling, arena: FromPath[str], data: JSONBody[ArenaChanges]) -> Arena:
    return await arenas.change(caller, arena, data)


@delete("/arenas/{arena:str}", status_code=200)
async def purge_arena(caller: Calling, arena: FromPath[str], purge: Purging) -> Purge:
    """Deletes the arena and all that it holds. `confirm` repeats its name."""
    return await purge(caller, arena, "arena", 0)


@get("/arenas/{arena:str}/criteria")
async def get_criteria(caller: Calling, arena: FromPath[str]) -> list[Criterion]:
    return await arenas.criteria_of(caller, arena)


@put("/arenas/{arena:str}/criteria")
async def set_criteria(caller: Calling, arena: FromPath[str], data: JSONBody[list[Criterion]]) -> list[Criterion]:
    """A criterion that is left out is deleted. If it has votes, it is kept and no longer asked."""
    return await arenas.set_criteria(caller, arena, data)


@get("/arenas/{arena:str}/log")
async def list_log(caller: Calling, arena: FromPath[str], cursor: Cursor = 0) -> Page[LogEntry]:
    return await arenas.log_page(caller, arena, cursor)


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


@post(f"{_PROMPT}/revisions", summary="Revise a prompt")
async def revise_prompt(caller: Calling, arena: FromPath[str], id: FromPath[int], data: JSONBody[NewText]) -> Prompt:
    """The answer has a new `id` and the same `prompt_id`. Outputs and votes stay with the old text."""
    return await prompts.revise(caller, arena, id, data)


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
    return file_response(await outputs.of_prompt(caller, arena, id, "images", key))


@get(f"{_PROMPT}/audio/{{key:str}}", media_type="audio/flac", summary="Get a recording of a prompt or its outputs")
async def prompt_audio(caller: Calling, arena: FromPath[str], id: FromPath[int], key: FromPath[str]) -> Response[bytes]:
    return file_response(await outputs.of_prompt(caller, arena, id, "audio", key))


@get("/arenas/{arena:str}/snapshots")
async def list_snapshots(caller: Calling, arena: FromPath[str], cursor: Cursor = 0) -> Page[Snapshot]:
    """Newest first. Standings, views, verdicts and exports take a name as `snapshot`."""
    return await snapshots.page(caller, arena, cursor)


@post("/arenas/{arena:str}/snapshots")
async def take_snapshot(caller: Calling, arena: FromPath[str], data: JSONBody[NewSnapshot]) -> Snapshot:
    return await snapshots.take(caller, arena, data.name)


@delete("/arenas/{arena:str}/snapshots/{id:int}", status_code=200)
async def purge_snapshot(caller: Calling, arena: FromPath[str], id: FromPath[int], purge: Purging) -> Purge:
    """`confirm` repeats its name. What only this snapshot kept of rolled-back imports goes with it."""
    return await purge(caller, arena, "snapshot", id)
