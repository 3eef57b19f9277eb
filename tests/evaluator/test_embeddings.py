import sys

import numpy as np
import pytest
from msgspec.structs import replace
from tokenizers import Tokenizer, models, pre_tokenizers

from arena import InvalidInput
from arena.analysis.evaluator import Evaluator, predict, score, train
from arena.outbound.embeddings import embed
from tests.evaluator.arenas import OUTPUTS, VOTES, corpus_of, rows_of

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


@pytest.fixture
def model(tmp_path):
    tokenizer = Tokenizer(models.WordLevel({word: place for place, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "model.onnx").write_bytes(lookup_model(np.eye(4, dtype="<f4")))
    return str(tmp_path)


def test_a_text_is_the_mean_of_its_tokens_whatever_is_batched_with_it(model):
    vectors = embed(model, ["heron plover heron plover", "stilt", ""])
    assert vectors.dtype == np.float32
    assert vectors == pytest.approx(np.array([[0, 0.5**0.5, 0.5**0.5, 0], [0, 0, 0, 1], [0, 0, 0, 0]]))


def test_markdown_does_not_change_an_embedding(model):
    assert (embed(model, ["# **heron**"]) == embed(model, ["heron"])).all()


def test_no_texts_give_no_rows(model):
    assert embed(model, []).shape == (0, 4)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(InvalidInput, match=r"has no tokenizer\.json"):
        embed(str(tmp_path), ["heron"])
    with pytest.raises(InvalidInput, match="not a folder"):
        embed(str(tmp_path / "missing"), ["heron"])


def test_a_broken_model_is_refused(model, tmp_path):
    (tmp_path / "model.onnx").write_bytes(b"heron")
    with pytest.raises(InvalidInput, match="cannot be loaded"):
        embed(model, ["heron"])


def test_without_the_extra_the_error_says_what_to_install(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InvalidInput, match=r"arena\[embeddings\]"):
        embed(model, ["heron"])


def test_an_evaluator_learns_what_only_the_embeddings_show_and_then_needs_them(corpus, evaluator):
    blank = corpus_of(VOTES, [output | {"output": ""} for output in OUTPUTS])
    merit = score(evaluator, corpus)
    telling = replace(blank, embeddings=np.column_stack([merit, np.full_like(merit, 4)]).astype(np.float32))
    trained = Evaluator.from_bytes(train(telling).to_bytes())
    rows = rows_of(predict(trained, telling))
    assert rows["strong"].rating > rows["weak"].rating + 150
    with pytest.raises(InvalidInput, match="trained with embeddings"):
        score(trained, blank)
