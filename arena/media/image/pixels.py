"""What is done to one image: check it, bring it into one form, measure its style and encode it for a voter."""

import hashlib
import io
import math
import struct
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Literal, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageChops, ImageCms, ImageFile, ImageStat
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile

from arena.base.wording import quoted
from arena.config import MB, Limits
from arena.errors import InvalidInput

Format = Literal["png", "jpeg", "webp"]
GROUND = (128, 128, 128)  # What shows through a transparent pixel. It hides neither black nor white ink.
_CLAIMS = {"jpg": "jpeg", "jpe": "jpeg", "jfif": "jpeg", "pjpeg": "jpeg", "x-png": "png"}
_NO_CLAIM = ("", "application/octet-stream")
_OTHER_FORMATS = {b"GIF8": "GIF", b"BM": "BMP", b"II*\0": "TIFF", b"MM\0*": "TIFF", b"%PDF": "PDF"}
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, IndexError, TypeError, struct.error)  # As Pillow reports it.
_MEASURED_SIDE = 256
_STRIP_PIXELS, _LARGE_PIXELS = 2_000_000, 8_000_000
_ONE_LARGE_IMAGE = threading.RLock()
_LONGEST_SIDE = 65_535  # As in JPEG. Each row costs memory of its own, however narrow it is.
# A scan of a few bytes is a pass over all pixels. Encoders write about ten, and metadata may hold the mark by chance.
_START_OF_SCAN, _MAX_SCANS = b"\xff\xda", 500

# Not `Image.open`, which would try every decoder that Pillow has, and apply a pixel limit of its own.
_READERS: dict[Format, type[ImageFile.ImageFile]] = {"png": PngImageFile, "jpeg": JpegImageFile, "webp": WebPImageFile}
_NAMES: dict[Format, str] = {"png": "PNG", "jpeg": "JPEG", "webp": "WebP"}

# glibc keeps freed blocks of up to 32 MB for their thread, so each thread would hold on to an image's worth.
Image.core.set_block_size(64 * MB)  # type: ignore[attr-defined]


class ImageInfo(NamedTuple):
    """The size is as stored, before the image is turned upright."""

    format: Format
    width: int
    height: int


def check(data: bytes, limits: Limits, claimed: str | None = None) -> ImageInfo:
    """Reads the header only. `claimed` is a file extension or a media type, which must fit the content."""
    limits.check("max_image_bytes", len(data), "the image")
    kind = _format_of(data)
    claim = (claimed or "").partition(";")[0].strip().lower().removeprefix("image/").removeprefix(".")
    if claim not in _NO_CLAIM and _CLAIMS.get(claim, claim) != kind:
        raise InvalidInput(f"the image is labelled {quoted(claim)}, but it is a {_NAMES[kind]}")
    if kind == "webp" and data[12:16] == b"VP8X":  # libwebp sets memory aside for the canvas on opening.
        _check_size(limits, *(int.from_bytes(data[at : at + 3], "little") + 1 for at in (24, 27)))
    with _opened(data) as image:
        size, animated = image.size, getattr(image, "is_animated", False)
    _check_size(limits, *size)
    if kind == "jpeg" and data.count(_START_OF_SCAN) > _MAX_SCANS:
        raise InvalidInput(f"the JPEG image has more than {_MAX_SCANS} scans. Save it again")
    if animated:
        raise InvalidInput("the image is animated, and only still images can be compared")
    return ImageInfo(kind, *size)


def decoded(data: bytes) -> Image.Image:
    """Upright, opaque, in 8-bit sRGB and without metadata. `check` untrusted data first."""
    if _format_of(data) == "png":
        with _opened(data) as image:
            image.verify()  # Decoding alone overlooks wrong checksums and a missing end.
    with _in_turn(data):
        flat, turn = _flat(data)
        return flat if turn is None else flat.transpose(turn)


def served(data: bytes) -> bytes:
    """What a voter gets: a PNG of the pixels and nothing else, so that it tells neither a name nor a format."""
    with _in_turn(data):
        return encoded(decoded(data))


def encoded(image: Image.Image) -> bytes:
    """An image from `decoded`, as a PNG. It is compressed for speed, not for size."""
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def pixel_fingerprint(image: Image.Image) -> bytes:
    """Equal for equal pixels, whatever files they came from."""
    digest = hashlib.sha256(struct.pack(">II", *image.size))
    for _, strip in _strips(image):
        digest.update(strip.tobytes())
    return digest.digest()[:16]


def measure(image: Image.Image) -> tuple[float, ...]:
    """The image's style. Usual values are far above 1, so that a style term compares ratios.

    Brightness and contrast are the mean and the standard deviation of luma, and saturation is the mean chroma, all
    out of 255. Sharpness is the size of the Laplacian in per cent of the contrast. It is taken on a copy of one small
    size, so that more pixels alone do not change it. Resolution is the side of a square of equal area.
    """
    side = math.sqrt(image.width * image.height)
    small = resized(image.convert("L"), min(side, _MEASURED_SIDE))
    luma = np.pad(np.asarray(small, np.float32), 1, "edge")
    laplacian = luma[:-2, 1:-1] + luma[2:, 1:-1] + luma[1:-1, :-2] + luma[1:-1, 2:] - 4 * luma[1:-1, 1:-1]
    tones = ImageStat.Stat(small)
    sharpness = 100 * math.sqrt(np.square(laplacian).mean()) / (tones.stddev[0] + 1)
    return tuple(round(value, 2) for value in (tones.mean[0], tones.stddev[0], _chroma(image), sharpness, side))


def resized(image: Image.Image, side: float) -> Image.Image:
    """To the area of a square with this side, in the same shape."""
    scale = side / math.sqrt(image.width * image.height)
    width, height = (min(max(round(length * scale), 1), round(side**2)) for length in image.size)
    return image.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=3)


def _chroma(image: Image.Image) -> float:
    """Of patches, since noise in single pixels does not look like colour."""
    red, green, blue = image.resize((64, 64), Image.Resampling.BOX, reducing_gap=2).split()
    most = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    least = ImageChops.darker(ImageChops.darker(red, green), blue)
    return ImageStat.Stat(ImageChops.subtract(most, least)).mean[0]


def _format_of(data: bytes) -> Format:
    if data.startswith(b"\x89PNG\r\n\x1a\n"):
        return "png"
    if data.startswith(b"\xff\xd8\xff"):
        return "jpeg"
    if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        return "webp"
    if not data:
        raise InvalidInput("the image is empty")
    if b"<svg" in data[:4096].lower():
        raise InvalidInput("the image is an SVG, which can carry scripts. Use PNG, JPEG or WebP")
    for start, name in _OTHER_FORMATS.items():
        if data.startswith(start):
            raise InvalidInput(f"the image is a {name}. Use PNG, JPEG or WebP")
    raise InvalidInput("this is not a PNG, JPEG or WebP image")


def _check_size(limits: Limits, width: int, height: int) -> None:
    limits.check("max_image_pixels", width * height, f"the image, of {width:,} × {height:,} pixels,")
    if max(width, height) > _LONGEST_SIDE:
        raise InvalidInput(f"the image, of {width:,} × {height:,} pixels, has a side of more than {_LONGEST_SIDE:,}")


@contextmanager
def _opened(data: bytes) -> Iterator[ImageFile.ImageFile]:
    kind = _format_of(data)
    try:
        with _READERS[kind](io.BytesIO(data)) as image:
            yield image
    except _DAMAGE as error:
        raise InvalidInput(f"the {_NAMES[kind]} image is broken or cut short") from error


def _in_turn(data: bytes) -> AbstractContextManager[object]:
    """Large images wait for each other: a browser asks for both sides at once, and so may many voters."""
    with _opened(data) as image:
        return _ONE_LARGE_IMAGE if image.width * image.height > _LARGE_PIXELS else nullcontext()


def _flat(data: bytes) -> tuple[Image.Image, Image.Transpose | None]:
    """With the turn that sets it upright."""
    with _opened(data) as image:
        image.load()
        flat = Image.new("RGB", image.size)
        for top, strip in _strips(image):
            flat.paste(_flattened(_in_eight_bits(strip), image.info.get("icc_profile")), (0, top))
        return flat, _turn_of(image)


def _strips(image: Image.Image) -> Iterator[tuple[int, Image.Image]]:
    """Each with its first row. Every conversion makes a copy, which of the largest image would take 200 MB."""
    rows = max(1, _STRIP_PIXELS // image.width)
    for top in range(0, image.height, rows):
        yield top, image.crop((0, top, image.width, min(top + rows, image.height)))


def _turn_of(image: Image.Image) -> Image.Transpose | None:
    with suppress(*_DAMAGE):  # Browsers too show an image whose EXIF cannot be read.
        return _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return None


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow would clip 16-bit grey instead of scaling it."""
    if not image.mode.startswith("I"):
        return image
    levels = np.asarray(image)
    grey = Image.fromarray((levels >> 8).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(levels != image.info["transparency"]).convert("L"))
    return grey


def _flattened(image: Image.Image, profile: bytes | None) -> Image.Image:
    plain_mode = image.mode if image.mode == "CMYK" else "L" if image.mode in ("1", "L", "LA") else "RGB"
    if not image.has_transparency_data:
        return _in_srgb(image.convert(plain_mode), profile)
    image, ground = image.convert("RGBA"), Image.new("RGB", image.size, GROUND)
    ground.paste(_in_srgb(image.convert(plain_mode), profile), mask=image.getchannel("A"))
    return ground


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        with suppress(ImageCms.PyCMSError):  # Browsers too ignore a profile that is damaged or does not fit.
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    return image if image.mode == "RGB" else image.convert("RGB")
