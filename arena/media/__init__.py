"""Kinds of output. Each implements `Medium` and has a line here; no other code asks which one it has."""

from pathlib import PurePosixPath

from arena.media.audio.medium import AUDIO
from arena.media.image.medium import IMAGE
from arena.media.medium import Medium, StyleMeasure
from arena.media.text.medium import TEXT, TRANSCRIPTS

MEDIA: dict[str, Medium] = {medium.name: medium for medium in (TEXT, TRANSCRIPTS, IMAGE, AUDIO)}


def medium_of_file(name: str) -> Medium | None:
    extension = PurePosixPath(name).suffix.lower()
    return next((medium for medium in MEDIA.values() if extension in medium.extensions), None)


def file_fields() -> list[str]:
    """The fields of an import whose cells are paths or `data:` URLs of outputs."""
    return [medium.field for medium in MEDIA.values() if medium.is_file]


def attachment_fields() -> dict[str, Medium]:
    """Those that give a prompt a file."""
    return {f"prompt_{medium.field}": medium for medium in MEDIA.values() if medium.is_file}


def size_limit_of(name: str) -> str:
    """The setting that bounds a file, by its name or its media type."""
    medium = medium_of_file(name) or MEDIA.get(name.partition("/")[0].lower(), IMAGE)
    return medium.size_limit


def style_measure(name: str) -> StyleMeasure:
    return next(measure for medium in MEDIA.values() for measure in medium.style if measure.name == name)
