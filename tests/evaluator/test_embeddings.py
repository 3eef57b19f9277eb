import sys

import numpy as np
import pytest
from msgspec.structs import replace

from arena import InvalidInput
from arena.evaluator.model import Evaluator
from arena.evaluator.prediction import predict
from arena.evaluator.training import train
from arena.media.text.embeddings import embed
from tests.evaluator.arenas import OUTPUTS, VOTES, corpus_of, rows_of, score


def test_a_text_is_the_mean_of_its_tokens_whatever_is_batched_with_it(model):
    vectors = embed(model, ["heron plover heron plover", "stilt", ""])
    assert vectors.dtype == np.float32
    assert vectors == pytest.approx(np.array([[0, 0.5**0.5, 0.5**0.5, 0], [0, 0, 0, 1], [0, 0, 0, 0]]))


def test_markdown_does_not_change_an_embedding(model):
    assert (embed(model, ["# **heron**"]) == embed(model, ["heron"])).all()


def test_no_texts_give_no_rows(model):
    assert embed(model, []).shape == (0, 4)


def test_a_folder_without_a_model_is_refused(tmp_path):
    pytest.importorskip("tokenizers")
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
