"""Scan training text for an arena's secrets. It runs where the files are, and needs no database."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from arena.audit.scan.search import Search
from arena.audit.scan.structs import MAX_HITS, MAX_LISTED, MAX_NAME_LENGTH, Scan, Secrets
from arena.audit.scan.training_text import TrainingText
from arena.base.wording import quoted
from arena.config import Limits
from arena.errors import InvalidInput
from arena.media.text.embeddings import embed

Progress = Callable[[int, int], object]  # Bytes done and bytes in all, as the files are stored.


def scan(
    secrets: Secrets,
    paths: Sequence[str | os.PathLike[str]],
    *,
    embeddings: str | None = None,
    limits: Limits,
    on_progress: Progress | None = None,
) -> Scan:
    """With `embeddings`, the name or folder of a sentence model, it also looks for paraphrases."""
    # What can be refused at once must not fail after hours of reading.
    files = [TrainingText(path) for path in dict.fromkeys(map(Path, paths))]
    if not files:
        raise InvalidInput("Name at least one file to scan.")
    _check_sizes(secrets, limits)
    if embeddings:
        embed(embeddings, [])

    search = Search(secrets, partial(embed, embeddings) if embeddings else None)
    done, total = 0, sum(file.size for file in files)
    for file in files:
        search.read(_name(file.path), _reported(file, done, total, on_progress))
        done += file.size
    hits = search.hits()
    return Scan(
        files=[_name(file.path)[-MAX_NAME_LENGTH:] for file in files[:MAX_LISTED]],
        file_count=len(files),
        bytes_read=sum(file.bytes_read for file in files),
        unreadable=sum(file.unreadable for file in files),
        prompts=search.prompts,
        too_short=search.too_short[:MAX_LISTED],
        too_short_count=len(search.too_short),
        embeddings=embeddings[-MAX_NAME_LENGTH:] if embeddings else None,
        hits=hits[:MAX_HITS] + [replace(hit, excerpt="") for hit in hits[MAX_HITS:] if hit.prompt_id],
        hit_count=len(hits),
    )


def _check_sizes(secrets: Secrets, limits: Limits) -> None:
    """The longest secret sets how much text is held at a time."""
    for secret in secrets.prompts:
        size = max(len(text.encode()) for text in (secret.prompt, secret.reference or ""))
        limits.check("max_text_bytes", size, f"The prompt {quoted(secret.prompt_id)} or its reference")


def _reported(file: TrainingText, done: int, total: int, on_progress: Progress | None) -> Iterator[str]:
    for block in file:
        yield block
        if on_progress:
            on_progress(done + file.position, total)


def _name(path: Path) -> str:
    """A file's name need not be valid Unicode, and JSON must be."""
    return os.fsencode(path).decode(errors="replace")
