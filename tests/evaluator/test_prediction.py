import dataclasses
import json

import pytest
from msgspec.structs import replace

import arena
from arena.evaluator.forecasts import forecast, with_predictions
from arena.evaluator.prediction import predict
from arena.ratings.held_out import held_out
from arena.ratings.leaderboard import board_of
from arena.verdicts.decision import verdict_of
from tests.evaluator.arenas import OUTPUTS, VOTES, corpus_of, outputs_of, rows_of, with_answers

FILLER = " It is worth bearing in mind that much more could be said. I hope that this turns out to be helpful."


def warnings_on(variant, predictions):
    return " ".join(warning for warning in predictions.warnings if warning.startswith(variant))


def test_variants_without_votes_are_placed_by_their_outputs(predictions):
    rows = rows_of(predictions)
    assert rows["strong"].rating > rows["v3"].rating > rows["weak"].rating
    assert rows["strong"].low < rows["v7"].rating < rows["strong"].high
    assert (rows["strong"].source, rows["strong"].votes, predictions.unrated) == ("predicted", 0, [])
    assert not warnings_on("strong", predictions)


def test_rows_from_votes_keep_their_ratings_and_intervals(predictions):
    for row in arena.rank(VOTES, OUTPUTS).standings:
        ranks = {name: getattr(row, name) for name in ("rank", "rank_best", "rank_worst")}
        assert replace(rows_of(predictions)[row.variant], **ranks) == row


def test_ranks_run_through_both_kinds_of_row(predictions):
    assert [row.rank for row in predictions.standings] == list(range(1, 11))
    assert rows_of(predictions)["strong"].trusted is True
    assert all(1 <= row.rank_best <= row.rank <= row.rank_worst <= 10 for row in predictions.standings)


def test_raw_predictions_match_the_raw_rating_beside_controlled_ones(evaluator, corpus, predictions):
    raw = predict(evaluator, corpus, style=False)
    assert rows_of(raw)["weak"].rating == rows_of(predictions)["weak"].raw_rating


def test_a_pinned_baseline_moves_predictions_with_the_rest(evaluator, corpus, predictions):
    board = board_of(corpus.snapshot, baseline="v2").standings
    pinned = rows_of(with_predictions(board, forecast(corpus, evaluator, lambda _: None).predictions, []))
    free = rows_of(predictions)
    assert pinned["weak"].margin > free["weak"].margin
    assert pinned["weak"].rating - 1000 == pytest.approx(free["weak"].rating - free["v2"].rating, abs=0.2)


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda answer: answer + FILLER * 2,
        lambda answer: FILLER + " " + answer,
        lambda answer: f"{answer} {answer}",
        lambda answer: "## Answer ✨\n- **" + answer.replace(". ", ".**\n- **") + "**",
    ],
    ids=["filler after", "filler before", "said twice", "markdown"],
)
def test_restyling_a_variant_does_not_lift_its_controlled_prediction(evaluator, predictions, rewrite):
    dressed = predict(evaluator, corpus_of(VOTES, with_answers("weak", rewrite)))
    assert rows_of(dressed)["weak"].rating <= rows_of(predictions)["weak"].rating + 10


def test_copies_of_a_variant_do_not_move_it(evaluator, predictions):
    copies = [output for copy in "abc" for output in outputs_of("weak", variant=copy)]
    rows = rows_of(predict(evaluator, corpus_of(VOTES, OUTPUTS + copies)))
    assert rows["weak"].rating == rows["a"].rating == rows_of(predictions)["weak"].rating


def test_a_newcomer_is_not_marked_down_where_variants_have_several_like_samples():
    again = [output | {"sample": 1, "output": output["output"] + " So."} for output in OUTPUTS]
    rows = rows_of(arena.predict(VOTES, OUTPUTS + again))
    assert rows["strong"].low < rows["v7"].rating < rows["strong"].high
    assert rows["strong"].high - rows["strong"].low < 400


def test_a_variant_unlike_any_voted_on_is_warned_of(evaluator):
    foreign = corpus_of(VOTES, with_answers("weak", lambda answer: "鷺は浅瀬を歩く。" * 9))
    assert "unlike anything voted on" in warnings_on("weak", predict(evaluator, foreign))


def test_a_variant_that_answers_some_prompts_is_warned_of(evaluator):
    partial = corpus_of(VOTES, OUTPUTS + outputs_of("weak", variant="partial")[:5])
    assert "only 5 of the 25 prompts" in warnings_on("partial", predict(evaluator, partial))


def test_a_variant_on_prompts_of_its_own_stays_unrated(evaluator):
    alone = {"prompt_id": "own", "prompt": "Why?", "variant": "alone", "output": "Because."}
    predictions = predict(evaluator, corpus_of(VOTES, [*OUTPUTS, alone]))
    assert predictions.unrated == ["alone"]
    assert "shares no prompt" in warnings_on("alone", predictions)


@pytest.mark.parametrize(
    ("candidate", "baseline", "margin", "call"),
    [
        ("strong", "v0", 0, "better"),
        ("weak", "v7", 0, "worse"),
        ("weak", "v1", 0, "undecided"),
        ("weak", "v1", 400, "better"),
    ],
)
def test_a_trusted_evaluator_gives_verdicts(corpus, predictions, candidate, baseline, margin, call):
    verdict = verdict_of(corpus.snapshot, candidate, baseline, margin=margin, board=predictions)
    assert (verdict.verdict, verdict.source) == (call, "predicted")


def verdict_with(corpus, evaluator, **card):
    board = predict(dataclasses.replace(evaluator, card=replace(evaluator.card, **card)), corpus)
    return verdict_of(corpus.snapshot, "strong", "v0", board=board).verdict


def test_a_record_that_holds_only_for_raw_ratings_decides_nothing_under_style_control(corpus, evaluator):
    by_chance = replace(evaluator.card.style_controlled, beats_chance=False)
    assert verdict_with(corpus, evaluator, style_controlled=by_chance) == "undecided"


def test_an_untrusted_evaluator_decides_nothing(corpus, evaluator):
    assert verdict_with(corpus, evaluator, trusted=False) == "undecided"


def test_a_verdict_on_an_unknown_variant_is_refused(corpus, predictions):
    with pytest.raises(arena.InvalidInput, match="no variant 'ghost'"):
        verdict_of(corpus.snapshot, "ghost", "v0", board=predictions)


def test_the_library_predicts_from_files_and_ignores_reasoning(tmp_path, predictions):
    outputs = with_answers("weak", lambda answer: f"<think>Let me see.</think>{answer}")
    for name, records in (("votes", VOTES), ("outputs", outputs)):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    result = arena.predict(tmp_path / "votes.jsonl", tmp_path / "outputs.jsonl").to_dict()
    assert result == predictions.to_dict()
    assert len(result["scores"]) == len(OUTPUTS)
    assert list(result["scores"][0]) == ["prompt_id", "variant", "sample", "score"]


def test_the_library_refuses_too_few_votes():
    with pytest.raises(arena.InvalidInput, match="90 more votes"):
        arena.predict(VOTES[:10], OUTPUTS)


def test_real_votes_give_a_trusted_card(shared_data):
    votes = (shared_data / "llmfao" / "votes.jsonl").read_text().splitlines()
    card = arena.predict(map(json.loads, votes[::7]), shared_data / "llmfao" / "outputs.jsonl").card
    assert card.trusted
    assert card.accuracy > 0.69


def test_outputs_on_open_prompts_do_not_move_a_prediction(evaluator):
    strong = {each["prompt_id"]: each["output"] for each in outputs_of("strong")}
    opened = sorted(strong)[:12]
    tuned = [
        each | {"output": strong[each["prompt_id"]]}
        if each["variant"] == "weak" and each["prompt_id"] in opened
        else each
        for each in OUTPUTS
    ]

    def rating(outputs, rule):
        corpus = corpus_of(VOTES, outputs)
        numbers = frozenset(number for number, key in corpus.prompt_ids.items() if key in opened)
        snapshot = rule(replace(corpus.snapshot, open_prompts=numbers))
        row = rows_of(predict(evaluator, replace(corpus, snapshot=snapshot)))["weak"]
        return row.rating, row.raw_rating

    assert rating(tuned, held_out) == rating(OUTPUTS, held_out)
    assert rating(tuned, lambda every: replace(every, left_out=None))[0] > rating(tuned, held_out)[0] + 50
