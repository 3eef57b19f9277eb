import io
import json

import numpy as np
import pytest

import arena
from arena.demo import sounds
from arena.demo.simulation import simulate
from tests.releases import FOLDER

PROMPT = "Why do geese fly in a V?"
SOUND = "Each bird rides the rising air behind the wing in front of it. That saves the flock energy on a long flight."
RECORDS = [{"prompt": PROMPT, "output": text} for text in (SOUND, SOUND[:80], "", "Sorry, I cannot say.", SOUND)]


@pytest.fixture(scope="module")
def demo():
    return simulate()


@pytest.fixture(scope="module")
def evaluator(demo):
    return arena.Evaluator.fit(demo.votes, demo.outputs)


def test_a_score_is_the_same_in_any_batch_and_after_saving(evaluator, tmp_path):
    evaluator.save(path := tmp_path / "taste")
    loaded = arena.Evaluator.load(path)
    assert loaded.score(RECORDS) == [evaluator.score([each])[0] for each in RECORDS]
    assert (loaded.card, loaded.score([])) == (evaluator.card, [])
    assert loaded.card.accuracy > loaded.card.simple_rule_accuracy


def test_blank_and_cut_off_answers_score_below_a_sound_one(evaluator):
    sound, cut, blank, _, _ = evaluator.score(RECORDS)
    assert sound > cut > blank
    junk = [{"cut_off": True}, *({"output": text} for text in (".", "Each", "Each bird rides the rising"))]
    assert max(evaluator.score([RECORDS[0] | each for each in junk])) < sound - 1


def test_the_file_holds_no_text_and_its_size_does_not_grow_with_the_outputs(evaluator, tmp_path):
    evaluator.save(path := tmp_path / "taste.npz")
    with np.load(path, allow_pickle=False) as archive:
        assert json.loads(archive["header"].tobytes()).keys() == {"format", "card", "names"}
        arrays = [archive[name] for name in archive if name != "header"]
    assert {each.dtype.kind for each in arrays} == {"f"}
    assert sum(each.size for each in arrays) < 3000


def test_the_order_of_the_files_does_not_matter(demo, evaluator):
    again = arena.Evaluator.fit(demo.votes[::-1], demo.outputs[::-1])
    assert again.score(RECORDS) == pytest.approx(evaluator.score(RECORDS), abs=1e-3)


def test_a_file_of_the_first_format_scores_as_it_did():
    then = [0.402, -3.569, -11.0927, -1.8746, 0.402]
    assert arena.Evaluator.load(FOLDER / "evaluator-1.npz").score(RECORDS) == pytest.approx(then, abs=1e-3)


def test_what_cannot_be_loaded_or_scored_is_refused(evaluator, tmp_path):
    evaluator.save(path := tmp_path / "taste")
    np.savez(later := io.BytesIO(), header=np.frombuffer(b'{"format": 2}', np.uint8))
    for content, cause in ((b"", "damaged"), (path.read_bytes()[:-99], "damaged"), (later.getvalue(), "later version")):
        path.write_bytes(content)
        with pytest.raises(arena.InvalidInput, match=cause):
            arena.Evaluator.load(path)
    for records, cause in (
        ([{"prompt_id": 1, "output": "Yes."}], "prompt's text"),
        (sounds.outputs()[:1], "scores text"),
    ):
        with pytest.raises(arena.InvalidInput, match=cause):
            evaluator.score(records)


def test_it_scores_recordings_against_their_prompts():
    best, *_, worst = arena.Evaluator.fit(sounds.votes(), sounds.outputs()).score(sounds.outputs()[:4])
    assert best > worst + 1
