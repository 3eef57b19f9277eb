"""Prepare stored text for someone who must not learn whose it is."""

from arena.content.answers import answer_of
from arena.content.masking import Masker
from arena.content.rendering import render
from arena.db import variants
from arena.db.connection import Connection
from arena.model.arenas import ShownOutput
from arena.model.records import Conversation
from arena.model.voting import ShownMessage


async def masker_of(db: Connection, arena_id: int) -> Masker:
    """Every variant's names: masking only an output's own would mark it by what is left."""
    return Masker(name for variant in await variants.namings(db, arena_id) for name in variant.every_name)


def shown_output(text: str, masker: Masker, *, cut_off: bool, image: str | None = None) -> ShownOutput:
    answer = answer_of(text)
    # Some models begin every answer with a space or a line break, which would be a signature.
    trimmed = _without_margins(answer.text)
    return ShownOutput(masker.mask(trimmed), render(trimmed, masker), cut_off or answer.cut_off, image)


def shown_messages(conversation: Conversation, masker: Masker) -> list[ShownMessage]:
    return [
        ShownMessage(masker.mask(message.role), masker.mask(message.content), render(message.content, masker))
        for message in conversation
    ]


def _without_margins(text: str) -> str:
    """Keeps the indentation of a first line of code."""
    body = text.strip()
    indent = text[: text.index(body)].rpartition("\n")[2]
    return body if indent == " " else indent + body
