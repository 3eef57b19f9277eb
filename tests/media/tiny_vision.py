"""Vision models small enough to write out in a test."""

import json

import numpy as np
import pytest
from PIL import Image

from tests.tiny_model import message

RAMP = Image.fromarray((np.arange(12 * 12 * 3) * 7 % 256).astype(np.uint8).reshape(12, 12, 3))

_WIDTH = 8
_CONFIG = {
    "model_type": "dinov2",
    "hidden_size": _WIDTH,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "patch_size": 4,
    "image_size": 20,
    "layer_norm_eps": 1e-6,
}


def write_dinov2(folder):
    """With random weights, and positions for more patches than it is given, as the real one has."""
    safetensors = pytest.importorskip("safetensors.numpy", reason="the extra `vision` is not installed")
    layers = {"embeddings.patch_embeddings.projection": (_WIDTH, 3, 4, 4), "layernorm": (_WIDTH,)}
    shapes = {"embeddings.cls_token": (1, 1, _WIDTH), "embeddings.position_embeddings": (1, 26, _WIDTH)}
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        for part in ("attention.query", "attention.key", "attention.value", "output.dense"):
            layers[f"{layer}.attention.{part}"] = (_WIDTH, _WIDTH)
        layers |= {f"{layer}.mlp.fc1": (4 * _WIDTH, _WIDTH), f"{layer}.mlp.fc2": (_WIDTH, 4 * _WIDTH)}
        layers |= {f"{layer}.norm{half}": (_WIDTH,) for half in (1, 2)}
        shapes |= {f"{layer}.layer_scale{half}.lambda1": (_WIDTH,) for half in (1, 2)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    random = np.random.default_rng(0)
    weights = {name: random.uniform(-1, 1, shape).astype(np.float32) for name, shape in shapes.items()}
    safetensors.save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(_CONFIG))
    return _with_preparation(folder)


def write_mean_colour(folder):
    """An ONNX model that averages each colour plane."""
    pytest.importorskip("onnxruntime", reason="the extra `embeddings` is not installed")
    floats = message((1, message((1, 1))))
    node = message((1, b"pixel_values"), (2, b"means"), (4, b"GlobalAveragePool"))
    ends = (11, message((1, b"pixel_values"), (2, floats))), (12, message((1, b"means"), (2, floats)))
    graph = message((1, node), (2, b"mean"), *ends)
    (folder / "model.onnx").write_bytes(message((1, 8), (7, graph), (8, message((2, 13)))))
    return _with_preparation(folder)


def _with_preparation(folder):
    preparation = {"crop_size": {"height": 12, "width": 12}, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(preparation))
    return str(folder)
