import json
import sys

import numpy as np
import pytest
from PIL import Image

from arena import InvalidInput
from arena.media.image.embeddings import embed_images
from arena.media.image.pixels import encoded
from tests.media.tiny_vision import RAMP, write_dinov2, write_mean_colour

# What Hugging Face's `Dinov2Model` gives for the same folder and pixels, in transformers 5.27.
REFERENCE = [-0.466957, -0.075673, 0.03334, 0.036833, 0.690406, -0.479605, 0.051729, -0.25377]


@pytest.fixture
def dinov2(tmp_path):
    return write_dinov2(tmp_path)


def test_dinov2_in_numpy_agrees_with_the_reference(dinov2):
    vectors = embed_images(dinov2, [encoded(RAMP)])
    assert vectors.dtype == np.float32
    assert vectors[0] == pytest.approx(REFERENCE, abs=1e-5)


def test_no_images_give_no_rows(dinov2):
    assert embed_images(dinov2, []).shape == (0, 8)


def test_an_onnx_model_gets_normalised_colour_planes(tmp_path):
    vectors = embed_images(write_mean_colour(tmp_path), [encoded(Image.new("RGB", (9, 5), "red"))])
    assert vectors[0] == pytest.approx(np.array([1, -1, -1]) / 3**0.5)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.json", json.dumps({"model_type": "clip"}), "Export it to ONNX"),
        ("model.safetensors", "?", "cannot be loaded"),
    ],
)
def test_a_model_that_cannot_be_run_is_refused(dinov2, tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InvalidInput, match=cause):
        embed_images(dinov2, [])


def test_without_the_extra_the_error_says_what_to_install(dinov2, monkeypatch):
    monkeypatch.setitem(sys.modules, "safetensors.numpy", None)
    with pytest.raises(InvalidInput, match=r"arena\[vision\]"):
        embed_images(dinov2, [])
