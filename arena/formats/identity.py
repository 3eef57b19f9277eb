"""What makes two rows the same output or the same vote, and what to say when they disagree."""

import hashlib
from contextlib import suppress
from uuid import UUID

from arena.model.records import Medium
from arena.model.wording import quoted

VOTE_ID_REUSED = "this vote_id already stands for a different vote. Give each vote its own id."


def vote_key(vote_id: str) -> UUID:
    """An exported id is the stored key itself, so importing an export adds nothing."""
    with suppress(ValueError):
        if str(key := UUID(vote_id)) == vote_id.lower():
            return key
    return UUID(bytes=hashlib.blake2b(vote_id.encode(), digest_size=16).digest())


def changed_output(variant: str, present_name: str | None = None) -> str:
    renamed = f", now called {quoted(present_name)}," if present_name not in (None, variant) else ""
    return (
        f"{quoted(variant)}{renamed} already has a different output for this prompt, and outputs never change. "
        "Import a changed model under a new variant name, or give another answer its own sample number."
    )


def mixed_media(known: Medium) -> str:
    this, those = ("text", "images") if known == "image" else ("an image", "text")
    return f"this output is {this} and the others are {those}, which cannot be paired. Give each kind its own arena."
