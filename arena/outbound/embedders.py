"""One way to embed outputs, whatever their medium."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from arena.model.records import Medium
from arena.outbound.embeddings import embed
from arena.outbound.vision import embed_images
from arena.stats.kernels import Vectors


def embedder(model: str, medium: Medium) -> Callable[[Sequence[Any]], Vectors]:
    """It takes texts, or image files."""
    return partial(embed_images, model) if medium == "image" else partial(embed, model)
