"""Image embeddings from a vision model, named on the Hugging Face hub or kept in a folder.

A DINOv2 model (Oquab et al., 2023) runs here in NumPy, straight from its safetensors, which spares an install of
PyTorch. Any other model must come as ONNX.
"""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.special import ndtr, softmax

from arena.base.arrays import Vectors, unit_rows
from arena.base.wording import quoted
from arena.errors import InvalidInput
from arena.media.image.pixels import decoded
from arena.media.text.embeddings import model_file

_MODEL_FILES = ("onnx/vision_model.onnx", "vision_model.onnx", "onnx/model.onnx", "model.onnx", "model.safetensors")
_USUAL_SIDE = 224

_Encoder = Callable[[Vectors], Vectors]  # From the colour planes of one image.


def embed_images(model: str, images: Sequence[bytes]) -> Vectors:
    """A row of length one for each image file. The images never leave this machine."""
    embed = _load(model)
    if not images:
        return embed(Image.new("RGB", (1, 1)))[None][:0]
    return unit_rows(np.stack([embed(decoded(data)) for data in images]))


@lru_cache(maxsize=2)
def _load(model: str) -> Callable[[Image.Image], Vectors]:
    try:
        preparation = json.loads(Path(model_file(model, "preprocessor_config.json")).read_bytes())
        side, weights = _side(preparation), model_file(model, *_MODEL_FILES)
        mean, spread = (np.array(preparation.get(key, 0.5), np.float32) for key in ("image_mean", "image_std"))
        encoder = _onnx(weights) if weights.endswith(".onnx") else _dinov2(model, weights, side)

        def embed(image: Image.Image) -> Vectors:
            # Squeezed rather than cropped, since voters see the edges too.
            pixels = np.asarray(image.resize((side, side), Image.Resampling.BICUBIC), np.float32) / 255
            return encoder(((pixels - mean) / spread).transpose(2, 0, 1).astype(np.float32))

        embed(Image.new("RGB", (1, 1)))  # A model of the wrong shape fails now, and by name.
    except InvalidInput:
        raise
    except ImportError as error:
        extra = "embeddings" if error.name == "onnxruntime" else "vision"
        raise InvalidInput(f"This vision model needs {error.name}. Install Arena's extra: arena[{extra}].") from None
    except Exception as error:  # The libraries share no error class to catch.
        raise InvalidInput(f"The vision model {quoted(model)} cannot be loaded: {error}") from error
    return embed


def _side(preparation: dict[str, Any]) -> int:
    size = preparation.get("crop_size") or preparation.get("size") or _USUAL_SIDE
    return int(min(size.values()) if isinstance(size, dict) else size)


def _onnx(path: str) -> _Encoder:
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])

    def encode(planes: Vectors) -> Vectors:
        found = np.asarray(session.run(None, {session.get_inputs()[0].name: planes[None]})[0][0], np.float32)
        # Tokens, of which the first sums up the image; or else a vector, or a map of features.
        vector: Vectors = found[0] if found.ndim == 2 else found.reshape(len(found), -1).mean(axis=1)
        return vector

    return encode


def _dinov2(model: str, path: str, side: int) -> _Encoder:
    from safetensors.numpy import load_file

    config = json.loads(Path(model_file(model, "config.json")).read_bytes())
    if config.get("model_type") != "dinov2" or config.get("use_swiglu_ffn"):
        raise InvalidInput(f"The vision model {quoted(model)} is not DINOv2 small, base or large. Export it to ONNX.")
    weights = {name: each.astype(np.float32, copy=False) for name, each in load_file(path).items()}
    return _Transformer(config, weights, side).summary


class _Transformer:
    """A vision transformer (Dosovitskiy et al., 2021), with weights named as in Hugging Face's `Dinov2Model`."""

    def __init__(self, config: dict[str, Any], weights: dict[str, Vectors], side: int) -> None:
        self._config, self._weights = config, weights
        self._across = side // config["patch_size"]
        self._positions = _regridded(weights["embeddings.position_embeddings"][0], self._across)

    def summary(self, planes: Vectors) -> Vectors:
        """The class token, after the last layer."""
        tokens = np.vstack([self._weights["embeddings.cls_token"][0], self._patches(planes)]) + self._positions
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attention(f"{layer}.attention", self._normed(f"{layer}.norm1", tokens))
            tokens += attended * self._weights[f"{layer}.layer_scale1.lambda1"]
            hidden = self._linear(f"{layer}.mlp.fc1", self._normed(f"{layer}.norm2", tokens))
            mixed = self._linear(f"{layer}.mlp.fc2", hidden * ndtr(hidden))
            tokens += mixed * self._weights[f"{layer}.layer_scale2.lambda1"]
        return self._normed("layernorm", tokens[0])

    def _patches(self, planes: Vectors) -> Vectors:
        across, size = self._across, self._config["patch_size"]
        grid = planes[:, : across * size, : across * size].reshape(3, across, size, across, size)
        patches = grid.transpose(1, 3, 0, 2, 4).reshape(across**2, -1)
        return self._linear("embeddings.patch_embeddings.projection", patches)

    def _attention(self, name: str, tokens: Vectors) -> Vectors:
        shape = len(tokens), self._config["num_attention_heads"], -1
        query, key, value = (
            self._linear(f"{name}.attention.{part}", tokens).reshape(shape).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        shares = softmax(query @ key.mT / query.shape[2] ** 0.5, axis=2)
        return self._linear(f"{name}.output.dense", (shares @ value).swapaxes(0, 1).reshape(tokens.shape))

    def _linear(self, name: str, inputs: Vectors) -> Vectors:
        matrix = self._weights[f"{name}.weight"]
        outputs: Vectors = inputs @ matrix.reshape(len(matrix), -1).T + self._weights.get(f"{name}.bias", 0)
        return outputs

    def _normed(self, name: str, tokens: Vectors) -> Vectors:
        spread = np.sqrt(tokens.var(axis=-1, keepdims=True) + self._config["layer_norm_eps"])
        standard = (tokens - tokens.mean(axis=-1, keepdims=True)) / spread
        normed: Vectors = standard * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]
        return normed


def _regridded(positions: Vectors, across: int) -> Vectors:
    """The position embeddings for another number of patches, by PyTorch's bicubic interpolation."""
    trained = round((len(positions) - 1) ** 0.5)
    centres = (np.arange(across) + 0.5) * trained / across - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    away = np.abs(centres[:, None] - taps)
    cubic = np.where(away <= 1, (1.25 * away - 2.25) * away**2 + 1, -0.75 * (away - 1) * (away - 2) ** 2)
    mixing = np.einsum("nt,nto->no", cubic, np.eye(trained)[taps.clip(0, trained - 1)])
    grid = np.einsum("ay,bx,yxc->abc", mixing, mixing, positions[1:].reshape(trained, trained, -1), optimize=True)
    return np.vstack([positions[:1], grid.reshape(across**2, -1)], dtype=np.float32)
