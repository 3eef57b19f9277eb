import json

import pytest

from testbed import layouts
from testbed.harness import ok, refused
from testbed.layouts import battle, request, response

MT_BENCH = [
    "mtbench_model_answer_alpaca-13b.jsonl",
    "mtbench_question.jsonl",
    "mtbench_model_answer_gpt-3.5-turbo.jsonl",
]


@pytest.fixture
def lines(tmp_path):
    def save(name, *records):
        (tmp_path / name).write_text("\n".join(map(json.dumps, records)))
        return tmp_path / name

    return save


@pytest.fixture
def samples(shared_data):
    if not (folder := shared_data.parent / "formats").is_dir():
        pytest.skip(f"the other tools' sample files are not in {folder}")
    return folder


def added(answer):
    summary = ok(answer)
    return summary["outputs"], summary["votes"], summary["prompts"]


def exported(team, subject):
    return [json.loads(line) for line in team.owner.api.get(f"{team.path}/exports/{subject}").text.splitlines()]


def on_page(team, path, **fields):
    files = {"files": (path.name, path.read_bytes())}
    return team.owner.web.post(f"{team.path}/imports", files=files, data=fields, headers={"HX-Request": "true"})


def test_questions_alone_become_prompts_that_later_answers_find(team, lines):
    questions, answers = lines("q.jsonl", layouts.QUESTION), lines("a.jsonl", layouts.ANSWER)
    assert "together with its MT-Bench questions file" in refused(team.upload(answers), 400)
    assert added(team.upload(questions)) == (0, 0, 2)
    assert ok(team.upload(questions))["id"] is None
    assert added(team.upload(answers, open=True)) == (2, 0, 0)
    first = exported(team, "outputs")[0]
    assert (first["prompt"], first["category"], first["reference"], first["sealed"]) == ("2+2?", "math", "4", False)


def test_batches_that_reuse_ids_meet_on_the_text_of_their_prompts(team, lines):
    first = lines("in.jsonl", request("0", "Why?")), lines("out.jsonl", response("0", "So."))
    assert added(team.upload(*first)) == (1, 0, 1)
    requests = lines("in.jsonl", request("0", "How?"), request("1", "Why?"))
    responses = lines("out.jsonl", response("0", "Thus.", "plover"), response("1", "No.", "plover"))
    assert added(team.upload(responses, requests)) == (2, 0, 1)


def test_a_batchs_output_may_follow_its_input_later(team, lines):
    assert added(team.upload(lines("in.jsonl", request("a", "Why?")))) == (0, 0, 1)
    assert added(team.upload(lines("out.jsonl", response("a", "So.")))) == (1, 0, 0)


def test_battles_in_several_files_share_their_samples_and_never_import_twice(team, lines):
    monday = lines("monday.jsonl", *(battle(a=f"Take {number}.") for number in range(6)))
    tuesday = lines("tuesday.jsonl", battle(a="New.", judge="bo"), battle(a="Take 5.", judge="cy"))
    assert added(team.upload(monday)) == (7, 6, 1)
    assert added(team.upload(tuesday)) == (1, 2, 0)
    assert ok(team.upload(tuesday, monday))["id"] is None
    texts = {each["sample"]: each["output"] for each in exported(team, "outputs") if each["variant"] == "heron"}
    voted_on = {vote["voter"]: texts[vote["sample_a"]] for vote in exported(team, "votes")}
    assert (voted_on["bo"], voted_on["cy"]) == ("New.", "Take 5.")


def test_battles_posted_as_votes_bring_their_outputs(team):
    assert added(team.post("/votes", [battle()])) == (2, 1, 1)


def test_the_preview_names_the_tool_and_shows_no_output(team, lines):
    html = ok(on_page(team, lines("f.jsonl", battle())))
    assert "read as Chatbot Arena" in html
    assert "Because." not in html


def test_the_page_offers_the_columns_of_an_unknown_layout_and_takes_the_choice(team, lines):
    file = lines("heron.jsonl", {"ask": "Why?", "<reply>": "So."})
    asked = on_page(team, file, **{"column-prompt": "ask"})
    assert asked.status_code == 400
    assert '<option value="ask" selected>' in asked.text and '<option value="&lt;reply&gt;">' in asked.text
    other = on_page(team, lines("votes.jsonl", {"pick": "a"}), **{"column-prompt": "ask"})
    assert '<option value="ask" selected>' in other.text
    chosen = {"column-prompt": "ask", "column-output": "<reply>", "column-winner": ""}
    assert "Added 1 output" in ok(on_page(team, file, store="on", **chosen))


@pytest.mark.parametrize(
    ("names", "counts", "variants"),
    [
        (MT_BENCH, (320, 0, 160), ["alpaca-13b", "gpt-3.5-turbo"]),
        (["arenahard_model_answer_gpt-4-0314.jsonl", "arenahard_question.jsonl"], (50, 0, 99), ["gpt-4-0314"]),
        (["evalica_food.csv"], (0, 30, 0), ["Burger", "Pasta", "Pizza", "Sushi", "Tacos"]),
        (["lm_eval_samples.jsonl"], (10, 0, 10), ["lm_eval_samples"]),
        (["dpo_instruction_chosen_rejected.json"], (200, 100, 100), ["chosen", "rejected"]),
        (["alpacaeval_model_outputs.json"], (3, 0, 3), ["tern-small"]),
        (
            ["alpacaeval_model_outputs.json", "autoarena_tern-large.csv"],
            (6, 0, 3),
            ["autoarena_tern-large", "tern-small"],
        ),
        (["openai_batch_output.jsonl", "openai_batch_input.jsonl"], (2, 0, 2), ["tern-large"]),
        (["promptfoo_results.json"], (6, 0, 3), ["tern-large / brief", "tern-small / brief"]),
        (["chatbot_arena_battles.json"], (6, 3, 3), ["tern-large", "tern-small"]),
        (["chatbot_arena_one_hot.csv"], (6, 3, 3), ["tern-large", "tern-small"]),
    ],
)
def test_each_sample_file_imports_once(team, samples, names, counts, variants):
    files = [samples / name for name in names]
    first = team.upload(*files)
    assert (added(first), sorted(first.json()["variants"])) == (counts, variants)
    assert ok(team.upload(*reversed(files)))["id"] is None


def test_the_llmfao_sample_has_prompt_ids_voters_and_names(team, samples):
    file = samples / "evalica_llmfao.csv"
    assert added(team.upload(file))[1] == len(file.read_text().splitlines()) - 1
    vote = exported(team, "votes")[0]
    assert (vote["prompt_id"], vote["voter"], vote["variant_a"]) == ("8", "58", "Airoboros L2 70B")


def test_the_label_studio_sample_takes_its_variants_from_the_page(team, samples):
    file = samples / "labelstudio_pairwise_export.json"
    assert "--variant-a" in refused(team.upload(file), 400)
    html = ok(on_page(team, file, variant_a="tern-small", variant_b="tern-large", store="on"))
    assert "Added 6 outputs, 5 votes, 3 prompts and 2 variants." in html


def test_the_samples_of_battles_agree_on_their_outputs_and_keep_their_winners(team, samples):
    assert added(team.upload(samples / "chatbot_arena_battles.json", samples / "chatbot_arena_one_hot.csv")) == (
        6,
        6,
        3,
    )
    assert [vote["winner"] for vote in exported(team, "votes")] == ["a", "both_bad", "b", "a", "b", "tie"]


def test_questions_that_await_their_answers_outlast_the_rollback_of_another_import(team, lines):
    ok(team.upload(lines("q.jsonl", layouts.QUESTION)))
    mistake = team.stock()["id"]
    ok(team.owner.api.delete(f"{team.path}/imports/{mistake}", params={"confirm": mistake}))
    assert [prompt["outputs"] for prompt in team.get("/prompts")["items"]] == [0, 0]
