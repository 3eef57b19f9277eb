"""A sentence model of four words, written out as ONNX."""

import numpy as np
import pytest

WORDS = ["[UNK]", "heron", "plover", "stilt"]


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Protocol Buffers, from (field number, value) pairs."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            encoded += varint(number << 3 | 2) + varint(len(value)) + value
    return encoded


def lookup_model(table):
    """An ONNX model that gives each token its row of `table`. The numbers are those of onnx.proto."""

    def tensor(name, kind):
        return message((1, name), (2, message((1, message((1, kind))))))

    node = message((1, b"table"), (1, b"input_ids"), (2, b"vectors"), (4, b"Gather"))
    weights = message(*((1, size) for size in table.shape), (2, 1), (8, b"table"), (9, table.tobytes()))
    graph = message((1, node), (2, b"lookup"), (5, weights), (11, tensor(b"input_ids", 7)), (12, tensor(b"vectors", 1)))
    return message((1, 8), (7, graph), (8, message((2, 13))))


def write_model(folder):
    tokenizers = pytest.importorskip("tokenizers", reason="the extra `embeddings` is not installed")
    vocabulary = {word: place for place, word in enumerate(WORDS)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "model.onnx").write_bytes(lookup_model(np.eye(4, dtype="<f4")))
    return str(folder)
