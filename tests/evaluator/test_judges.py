"""Judges' opinions in the evaluator. Votes are simulated unless a test says not."""

import numpy as np
import pytest
from msgspec.structs import replace

from arena.arenas.dataset import Votes
from arena.evaluator.forecasts import forecast, usable
from arena.evaluator.model import Evaluator
from arena.evaluator.prediction import predict
from arena.evaluator.training import train
from arena.judges.judgments import opinion_of
from testbed.hidden_variants import figures
from testbed.reading import read_corpus
from tests.evaluator.arenas import OUTPUTS, VOTES, corpus_of, rows_of, score


@pytest.fixture(scope="module")
def judged(corpus, evaluator):
    """Only the judge can tell these outputs apart."""
    blank = corpus_of(VOTES[:300], [output | {"output": ""} for output in OUTPUTS])
    one_series = dict.fromkeys(corpus.dataset.variants, "all")  # Nothing can be hidden, so training is quick.
    return replace(blank, series=one_series, opinions={"sage": score(evaluator, corpus)})


@pytest.fixture(scope="module")
def listener(judged):
    return Evaluator.from_bytes(train(judged).to_bytes())


def with_opinion(corpus, opinion):
    return replace(corpus, opinions={"sage": opinion})


def test_an_opinion_follows_the_verdicts_and_is_unknown_without_one(corpus, evaluator):
    votes, outputs = corpus.dataset.votes, corpus.dataset.outputs
    opinion = opinion_of(votes, outputs)
    known = np.isfinite(opinion)
    assert not known[outputs.variant == corpus.dataset.variants.index("strong")].any()
    assert np.corrcoef(opinion[known], score(evaluator, corpus)[known])[0, 1] > 0.8
    assert np.isnan(opinion_of(Votes.none(), outputs)).all()


def test_the_evaluator_learns_what_only_a_judge_sees_and_names_it(listener, judged):
    rows = rows_of(predict(listener, judged))
    assert rows["strong"].rating > rows["weak"].rating + 200
    assert listener.card.judges == ["sage"]
    assert listener.card.rewards[0].words == "Rewards what the judge sage prefers"


def test_neither_the_sign_nor_the_unit_of_an_opinion_matters(listener, judged):
    contrary = with_opinion(judged, 7 - 1000 * judged.opinions["sage"])
    assert score(train(contrary), contrary) == pytest.approx(score(listener, judged), abs=1e-3)


def test_useless_judges_leave_the_predictions_as_they_were(corpus, predictions):
    noise = np.random.default_rng(0).standard_normal(len(corpus.answers))
    useless = replace(
        corpus,
        series=dict.fromkeys(corpus.dataset.variants, "all"),
        opinions={"dice": noise, "mute": noise * np.nan, "yes": np.ones_like(noise)},
    )
    rows, before = rows_of(predict(train(useless), useless)), rows_of(predictions)
    assert [rows[name].rating for name in before] == pytest.approx([row.rating for row in before.values()], abs=10)


def test_a_newcomer_that_the_judge_has_not_seen_gets_a_warning(listener, judged):
    unseen = judged.dataset.outputs.variant == judged.dataset.variants.index("strong")
    warnings = predict(listener, with_opinion(judged, np.where(unseen, np.nan, judged.opinions["sage"]))).warnings
    (warning,) = (each for each in warnings if "judge" in each)
    assert "relies on the judge sage, which has seen none of the 25 outputs of strong" in warning


def test_a_stored_evaluator_is_trained_again_for_other_judges_or_many_more_opinions(listener, judged):
    stored, opinion = listener.to_bytes(), judged.opinions["sage"]
    assert forecast(judged, usable(judged, stored), [], lambda _: None).trained is None
    assert not usable(replace(judged, opinions={}), stored)
    begun = with_opinion(judged, np.where(judged.dataset.outputs.prompt < 10, opinion, np.nan))
    early = train(begun).to_bytes()
    assert usable(begun, early)
    assert not usable(judged, early)


def test_gpt4_helps_with_real_votes_on_mtbench(shared_data):
    folder = shared_data / "mtbench"
    corpus, verdicts = (
        read_corpus(folder / name, folder / "outputs.jsonl")[0] for name in ("votes.jsonl", "gpt4_votes.jsonl")
    )
    helped = with_opinion(corpus, opinion_of(verdicts.dataset.votes, verdicts.dataset.outputs))
    alone, together = (float(figures(each, 200, 1)["Evaluator"]) for each in (corpus, helped))
    assert together > alone + 2
