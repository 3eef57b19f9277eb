"""One way to embed outputs, whatever their medium."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from arena.base.kernels import Vectors
from arena.media.image.embeddings import embed_images
from arena.media.text.embeddings import embed
from arena.records import Medium


def embedder(model: str, medium: Medium) -> Callable[[Sequence[Any]], Vectors]:
    """It takes texts, or image files."""
    return partial(embed_images, model) if medium == "image" else partial(embed, model)
