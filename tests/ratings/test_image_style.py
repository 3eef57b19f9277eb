"""Style control on images. The photographs are real, and the votes simulated."""

import numpy as np
import pytest
from PIL import ImageEnhance

import arena
from arena.media.image.pixels import resized
from testbed.image_files import data_url, encoded, picture
from testbed.photographs import DAMAGE, PHOTOGRAPHS, entries

HARMS = DAMAGE | {"low resolution": lambda image, severity: resized(image, image.width / (1 + 5 * severity))}


def lead_of_originals(originals, alter):
    """With style control, and raw. The more a copy is altered, the more of its 12 votes it loses."""
    outputs, votes = [], []
    for n, (original, severity) in enumerate(zip(originals, np.linspace(0.1, 1, len(originals)).tolist(), strict=True)):
        for variant, image in (("original", original), ("copy", alter(original, severity))):
            outputs.append(
                {"prompt_id": n, "prompt": f"Scene {n}", "variant": variant, "image": data_url(encoded(image))}
            )
        pair = {"prompt_id": n, "variant_a": "original", "variant_b": "copy"}
        votes += [pair | {"winner": "a" if k < 6 + 6 * severity else "b"} for k in range(12)]
    row = next(row for row in arena.rank(votes, outputs).standings if row.variant == "original")
    return 2 * (row.rating - 1000), 2 * (row.raw_rating - 1000)


@pytest.fixture(scope="module")
def photographs():
    return entries(PHOTOGRAPHS, {}, (), prompts=10, same_crop=True)["clean"].pictures


@pytest.mark.parametrize("harm", HARMS)
def test_damage_costs_as_much_with_style_control_as_without(photographs, harm):
    controlled, raw = lead_of_originals(photographs, HARMS[harm])
    assert raw > 200
    assert controlled == pytest.approx(raw, rel=0.15)


def test_contrast_that_is_lost_to_blur_is_no_style():
    controlled, raw = lead_of_originals([picture(n, (64, 64)) for n in range(10)], DAMAGE["blur"])
    assert controlled == pytest.approx(raw, abs=1)


def test_brightness_is_still_style(photographs):
    controlled, raw = lead_of_originals(
        photographs, lambda image, by: ImageEnhance.Brightness(image).enhance(1 - by / 2)
    )
    assert controlled < raw / 2
