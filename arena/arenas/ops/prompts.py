"""Browsing prompts and their outputs, and sealing, opening or revising them."""

import asyncio

from msgspec.structs import asdict, replace

from arena.arenas.ops.access import found, managing, reading, writing
from arena.arenas.ops.outputs import masker_of, shown_output
from arena.arenas.queries import log, outputs, prompts, revisions, variants, voters
from arena.arenas.structs import NamedOutput, NewText, Prompt, PromptChanges, ShownOutput, SideBySide
from arena.base.names import check_known, checked_name, optional_name
from arena.base.paging import Page
from arena.db import locks
from arena.db.connection import Connection
from arena.errors import Conflict, InvalidInput
from arena.media import MEDIA
from arena.media.text.answers import conversation_fingerprint, fingerprint
from arena.media.text.masking import Masker
from arena.records import Conversation, Message
from arena.runtime import Caller


async def page(
    caller: Caller, name: str, cursor: int = 0, category: str | None = None, search: str = "", live: bool = False
) -> Page[Prompt]:
    async with reading(caller, name, "owner") as (db, arena):
        shown = await prompts.page(db, arena.id, cursor, category, search.strip(), live)
        if any(prompt.sealed for prompt in shown.items):
            await log.add_look(db, arena.id, caller.user, "browsed", "the sealed prompts")
        return shown


async def get(caller: Caller, name: str, prompt_id: int) -> Prompt:
    async with reading(caller, name, "owner") as (db, arena):
        return await _looked_at(db, caller, arena.id, prompt_id)


async def ids_of(caller: Caller, name: str, keys: list[str]) -> list[int]:
    async with reading(caller, name, "owner") as (db, arena):
        return await prompts.ids_of(db, arena.id, keys)


async def categories(caller: Caller, name: str) -> list[str]:
    async with reading(caller, name, "viewer") as (db, arena):
        return await prompts.categories(db, arena.id)


async def change(caller: Caller, name: str, prompt_ids: list[int], changes: PromptChanges) -> list[Prompt]:
    async with managing(caller, name) as (db, arena):
        changed, given = [], changes.given()
        sealed = given.get("sealed")  # Saying either promotes a live prompt.
        for prompt_id in prompt_ids:
            old = found(await prompts.find(db, arena.id, prompt_id), "such prompt")
            new = replace(old, live=old.live and sealed is None, **given)
            new = replace(new, category=optional_name(new.category, "The category"), reference=new.reference or None)
            if fingerprint(new.reference or "") == fingerprint(old.reference or ""):
                new = replace(new, reference=old.reference)  # Other line ends are no reason to drop judgments.
            caller.settings.check("max_text_bytes", len((new.reference or "").encode()), "The reference")
            await prompts.set_details(db, {new.id: prompts.Details(new.category, new.reference, sealed)})
            if (new.sealed, new.live) != (old.sealed, old.live):
                await log.add(db, arena.id, caller.user, "sealed" if new.sealed else "opened", new.prompt_id)
            if new.retired != old.retired:
                await locks.stop_voting(db, arena.id)  # Or a pair that is being dealt would not be withdrawn.
                await prompts.set_retired(db, new.id, new.retired)
                await log.add(db, arena.id, caller.user, "retired" if new.retired else "brought back", new.prompt_id)
            changed.append(new)
        if any(prompt.sealed for prompt in changed):  # The answer holds their texts.
            await log.add_look(db, arena.id, caller.user, "browsed", "the sealed prompts")
        return changed


async def revise(caller: Caller, name: str, prompt_id: int, new: NewText) -> Prompt:
    """The new text takes over the `prompt_id`. Outputs and votes stay with the old one, which is no longer dealt."""
    async with managing(caller, name) as (db, arena):
        old, messages = found(await prompts.find(db, arena.id, prompt_id), "such prompt"), _checked_text(caller, new)
        if old.revision_of:
            raise Conflict(f"This is an earlier text. Revise the present text of {old.revision_of}.")
        if old.live or not old.messages:
            raise InvalidInput("A live prompt, or one with no text, cannot be revised.")
        text = conversation_fingerprint(messages)
        new_id = await revisions.with_text(db, arena.id, old.prompt_id, text)
        if new_id is None:
            await revisions.set_aside(db, old.id)
            [new_id] = await prompts.add_keys(db, arena.id, None, [old.prompt_id])
            await prompts.set_texts(db, None, [(new_id, messages, text)])
            await revisions.inherit_state(db, old.id, new_id)
            await revisions.inherit_details(db, old.id, new_id)
            await prompts.seal_copies(db, arena.id)
        elif new_id != old.id:
            await revisions.go_back(db, old.id, new_id)
        if new_id != old.id:
            await log.add(db, arena.id, caller.user, "revised", old.prompt_id)
        return await _looked_at(db, caller, arena.id, new_id)


def _checked_text(caller: Caller, new: NewText) -> Conversation:
    if (new.prompt is None) == (new.messages is None):
        raise InvalidInput("Give either prompt or messages.")
    messages = new.messages or (Message("user", new.prompt or ""),)
    if not any(each.content.strip() for each in messages):
        raise InvalidInput("The new text is empty.")
    caller.settings.check("max_text_bytes", sum(len(each.content.encode()) for each in messages), "The prompt")
    return tuple(Message(checked_name(each.role, "The role").lower(), each.content) for each in messages)


async def anonymous_outputs(caller: Caller, name: str, prompt_id: int) -> list[ShownOutput]:
    async with reading(caller, name, "owner") as (db, arena):
        prompt = await _looked_at(db, caller, arena.id, prompt_id)
        stored, masker = await outputs.of_prompt(db, prompt.id), await masker_of(db, arena.id)
    masker = await asyncio.to_thread(masker.for_answers_to, prompt.messages or ())
    return await asyncio.to_thread(lambda: [_shown(name, prompt_id, output, masker) for output in stored])


async def named_outputs(caller: Caller, name: str, prompt_id: int) -> list[NamedOutput]:
    """The caller is never dealt these outputs again."""
    async with writing(caller, name, "owner") as (db, arena):
        prompt = found(await prompts.find(db, arena.id, prompt_id), "such prompt")
        stored = await outputs.of_prompt(db, prompt.id)
        await _note_names_seen(db, caller, arena.id, prompt, stored)
    return await asyncio.to_thread(lambda: [_named(name, prompt_id, output) for output in stored])


async def side_by_side(caller: Caller, name: str, key: str, two: tuple[str, str]) -> SideBySide:
    """Always with names: whoever knows the two variants, and which of them won here, could tell them apart anyway."""
    async with writing(caller, name, "owner") as (db, arena):
        prompt, stored = await _of_two(db, caller, arena.id, key, two)
        await _note_names_seen(db, caller, arena.id, prompt, stored)
    return SideBySide(prompt, await asyncio.to_thread(lambda: [_named(name, prompt.id, each) for each in stored]))


async def side_by_side_if_seen(
    caller: Caller, name: str, key: str, two: tuple[str, str]
) -> tuple[Prompt, list[NamedOutput] | None]:
    """No outputs until the caller has asked for their names, so that following a link changes nothing."""
    async with reading(caller, name, "owner") as (db, arena):
        prompt, stored = await _of_two(db, caller, arena.id, key, two)
        if not await voters.has_seen(db, await voters.find(db, arena.id, caller.user.id), [each.id for each in stored]):
            return prompt, None
    return prompt, await asyncio.to_thread(lambda: [_named(name, prompt.id, each) for each in stored])


async def _of_two(
    db: Connection, caller: Caller, arena_id: int, key: str, two: tuple[str, str]
) -> tuple[Prompt, list[outputs.StoredOutput]]:
    known = [variant.name for variant in await variants.namings(db, arena_id)]
    for variant in two:
        check_known("variant", variant, known)
    [prompt_id] = found(await prompts.ids_of(db, arena_id, [key]), "such prompt")
    stored = [each for each in await outputs.of_prompt(db, prompt_id) if each.variant in two]
    stored.sort(key=lambda each: (each.sample, two.index(each.variant)))
    return await _looked_at(db, caller, arena_id, prompt_id), stored


async def _note_names_seen(
    db: Connection, caller: Caller, arena_id: int, prompt: Prompt, stored: list[outputs.StoredOutput]
) -> None:
    await locks.voter(db, arena_id, caller.user.id)
    voter_id = await voters.of_user(db, arena_id, caller.user.id)
    await voters.add_sightings(db, voter_id, [output.id for output in stored])
    await log.add(db, arena_id, caller.user, "saw the names on", prompt.prompt_id)


async def _looked_at(db: Connection, caller: Caller, arena_id: int, prompt_id: int) -> Prompt:
    prompt = found(await prompts.find(db, arena_id, prompt_id), "such prompt")
    if prompt.sealed:
        await log.add_look(db, arena_id, caller.user, "read the sealed prompt", prompt.prompt_id)
    return prompt


def _shown(name: str, prompt_id: int, output: outputs.StoredOutput, masker: Masker | None) -> ShownOutput:
    address = output.file_key and f"/api/v1/arenas/{name}/prompts/{prompt_id}/{{}}/{output.file_key}"
    return shown_output(
        MEDIA[output.medium],
        output.text,
        masker,
        cut_off=output.cut_off,
        address=address,
        steps=output.steps,
        contexts=output.contexts,
    )


def _named(name: str, prompt_id: int, output: outputs.StoredOutput) -> NamedOutput:
    shown = _shown(name, prompt_id, output, None)
    return NamedOutput(**asdict(replace(shown, output=output.text)), variant=output.variant, sample=output.sample)
