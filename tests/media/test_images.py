import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageEnhance, PngImagePlugin

from arena.config import Limits
from arena.errors import InvalidInput, LimitExceeded
from arena.media.image.alterations import blurred
from arena.media.image.medium import IMAGE
from arena.media.image.pixels import GROUND, check, decoded, measure, pixel_fingerprint, resized, served
from testbed.photographs import photograph

SPECKLED = Image.fromarray(np.random.default_rng(0).integers(256, size=(24, 40, 3), dtype=np.uint8))
FORMATS = ["png", "jpeg", "webp"]


def file_of(image, kind="png", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def chunks_of(png):
    at, names = 8, set()
    while at < len(png):
        size, name = struct.unpack_from(">I4s", png, at)
        names.add(name)
        at += size + 12
    return names


def terms(image):
    return dict(zip(IMAGE.style_names, measure(image), strict=True))


@pytest.mark.parametrize("kind", FORMATS)
def test_the_format_and_size_are_read(kind):
    assert check(file_of(SPECKLED, kind), Limits()) == (kind, 40, 24)


@pytest.mark.parametrize("claimed", ["jpg", ".JPEG", "image/jpeg; q=1", "application/octet-stream", ""])
def test_a_label_that_fits_or_says_nothing_is_accepted(claimed):
    assert check(file_of(SPECKLED, "jpeg"), Limits(), claimed).format == "jpeg"


@pytest.mark.parametrize(
    ("data", "claimed", "cause"),
    [
        (file_of(SPECKLED), ".jpg", "labelled 'jpg', but it is a PNG"),
        (file_of(SPECKLED), "image/svg+xml", "but it is a PNG"),
        (b'<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"/>', "png", "SVG"),
        (file_of(SPECKLED, "gif"), None, "is a GIF"),
        (b"heron", None, "not a PNG, JPEG or WebP"),
        (b"", None, "empty"),
        (file_of(SPECKLED)[:20], None, "broken or cut short"),
        (file_of(SPECKLED, "png", save_all=True, append_images=[SPECKLED.rotate(9)]), None, "animated"),
        (file_of(SPECKLED, "webp", save_all=True, append_images=[SPECKLED.rotate(9)]), None, "animated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_gives_its_cause(data, claimed, cause):
    with pytest.raises(InvalidInput, match=cause):
        check(data, Limits(), claimed)


def test_a_camera_jpeg_with_a_second_picture_inside_is_a_still_image():
    data = file_of(SPECKLED, "mpo", save_all=True, append_images=[SPECKLED.rotate(9)])
    assert check(data, Limits(), "jpg") == ("jpeg", 40, 24)
    assert decoded(data).size == (40, 24)


def test_limits_apply_to_the_header_before_any_pixel_is_decoded():
    png, header = file_of(SPECKLED), b"IHDR" + struct.pack(">IIBBBBB", 60_000, 60_000, 8, 2, 0, 0, 0)
    with pytest.raises(LimitExceeded, match=r"60,000 × 60,000 pixels.*ARENA_MAX_IMAGE_PIXELS"):
        check(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:], Limits())
    with pytest.raises(LimitExceeded, match="ARENA_MAX_IMAGE_BYTES"):
        check(png, Limits(max_image_bytes=100))


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("kept", [0.3, 0.7, 0.95])
def test_a_file_that_is_cut_short_is_refused(kind, kept):
    data = file_of(SPECKLED, kind)
    with pytest.raises(InvalidInput, match="cut short"):
        decoded(data[: int(kept * len(data))])


@pytest.mark.parametrize("kind", FORMATS)
def test_corrupt_bytes_are_refused_or_decoded_and_never_crash(kind):
    random, data, refused = np.random.default_rng(0), file_of(SPECKLED, kind), 0
    for _ in range(200):
        corrupt = bytearray(data)
        corrupt[random.integers(200)] = random.integers(256)
        try:
            check(bytes(corrupt), Limits(max_image_pixels=10_000))
            assert decoded(bytes(corrupt)).mode == "RGB"
        except InvalidInput:
            refused += 1
    assert refused > 10


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_image_is_turned_as_its_exif_says(orientation):
    pixels, exif = np.asarray(SPECKLED), Image.Exif()
    exif[0x0112] = orientation
    across = pixels.swapaxes(0, 1)
    upright = [pixels, pixels[:, ::-1], pixels[::-1, ::-1], pixels[::-1]]
    upright += [across, across[:, ::-1], across[::-1, ::-1], across[::-1]]
    assert np.array_equal(decoded(file_of(SPECKLED, exif=exif)), upright[orientation - 1])


@pytest.mark.parametrize(
    ("image", "options", "colour"),
    [
        (Image.new("L", (8, 8), 70), {}, (70, 70, 70)),
        (Image.new("1", (8, 8), 1), {}, (255, 255, 255)),
        (Image.fromarray(np.full((8, 8), 0x4040, np.uint16)), {}, (64, 64, 64)),
        (Image.new("RGB", (8, 8), "red").quantize(), {}, (255, 0, 0)),
        (Image.new("RGB", (8, 8), "red").quantize(), {"transparency": 0}, GROUND),
        (Image.new("RGBA", (8, 8), (255, 0, 0, 0)), {}, GROUND),
        (Image.new("LA", (8, 8), (0, 128)), {}, (64, 64, 64)),
        (Image.new("CMYK", (8, 8), (255, 0, 0, 0)), {"kind": "jpeg"}, (0, 255, 255)),
        (Image.new("RGB", (8, 8), "red"), {"icc_profile": b"no profile"}, (255, 0, 0)),
    ],
)
def test_every_kind_of_pixel_becomes_opaque_rgb(image, options, colour):
    assert decoded(file_of(image, **options)).getpixel((3, 3)) == pytest.approx(colour, abs=1)


def test_a_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    data = file_of(Image.new("RGB", (8, 8), (200, 0, 0)), icc_profile=swapped)
    assert decoded(data).getpixel((0, 0)) == pytest.approx((0, 0, 200), abs=2)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_voter_gets_the_pixels_and_nothing_else(kind):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x0131] = "heron-v2"
    text.add_text("parameters", "heron-v2")
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    data = file_of(SPECKLED, kind, exif=exif, pnginfo=text, comment="heron-v2", icc_profile=profile, dpi=(300, 300))
    assert b"heron" in data
    assert chunks_of(served(data)) == {b"IHDR", b"IDAT", b"IEND"}
    assert np.array_equal(decoded(served(data)), decoded(data))


def test_a_fingerprint_follows_the_pixels_and_not_the_file():
    prints = [pixel_fingerprint(decoded(file_of(SPECKLED, kind, lossless=True))) for kind in FORMATS]
    assert prints[0] == prints[2] != prints[1]
    assert len(prints[0]) == 16
    assert pixel_fingerprint(Image.new("RGB", (2, 8))) != pixel_fingerprint(Image.new("RGB", (8, 2)))


def test_the_style_of_a_known_image():
    image = Image.new("RGB", (16, 4), (200, 100, 100))
    assert terms(image) == {"brightness": 130, "contrast": 0, "saturation": 100, "sharpness": 0, "resolution": 8}


def test_sharpness_follows_blur_and_neither_size_nor_contrast():
    cat = photograph("chelsea.png")
    sharpness = terms(cat)["sharpness"]
    assert terms(resized(cat, 1024))["sharpness"] == pytest.approx(sharpness, rel=0.03)
    assert terms(ImageEnhance.Contrast(cat).enhance(0.6))["sharpness"] == pytest.approx(sharpness, rel=0.05)
    assert terms(blurred(cat))["sharpness"] < sharpness / 2
