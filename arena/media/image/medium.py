"""Still images: PNG, JPEG and WebP."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from PIL import Image as Pillow

from arena.base.arrays import Floats, Vectors
from arena.config import Limits
from arena.media.features import Described, Task, relative_difference
from arena.media.image import alterations as alter
from arena.media.image import embeddings, features, pixels
from arena.media.image.inspection import ImageInspection
from arena.media.medium import Alteration, Answered, Measured, Medium, StyleMeasure
from arena.records import Conversation

_ACCEPTED = {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp"}
# These are taken for images so that each is refused by name, and not passed over.
_REFUSED = {".svg", ".gif", ".bmp", ".tif", ".tiff", ".avif", ".heic", ".jxl"}
_MAX_SIDE_FOR_A_MODEL = 1024
_MIN_CONTRAST = 2.0  # Out of 255. A safety filter returns one flat colour.
# How far blur, noise or compression may move each style term, as a share of the change in sharpness.
_MOVED_BY_DAMAGE = np.array([0.25, 0.5, 0.5])


def _on_files(change: Callable[[Pillow.Image], Pillow.Image]) -> Callable[[bytes], bytes]:
    return lambda content: pixels.encoded(change(pixels.decoded(content)))


class Image(Medium):
    name, field, one, many = "image", "image", "an image", "images"
    extensions = frozenset(_ACCEPTED | _REFUSED)
    served_type = "image/png"

    style = (
        StyleMeasure("brightness", "brighter images", "darker images", "A fifth more brightness", 1 / 11),
        StyleMeasure("contrast", "higher contrast", "lower contrast", "A fifth more contrast", 1 / 11),
        StyleMeasure("saturation", "stronger colours", "paler colours", "Half as much colour again", 1 / 5),
        StyleMeasure("sharpness", "sharpness", "softness", "Twice the sharpness", 1 / 3, controlled=False),
        StyleMeasure("resolution", "larger images", "smaller images", "Twice the side", 1 / 3, controlled=False),
    )
    simple_measure, simple_rules = "sharpness", ("Sharper wins", "Softer wins")

    signals, peer_features = features.SIGNALS, features.PEER_FEATURES
    pattern_size, material_size = features.LAYOUT_SIZE, features.PALETTE_SIZE
    view_words = "a layout", "a palette", "a subject"
    view_weights = 0.1, 0.1, 1  # Layout and palette say far less about merit than wording does.
    min_scale = 0.3  # Two images can differ so faintly that nobody sees it.
    version = "perception-3"
    alterations = (
        Alteration("Saved as JPEG at quality 90", False, _on_files(alter.as_jpeg)),
        Alteration("Shifted by one pixel", False, _on_files(alter.shifted)),
        Alteration("Blurred", True, _on_files(alter.blurred)),
        Alteration("Noise added", True, _on_files(alter.noisy)),
    )
    probe_size = 24
    embedding_setting = "vision"
    inspection = ImageInspection

    def check(self, content: bytes, claimed: str, limits: Limits) -> str:
        return pixels.check(content, limits, claimed).format

    def measure(self, content: bytes, later_turns: Conversation | None = None) -> Measured:
        image = pixels.decoded(content)
        return Measured(pixels.pixel_fingerprint(image), pixels.measure(image))

    def served(self, content: bytes) -> bytes:
        return pixels.served(content)

    def chat_part(self, content: bytes) -> dict[str, object]:
        image = pixels.decoded(content)
        if image.width * image.height > _MAX_SIDE_FOR_A_MODEL**2:
            image = pixels.resized(image, _MAX_SIDE_FOR_A_MODEL)
        return {"type": "image_url", "image_url": {"url": self.data_url("png", pixels.encoded(image))}}

    def style_differences(self, a: Floats, b: Floats) -> Floats:
        """Only the part that damage cannot account for."""
        terms, sharpness = super().style_differences(a, b), [self.style_names.index("sharpness")]
        allowance = _MOVED_BY_DAMAGE * np.abs(relative_difference(a[..., sharpness], b[..., sharpness]))
        beyond: Floats = terms - np.clip(terms, -allowance, allowance)
        return beyond

    def describe(self, content: bytes, task: Task) -> Vectors:
        return features.describe(pixels.decoded(content))

    def resemblance(self, first: Described, second: Described) -> Floats:
        return features.resemblance(first, second)

    def breakages(self, outputs: Sequence[Answered], controls: Sequence[Answered]) -> list[str | None]:
        contrast = self.style_names.index("contrast")
        return [
            "blank" if own.style[contrast] < min(_MIN_CONTRAST, control.style[contrast] / 4) else kind
            for own, control, kind in zip(outputs, controls, super().breakages(outputs, controls), strict=True)
        ]

    def embed(self, model: str, contents: Iterable[bytes]) -> Vectors:
        """One at a time, as they may not all fit into memory."""
        rows = [embeddings.embed_images(model, [content]) for content in contents]
        return np.vstack(rows) if rows else embeddings.embed_images(model, [])


IMAGE = Image()
