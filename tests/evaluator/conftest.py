"""One simulated arena, and one evaluator trained on it, for all these tests."""

import pytest

from arena.evaluator.prediction import predict
from arena.evaluator.training import train
from tests.evaluator.arenas import OUTPUTS, VOTES, corpus_of


@pytest.fixture(scope="session")
def corpus():
    return corpus_of(VOTES, OUTPUTS)


@pytest.fixture(scope="session")
def evaluator(corpus):
    return train(corpus)


@pytest.fixture(scope="session")
def predictions(evaluator, corpus):
    return predict(evaluator, corpus)
