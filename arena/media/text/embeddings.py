"""Sentence embeddings from an ONNX model, named on the Hugging Face hub or kept in a folder."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.base.wording import quoted
from arena.errors import InvalidInput
from arena.media.text.plain import plain

_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_MAX_TOKENS = 256
_MAX_CHARACTERS = 20 * _MAX_TOKENS  # Spares the tokenizer what would be cut off anyway.
_BATCH = 16


def embed(model: str, texts: Sequence[str]) -> NDArray[np.float32]:
    """A row of length one for each text, without its Markdown. The texts never leave this machine."""
    tokenizer, session = _load(model)
    if not texts:
        return _embed_batch(tokenizer, session, ["."])[:0]
    order = np.argsort([len(text) for text in texts], kind="stable")  # Texts of a size need little padding.
    batches = (order[start : start + _BATCH] for start in range(0, len(order), _BATCH))
    vectors = np.concatenate([_embed_batch(tokenizer, session, [texts[row] for row in rows]) for rows in batches])
    return vectors[np.argsort(order)]


def _embed_batch(tokenizer: Any, session: Any, texts: list[str]) -> NDArray[np.float32]:
    encodings = tokenizer.encode_batch([plain(text)[:_MAX_CHARACTERS] for text in texts])
    mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)
    inputs = {
        "input_ids": np.array([encoding.ids for encoding in encodings], np.int64),
        "attention_mask": mask,
        "token_type_ids": np.zeros_like(mask),
    }
    vectors = session.run(None, {wanted.name: inputs[wanted.name] for wanted in session.get_inputs()})[0]
    if vectors.ndim == 3:  # One vector for each token.
        vectors = (vectors * mask[:, :, None]).sum(axis=1)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12), np.float32)


@lru_cache(maxsize=2)
def _load(model: str) -> tuple[Any, Any]:
    try:
        import onnxruntime
        import tokenizers

        tokenizer_file, network_file = model_file(model, "tokenizer.json"), model_file(model, *_MODEL_FILES)
    except ImportError as error:
        raise InvalidInput(f"Embeddings need {error.name}. Install Arena's extra: arena[embeddings].") from None
    try:
        tokenizer = tokenizers.Tokenizer.from_file(tokenizer_file)
        session = onnxruntime.InferenceSession(network_file, providers=["CPUExecutionProvider"])
    except Exception as error:  # Neither library has an error class of its own to catch.
        raise InvalidInput(f"The embedding model {quoted(model)} cannot be loaded: {error}") from error
    tokenizer.enable_truncation(_MAX_TOKENS)
    tokenizer.enable_padding(pad_id=(tokenizer.padding or {}).get("pad_id", 0))
    return tokenizer, session


def model_file(model: str, *names: str) -> str:
    """The first of these files that the model has."""
    folder = Path(model).expanduser()
    if not folder.is_dir() and (folder.is_absolute() or model.startswith(".")):
        raise InvalidInput(f"The embedding model {quoted(model)} is not a folder.")
    if not folder.is_dir():
        return _downloaded(model, names)
    for name in names:
        if (folder / name).is_file():
            return str(folder / name)
    raise InvalidInput(f"The embedding model {quoted(model)} has no {' or '.join(names)}.")


def _downloaded(model: str, names: Sequence[str]) -> str:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    problem = f"has no {' or '.join(names)}"
    for name in names:
        try:
            return str(hf_hub_download(model, name))
        except RemoteEntryNotFoundError:
            continue
        except (OSError, ValueError):  # Offline or through a mirror, a missing file looks like this too.
            problem = "is no folder, and cannot be downloaded"
    raise InvalidInput(f"The embedding model {quoted(model)} {problem}.")
