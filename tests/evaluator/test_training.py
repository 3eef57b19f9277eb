import io
import json
from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

from arena import InvalidInput
from arena.evaluator.cross_validation import folds, trial
from arena.evaluator.forecasts import usable
from arena.evaluator.measures import measures_of
from arena.evaluator.model import Evaluator
from arena.evaluator.prediction import predict
from arena.evaluator.ratings import Scale
from arena.evaluator.scorer import TrainingVotes
from arena.evaluator.training import train, votes_needed
from arena.ratings.leaderboard import board_of
from tests.evaluator.arenas import OUTPUTS, VOTED, VOTES, corpus_of, outputs_of, rows_of, score, scores_of


def test_too_few_votes_say_how_many_more_are_needed():
    corpus = corpus_of(VOTES[:70], OUTPUTS)
    assert "30 more votes" in votes_needed(corpus)
    with pytest.raises(InvalidInput, match="needs 100 votes"):
        train(corpus)


def test_votes_without_outputs_do_not_count_toward_those_needed():
    assert "cannot use 700 votes" in votes_needed(corpus_of(VOTES, outputs_of("strong")))


def test_the_card_trusts_an_evaluator_that_has_learnt(evaluator):
    card = evaluator.card
    assert card.trusted
    assert card.accuracy > max(card.longer_wins_accuracy, card.average_accuracy) + 0.05
    assert card.raw.mean_error < card.raw.average_error / 2
    assert card.raw.rank_correlation > 0.8
    assert {each.variant for each in card.raw.variants} == set(VOTED)
    assert card.learning_curve[-1].accuracy == card.held_out_accuracy
    assert 0.5 < card.human_agreement < 1
    assert card.rewards[0].words.startswith("Rewards")


@pytest.mark.parametrize("field", ["reference", "contexts"])
def test_overlap_with_what_the_team_has_finds_the_right_answer(field):
    chance, words = Random(0), OUTPUTS[0]["output"].lower().split() + OUTPUTS[1]["prompt"].split()
    outputs, votes = [], []
    for n in range(100):
        answers = [f"{chance.choice(words)}{n} {chance.choice(words)}{variant}" for variant in range(4)]
        right = chance.randrange(4)
        known = {field: answers[right] if field == "reference" else [answers[right]]}
        outputs += [{"prompt": f"{n}?", "variant": f"v{v}", "output": each} | known for v, each in enumerate(answers)]
        rivals = chance.sample([v for v in range(4) if v != right], 2)
        votes += [{"prompt": f"{n}?", "variant_a": f"v{right}", "variant_b": f"v{v}", "winner": "a"} for v in rivals]
    assert train(corpus_of(votes, outputs)).card.held_out_accuracy > 0.9


def test_shuffled_winners_are_not_trusted_and_the_predictions_say_so():
    winners = Random(0).sample([vote["winner"] for vote in VOTES], len(VOTES))
    corpus = corpus_of([vote | {"winner": winner} for vote, winner in zip(VOTES, winners, strict=True)], OUTPUTS)
    predictions = predict(train(corpus), corpus)
    assert not predictions.card.trusted
    assert any("not trusted" in warning for warning in predictions.warnings)
    assert [row for row in predictions.standings if row.trusted is not False] == board_of(
        corpus.dataset
    ).standings.standings


def test_two_voted_variants_can_earn_trust_but_get_wider_intervals(predictions):
    corpus = corpus_of([vote for vote in VOTES if {vote["variant_a"], vote["variant_b"]} == {"v0", "v7"}] * 8, OUTPUTS)
    from_two = predict(train(corpus), corpus)
    assert (from_two.card.trusted, from_two.card.accuracy) == (True, None)
    assert rows_of(from_two)["strong"].margin > rows_of(predictions)["strong"].margin


def test_all_ties_on_blank_outputs_give_a_card_without_nan():
    corpus = corpus_of([vote | {"winner": "tie"} for vote in VOTES[:150]], [each | {"output": ""} for each in OUTPUTS])
    predictions = predict(train(corpus), corpus)
    json.dumps(predictions.to_dict(), allow_nan=False)
    assert not predictions.card.trusted


def test_a_series_is_hidden_as_a_whole():
    corpus = corpus_of(VOTES, [each | {"series": "nightly"} if each["variant"] < "v3" else each for each in OUTPUTS])
    siblings = [corpus.dataset.variants.index(name) for name in ("v0", "v1", "v2")]
    hidden = folds(corpus.families(), np.arange(8), np.arange(10.0))
    assert sorted(fold[siblings].sum() for fold in hidden) == [0, 0, 0, 0, 0, 3]


def test_votes_on_a_hidden_variant_do_not_reach_its_trial(corpus):
    dataset, hidden = corpus.dataset, np.arange(10) == 3
    involved = hidden[dataset.votes.a] | hidden[dataset.votes.b]
    flipped = replace(dataset.votes, winner=np.where(involved, 1 - dataset.votes.winner, dataset.votes.winner))
    measures, scale = measures_of(corpus), Scale.of(dataset, style=False)

    def tried(votes):
        changed = replace(corpus, dataset=replace(dataset, votes=votes))
        return trial(changed, measures, TrainingVotes.of(votes, dataset.outputs), hidden, (scale, scale))

    honest, lied_to = tried(dataset.votes), tried(flipped)
    assert honest.predicted == lied_to.predicted
    assert (honest.lead == lied_to.lead).all()


def test_names_order_and_unvoted_variants_do_not_change_what_is_learnt(corpus, evaluator):
    name = {old: f"renamed {9 - place}" for place, old in enumerate(VOTED)}
    votes = [vote | {side: name[vote[side]] for side in ("variant_a", "variant_b")} for vote in reversed(VOTES)]
    outputs = [each | {"variant": name[each["variant"]]} for each in reversed(OUTPUTS) if each["variant"] in name]
    progress = []
    other = train(corpus_of(votes, outputs), progress.append)
    assert score(other, corpus) == pytest.approx(score(evaluator, corpus), abs=1e-3)
    assert other.card.raw.margin == pytest.approx(evaluator.card.raw.margin, abs=2)
    assert progress == sorted(progress)
    assert (progress[0], progress[-1]) == (0, 1)


def test_a_stored_evaluator_gives_the_same_scores_and_card(corpus, evaluator):
    restored = Evaluator.from_bytes(evaluator.to_bytes())
    assert restored.card == evaluator.card
    assert (score(restored, corpus) == score(evaluator, corpus)).all()


def test_a_stored_evaluator_is_plain_arrays_without_text(evaluator):
    with np.load(io.BytesIO(evaluator.to_bytes()), allow_pickle=False) as archive:
        arrays = dict(archive)
    assert {array.dtype.kind for name, array in arrays.items() if name != "feature_names"} <= set("iuf")
    content = b"".join(array.tobytes() for array in arrays.values())
    assert not any(each[field][:20].encode() in content for each in OUTPUTS[:20] for field in ("prompt", "output"))


@pytest.mark.parametrize("damage", [lambda stored: b"", lambda stored: stored[:-50], lambda stored: stored[::-1]])
def test_a_damaged_evaluator_is_refused(evaluator, damage):
    with pytest.raises(InvalidInput, match="damaged"):
        Evaluator.from_bytes(damage(evaluator.to_bytes()))


def test_another_format_is_refused():
    stored = io.BytesIO()
    np.savez(stored, format=0)
    with pytest.raises(InvalidInput, match="another version"):
        Evaluator.from_bytes(stored.getvalue())


def test_a_later_corpus_in_another_order_gets_the_same_scores(evaluator, predictions):
    later = corpus_of(VOTES, Random(0).sample(OUTPUTS, len(OUTPUTS)))
    assert scores_of(predict(evaluator, later)) == pytest.approx(scores_of(predictions), abs=1e-3)


def test_outputs_on_prompts_that_came_after_training_are_scored(evaluator):
    later = OUTPUTS + [each | {"prompt_id": f"new {each['prompt_id']}"} for each in OUTPUTS]
    scores = scores_of(predict(evaluator, corpus_of(VOTES, later)))
    assert np.mean([scores[f"new q{each}", "strong"] > scores[f"new q{each}", "weak"] for each in range(25)]) > 0.9


def test_an_evaluator_that_was_stored_with_other_features_is_trained_again(evaluator, corpus):
    with np.load(io.BytesIO(stored := evaluator.to_bytes())) as archive:
        np.savez(older := io.BytesIO(), **dict(archive) | {"feature_names": archive["feature_names"][::-1]})
    assert (usable(corpus, stored) is not None, usable(corpus, older.getvalue())) == (True, None)
