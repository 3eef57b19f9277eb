"""Changes to an image whose effect on a voter is known. Each gives the same every time."""

import io
import math

import numpy as np
from PIL import Image, ImageChops, ImageFilter

_NOISE_SIDE = 512


def as_jpeg(image: Image.Image, quality: int = 90) -> Image.Image:
    if max(image.size) > 65_500:  # More than a JPEG can hold.
        return image
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return Image.open(buffer, formats=["JPEG"]).convert("RGB")


def shifted(image: Image.Image) -> Image.Image:
    """One pixel to the right. The first column is repeated."""
    moved = image.copy()
    moved.paste(image, (1, 0))
    return moved


def blurred(image: Image.Image, share: float = 0.006) -> Image.Image:
    """The radius is a share of the side, since any image is shown in the same box."""
    return image.filter(ImageFilter.GaussianBlur(share * math.sqrt(image.width * image.height)))


def noisy(image: Image.Image, deviation: float = 20) -> Image.Image:
    """A large image gets coarser grains, since finer ones would vanish when it is shown."""
    width, height = (min(side, _NOISE_SIDE) for side in image.size)
    grains = np.random.default_rng(0).normal(128.5, deviation, (height, width, 3)).clip(0, 255).astype(np.uint8)
    return ImageChops.add(image, Image.fromarray(grains).resize(image.size, Image.Resampling.NEAREST), offset=-128)
