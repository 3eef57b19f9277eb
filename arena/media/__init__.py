"""Kinds of output. Each implements `Medium` and has a line here; no other code asks which one it has."""

from pathlib import PurePosixPath

from arena.media.image.medium import IMAGE
from arena.media.medium import Medium, StyleMeasure
from arena.media.text.medium import TEXT

MEDIA: dict[str, Medium] = {medium.name: medium for medium in (TEXT, IMAGE)}


def medium_of_file(name: str) -> Medium | None:
    extension = PurePosixPath(name).suffix.lower()
    return next((medium for medium in MEDIA.values() if extension in medium.extensions), None)


def file_fields() -> list[str]:
    """The fields of an import whose cells are paths or `data:` URLs of outputs."""
    return [medium.field for medium in MEDIA.values() if medium.is_file]


def style_measure(name: str) -> StyleMeasure:
    return next(measure for medium in MEDIA.values() for measure in medium.style if measure.name == name)
