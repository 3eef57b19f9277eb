"""Measure an output when it is stored, and show it to someone who must not learn whose it is."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from arena.arenas.ops.access import found, reading
from arena.arenas.queries import files, prompts, variants
from arena.arenas.queries.outputs import Key, NewOutput
from arena.arenas.structs import ShownOutput
from arena.db.connection import Connection
from arena.errors import NotFound
from arena.media.audio.medium import AUDIO
from arena.media.medium import Content, Medium, fingerprint
from arena.media.text.masking import Masker
from arena.media.text.rendering import render
from arena.media.text.steps import visible, with_steps
from arena.media.text.support import support
from arena.records import Conversation, Message, ShownMessage, Step, Steps
from arena.runtime import Caller


def new_output(
    key: Key, medium: Medium, content: Content, masker: Masker, later_turns: Conversation | None, *, cut_off: bool
) -> NewOutput:
    """A file is stored apart, and the caller adds its id."""
    text, measured = content if isinstance(content, str) else "", medium.measure(content, later_turns)
    return NewOutput(
        *key,
        medium=medium.name,
        text=text,
        fingerprint=fingerprint(content),
        answer_fingerprint=measured.fingerprint,
        style=measured.style,
        cut_off=cut_off or medium.answer_in(text).cut_off,
        self_naming=masker.finds_name(medium.replies(later_turns, text)),
        later_turns=later_turns,
    )


def with_transcript(output: NewOutput, steps: Steps) -> NewOutput:
    return output._replace(
        steps=steps or None,
        fingerprint=with_steps(output.fingerprint, steps),
        answer_fingerprint=with_steps(output.answer_fingerprint, visible(steps)),
    )


async def masker_of(db: Connection, arena_id: int) -> Masker:
    """Every variant's names: masking only an output's own would mark it by what is left."""
    namings = await variants.namings(db, arena_id)
    aliases = [alias for variant in namings for alias in variant.aliases]
    return Masker((name for variant in namings for name in variant.every_name), aliases)


def shown_output(
    medium: Medium,
    text: str,
    masker: Masker | None,
    *,
    cut_off: bool,
    address: str | None = None,
    steps: Steps = (),
    contexts: Sequence[str] = (),
) -> ShownOutput:
    answer = medium.answer_in(text)
    trimmed = without_margins(answer.text)
    masked = masker.mask(trimmed) if masker else trimmed
    passages = shown_passages(contexts, masker)
    image, audio = image_and_audio(medium, address)
    return ShownOutput(
        output=masked,
        html=medium.html(trimmed, masker),
        cut_off=cut_off or answer.cut_off,
        image=image,
        audio=audio,
        medium=medium.name,
        steps=shown_steps(steps, masker),
        contexts=passages,
        support=support(masked, passages),
    )


def shown_steps(steps: Steps, masker: Masker | None) -> Steps:
    if masker is None:
        return visible(steps)
    by_role = {role: masker.for_message(role).mask for role in {step.role for step in steps}}
    return tuple(
        Step(
            mask(step.role),
            step.content and mask(step.content),
            step.tool and mask(step.tool),
            mask(step.arguments),
            step.failed,
        )
        for step in visible(steps)
        for mask in [by_role[step.role]]
    )


def shown_passages(contexts: Sequence[str], masker: Masker | None) -> list[str]:
    return list(map(masker.for_message("user").mask, contexts) if masker else contexts)


def image_and_audio(medium: Medium | None, address: str | None) -> tuple[str | None, str | None]:
    """A file's address, in the field of the API that it belongs in. `address` has `{}` for the medium's route."""
    address = address.replace("{}", medium.route) if address and medium else None
    return (None, address) if medium is AUDIO else (address, None)


def shown_messages(conversation: Conversation, masker: Masker) -> list[ShownMessage]:
    return [
        ShownMessage(masked.role, masked.content, render(message.content, masker.for_message(message.role)))
        for message, masked in zip(conversation, masked_messages(conversation, masker), strict=True)
    ]


def masked_messages(conversation: Conversation, masker: Masker) -> Conversation:
    return tuple(
        Message(masker.mask(each.role), masker.for_message(each.role).mask(each.content)) for each in conversation
    )


def without_margins(text: str) -> str:
    """Some models begin every answer with a space or a line break, which would be a signature. Indentation stays."""
    body = text.strip()
    indent = text[: text.index(body)].rpartition("\n")[2]
    return body if indent == " " else indent + body


class Served(NamedTuple):
    content: bytes
    media_type: str


async def served(file: files.File, route: str) -> Served:
    found(file.medium.route == route, "such file")
    return Served(await asyncio.to_thread(file.medium.served, file.content), file.medium.served_type)


async def of_prompt(caller: Caller, name: str, prompt_id: int, route: str, key: str) -> Served:
    """`key` is `prompt` for its own file, or as in the address of one of its outputs."""
    async with reading(caller, name, "owner") as (db, arena):
        prompt = found(await prompts.find(db, arena.id, prompt_id), "such prompt")
        try:
            fingerprint = None if key == "prompt" else bytes.fromhex(key)
        except ValueError:
            raise NotFound("There is no such file.") from None
        file = found(await files.find(db, await files.on_prompt(db, prompt.id, fingerprint)), "such file")
    return await served(file, route)


async def part_for_a_model(db: Connection, file_id: int | None) -> dict[str, object] | None:
    """As a part of a chat message."""
    file = await files.find(db, file_id)
    return await asyncio.to_thread(file.medium.chat_part, file.content) if file else None
