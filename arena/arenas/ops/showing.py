"""Prepare stored prompts and outputs for someone who must not learn whose they are."""

from arena.arenas.queries import variants
from arena.arenas.structs import ShownOutput
from arena.db.connection import Connection
from arena.media.medium import Medium
from arena.media.text.masking import Masker
from arena.media.text.rendering import render
from arena.records import Conversation, Message, ShownMessage


async def masker_of(db: Connection, arena_id: int) -> Masker:
    """Every variant's names: masking only an output's own would mark it by what is left."""
    namings = await variants.namings(db, arena_id)
    aliases = [alias for variant in namings for alias in variant.aliases]
    return Masker((name for variant in namings for name in variant.every_name), aliases)


def shown_output(
    medium: Medium, text: str, masker: Masker | None, *, cut_off: bool, address: str | None = None
) -> ShownOutput:
    answer = medium.answer_in(text)
    trimmed = without_margins(answer.text)
    masked = masker.mask(trimmed) if masker else trimmed
    return ShownOutput(masked, medium.html(trimmed, masker), cut_off or answer.cut_off, address, medium.name)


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
