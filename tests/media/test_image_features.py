import numpy as np
import pytest
from PIL import Image

from arena.media.image.alterations import as_jpeg, blurred, noisy, shifted
from arena.media.image.features import LAYOUT_SIZE, PALETTE_SIZE, SIGNALS, describe, thumbprints
from arena.media.image.pixels import resized
from testbed.photographs import OTHER_PHOTOGRAPHS, PHOTOGRAPHS, photograph


def change(alter):
    image = photograph("coffee.png")
    return {each.name: change for each, change in zip(SIGNALS, describe(alter(image)) - describe(image), strict=False)}


@pytest.mark.parametrize("alter", [as_jpeg, shifted, lambda image: resized(image, 900)])
def test_what_nobody_would_notice_moves_no_signal_by_a_visible_step(alter):
    assert max(map(abs, change(alter).values())) < 0.1


@pytest.mark.parametrize(
    ("alter", "signal", "sign"),
    [(blurred, "crispness", -1), (noisy, "grain", 1), (lambda image: as_jpeg(image, 10), "blocks", 1)],
)
def test_damage_moves_its_signal_by_several_steps(alter, signal, sign):
    assert sign * change(alter)[signal] > 0.3


@pytest.mark.parametrize("size", [(1, 1), (1, 3000), (300, 2), (17, 17)])
def test_a_plain_image_of_any_shape_is_described(size):
    row = describe(Image.new("RGB", size))
    assert (row.shape, row.dtype) == ((len(SIGNALS) + LAYOUT_SIZE + PALETTE_SIZE,), np.float32)
    assert np.isfinite(row).all()


def test_thumbprints_are_close_only_for_the_same_picture():
    originals = [photograph(name) for name in PHOTOGRAPHS + OTHER_PHOTOGRAPHS[:2]]
    copies = [as_jpeg(resized(image, 200), 60) for image in originals]
    first, second = (thumbprints(np.stack([describe(each) for each in images])) for images in (originals, copies))
    likeness = first @ second.T
    assert likeness.diagonal() == pytest.approx(1, abs=0.01)
    assert likeness[~np.eye(len(first), dtype=bool)].max() < 0.6
