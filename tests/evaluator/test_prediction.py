import dataclasses
import json

import pytest
from msgspec.structs import asdict, replace

import arena
from arena.evaluator.forecasts import with_predictions
from arena.evaluator.prediction import newcomers_of, predict
from arena.evaluator.structs import OnRecord, PairForecast, Recorded
from arena.ratings.held_out import held_out
from arena.ratings.leaderboard import board_of
from arena.verdicts.decision import OfOutputs, verdict_of
from testbed.text_arenas import simulated_arena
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
    board, found = board_of(corpus.dataset, baseline="v2").standings, newcomers_of(evaluator, corpus)
    facts = {"forecast_id": 1, "version": 1, "made_at": None, "inputs": 0, "superseded": False}
    recorded = [Recorded(**asdict(each), **facts, trusted=True, in_use=True) for each in found.predictions]
    pinned = rows_of(with_predictions(board, OnRecord(recorded, [], evaluator.card)))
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
def test_a_trusted_evaluator_gives_verdicts(corpus, evaluator, candidate, baseline, margin, call):
    verdict = verdict_by(evaluator, corpus, candidate, baseline, margin=margin)
    assert (verdict.verdict, verdict.source) == (call, "predicted")


def verdict_by(evaluator, corpus, candidate, baseline, **options):
    forecast = PairForecast(newcomers_of(evaluator, corpus).scored, evaluator.card, [candidate], [])
    return verdict_of(corpus.dataset, candidate, baseline, OfOutputs(corpus, forecast), checks=False, **options)


def test_an_untrusted_evaluator_decides_nothing(corpus, evaluator):
    untrusted = dataclasses.replace(evaluator, card=replace(evaluator.card, trusted=False))
    assert verdict_by(untrusted, corpus, "strong", "v0").verdict == "undecided"


def test_the_first_vote_keeps_the_prediction_in_the_verdict():
    lost = {"prompt_id": "q0", "variant_a": "strong", "variant_b": "v0", "winner": "b"}
    verdict = arena.compare([*VOTES, lost], OUTPUTS, "strong", "v0")
    assert (verdict.verdict, verdict.source) == ("better", "combined")


def test_a_prediction_from_before_the_baselines_votes_decides_nothing(corpus, evaluator):
    forecast = PairForecast(newcomers_of(evaluator, corpus).scored, evaluator.card, ["strong", "v0"], [])
    verdict = verdict_of(corpus.dataset, "strong", "v0", OfOutputs(corpus, forecast))
    assert (verdict.verdict, verdict.difference) == ("undecided", None)


def test_the_margin_does_not_move_the_estimate():
    cast = [{"prompt_id": f"q{n}", "variant_a": "weak", "variant_b": "v1", "winner": "ab"[n % 2]} for n in range(20)]
    first, second = (arena.compare(VOTES + cast, OUTPUTS, "weak", "v1", margin=margin) for margin in (0, 500))
    assert (first.source, first.difference) == (second.source, second.difference)


def test_a_few_changed_outputs_get_a_far_narrower_interval_than_a_new_variant(evaluator):
    near = outputs_of("v3", variant="near")[5:] + outputs_of("strong", variant="near")[:5]
    corpus = corpus_of(VOTES, OUTPUTS + near)
    close, far = (verdict_by(evaluator, corpus, each, "v3") for each in ("near", "strong"))
    assert close.difference > 0
    assert close.high - close.low < (far.high - far.low) / 2


@pytest.mark.parametrize("damage", [lambda answer: "", lambda answer: answer[: len(answer) // 4]], ids=["blank", "cut"])
def test_damage_loses_where_voters_always_choose_the_shorter(damage):
    votes, outputs = simulated_arena(dict.fromkeys("xyz", 0.5), list("xyz"), prompts=30, votes=200, words=80)
    length = {(each["prompt_id"], each["variant"]): len(each["output"]) for each in outputs}
    for vote in votes:
        vote["winner"] = min("ab", key=lambda side: length[vote["prompt_id"], vote[f"variant_{side}"]])
    damaged = [each | {"variant": "damaged", "output": damage(each["output"])} for each in outputs[::3]]
    predictions = arena.predict(votes, outputs + damaged, style=False)
    assert predictions.standings[-1].variant == "damaged"
    assert (predictions.card.simple_rule, predictions.card.simple_rule_accuracy > 0.9) == ("Shorter wins", True)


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
        dataset = rule(replace(corpus.dataset, open_prompts=numbers))
        row = rows_of(predict(evaluator, replace(corpus, dataset=dataset)))["weak"]
        return row.rating, row.raw_rating

    assert rating(tuned, held_out) == rating(OUTPUTS, held_out)
    assert rating(tuned, lambda every: replace(every, left_out=None))[0] > rating(tuned, held_out)[0] + 50
