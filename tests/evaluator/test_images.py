"""The photographs are real, and the voters simulated."""

import numpy as np
import pytest
from msgspec.structs import replace

from arena import InvalidInput
from arena.evaluator.forecasts import usable
from arena.evaluator.model import Evaluator
from arena.evaluator.prediction import predict
from arena.evaluator.probes import probed_answers, with_probes
from arena.evaluator.training import train
from arena.media.image.alterations import as_jpeg, blurred
from arena.ratings.comparisons import output_rows
from arena.ratings.forecast_accuracy import rank_correlation
from testbed.photographs import DAMAGE, PHOTOGRAPHS, corpus_of, entries, reader
from tests.evaluator.arenas import rows_of, score

HIDDEN = ["clean", "blur-0.60", "noise-0.30", "jpeg-0.90"]


@pytest.fixture(scope="module")
def made():
    made = entries(PHOTOGRAPHS, DAMAGE, (0.3, 0.6, 0.9), prompts=5, same_crop=True)
    return made | {"as JPEG": made["clean"].altered(as_jpeg), "blurred": made["clean"].altered(blurred)}


@pytest.fixture(scope="module")
def gallery(made):
    return corpus_of(made, [name for name in made if "-" in name and name not in HIDDEN], 200)


@pytest.fixture(scope="module")
def trained(gallery, made):
    digests = probed_answers(gallery)
    announced = dict(zip(digests, map(reader(made), digests), strict=True))
    return Evaluator.from_bytes(train(with_probes(gallery, announced.__getitem__)).to_bytes())


@pytest.fixture(scope="module")
def rows(trained, gallery):
    return rows_of(predict(trained, gallery))


def test_200_votes_put_hidden_variants_in_order(rows, made):
    predicted = np.array([rows[name].raw_rating for name in HIDDEN])
    assert {rows[name].source for name in HIDDEN} == {"predicted"}
    assert rank_correlation(predicted, np.array([made[name].merit.mean() for name in HIDDEN])) >= 0.9


def test_jpeg_90_leaves_a_prediction_alone_and_blur_costs_it(rows):
    assert rows["as JPEG"].raw_rating == pytest.approx(rows["clean"].raw_rating, abs=10)
    assert rows["blurred"].raw_rating < rows["clean"].raw_rating - 100


def test_style_control_takes_off_what_brightness_alone_earned(gallery):
    random, outputs, votes = np.random.default_rng(0), gallery.dataset.outputs, gallery.dataset.votes
    style = outputs.style.copy()
    style[:, 0] = random.uniform(50, 200, len(style))
    style[outputs.variant == 0, 0] = 200
    a, b = (style[rows, 0] for rows in output_rows(votes, outputs))
    votes = replace(votes, winner=(random.logistic(8 * (a - b) / (a + b)) < 0).astype(np.int64))
    dazzled = replace(gallery, dataset=replace(gallery.dataset, votes=votes, outputs=replace(outputs, style=style)))
    dazzled = replace(dazzled, series=dict.fromkeys(gallery.dataset.variants, "all"))  # Spares the folds.
    row = rows_of(predict(train(dazzled), dazzled))["clean"]
    assert row.raw_rating > 1050
    assert row.rating < row.raw_rating - 100


def test_the_card_speaks_of_images_and_passes_its_probes(trained):
    card = trained.card
    assert card.medium == "image"
    assert card.rewards == []  # Five prompts, with each damage tied to its variant, cannot single out a feature.
    assert [(probe.harmful, probe.passed) for probe in card.probes] == [(False, True)] * 2 + [(True, True)] * 2


def test_images_that_were_not_described_are_refused(gallery):
    with pytest.raises(InvalidInput, match="description of all the images"):
        train(replace(gallery, descriptions=None))


def test_an_evaluator_of_texts_is_of_no_use_for_images(evaluator, gallery):
    assert usable(gallery, evaluator.to_bytes()) is None
    with pytest.raises(InvalidInput, match="trained on text"):
        score(evaluator, gallery)
