import csv
import io
import json
from datetime import UTC, datetime

import pytest

import arena
from arena.errors import InvalidInput
from arena.records import transcript
from testbed import layouts
from testbed.layouts import annotation, battle, chat, request, response, task
from testbed.reading import read, refusal

SIDES = ("heron", "plover")
BOTH = [("Why?", "heron", 0, "Because."), ("Why?", "plover", 0, "No.")]
ONE_HOT = "model_a,model_b,prompt,response_a,response_b,winner_model_a,winner_model_b,winner_tie\n"


def answers(result):
    return [
        (transcript(each.conversation) if each.conversation else each.prompt_id, each.variant, each.sample, each.output)
        for each in result.outputs
    ]


def of_votes(result, *fields):
    return [tuple(vote[field] for field in fields) for vote in result.votes]


def as_csv(*records):
    writer = csv.DictWriter(text := io.StringIO(), records[0])
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def test_alpaca_eval_gives_the_generator_the_data_set_and_the_input(lines):
    result = read(lines(layouts.ALPACA, layouts.ALPACA | {"input": "Sky is blue."}))
    assert answers(result) == [BOTH[0], ("Why?\n\nSky is blue.", "heron", 0, "Because.")]
    assert result.outputs[0].category == "koala"


def test_a_file_with_arenas_own_fields_is_not_taken_for_another_tools(lines):
    assert answers(read(lines(layouts.ALPACA | {"prompt": "How?", "variant": "stilt"}))) == [
        ("How?", "stilt", 0, "Because.")
    ]


@pytest.mark.parametrize("order", [list, reversed])
def test_each_turn_of_mt_bench_is_a_prompt_whichever_file_comes_first(lines, order):
    first, second = order([lines(layouts.QUESTION, name="q.jsonl"), lines(layouts.ANSWER)])
    result = read(first, beside=[second])
    assert answers(result) == [("2+2?", "heron", 0, "Four."), ("user: 2+2?\n\nuser: Doubled?", "heron", 0, "Eight.")]
    assert [(each.task.prompt_id, each.category, each.reference) for each in result.prompts] == [
        ("q7-t1", "math", "4"),
        ("q7-t2", "math", None),
    ]


def test_mt_bench_choices_are_samples_and_a_failed_turn_is_reported(lines):
    choices = [{"turns": [{"content": "Four."}]}, {"turns": ["$ERROR$"]}, {"turns": ["4"]}]
    result = read(lines(layouts.ANSWER | {"question_id": "ab12", "choices": choices}))
    assert answers(result) == [("ab12", "heron", 0, "Four."), ("ab12", "heron", 2, "4")]
    assert result.warnings == ["f.jsonl, row 1: a request failed, so its turn is left out."]


@pytest.mark.parametrize(
    "content",
    [
        "Because.",
        {"thought": "Hm.", "answer": "Because."},
        [{"type": "reasoning", "text": "Hm."}, {"type": "text", "text": "Because.", "image": None}],
    ],
)
def test_content_may_be_text_an_object_or_a_list_of_parts(lines, content):
    assert answers(read(lines(layouts.hard_answer(content)))) == BOTH[:1]
    assert answers(read(lines(battle(a=content)))) == BOTH


def test_a_batch_is_joined_on_its_ids_and_what_failed_is_reported(lines):
    requests = lines(*(request(id, f"{id}?") for id in "abcde"), name="in.jsonl")
    expired = {"custom_id": "a", "response": None, "error": {"code": "batch_expired"}}
    throttled = {"custom_id": "c", "response": {"status_code": 429, "body": {}}}
    result = read(lines(response("b", "B."), expired, throttled, response("d", None)), beside=[requests])
    assert answers(result) == [("b?", "heron", 0, "B.")]
    assert result.warnings == [
        "f.jsonl, row 2: left out, as the request failed ('batch_expired').",
        "f.jsonl, row 3: left out, as the request failed ('429').",
        "f.jsonl, row 4: a response holds no text, so it is left out.",
        "in.jsonl, row 5: left out, as the request has no response.",
        "in.jsonl: these columns are ignored: 'method'.",
    ]


def test_a_batchs_answer_that_was_cut_off_is_marked_and_one_that_was_filtered_is_left_out(lines):
    responses = [response(finish, "It begi") for finish in ("stop", "length", "content_filter")]
    for each in responses:
        each["response"]["body"]["choices"][0]["finish_reason"] = each["custom_id"]
    requests = lines(*(request(each["custom_id"], f"{each['custom_id']}?") for each in responses), name="in.jsonl")
    result = read(lines(*responses), beside=[requests])
    assert [bool(each.cut_off) for each in result.outputs] == [False, True]
    assert "row 3: a response is not whole ('content_filter')" in result.warnings[0]


def test_a_batch_of_the_responses_endpoint_is_read_too(lines):
    requests = lines({"custom_id": "a", "body": {"input": "Why?"}}, name="in.jsonl")
    output = [{"type": "reasoning"}, {"type": "message", "content": [{"type": "output_text", "text": "Because."}]}]
    responses = lines({"custom_id": "a", "response": {"body": {"model": "heron", "output": output}}})
    assert answers(read(responses, beside=[requests])) == BOTH[:1]


def test_a_batch_is_refused_if_an_id_has_no_request_or_two(lines):
    one, other = lines(request("a", "Why?"), name="1.jsonl"), lines(request("a", "How?"), name="2.jsonl")
    assert refusal(lines(response("z", "So.")), beside=[one]).startswith("f.jsonl, row 1: no request")
    assert "stands for two prompts" in refusal(lines(response("a", "So.")), beside=[one, other])


def test_promptfoo_keeps_an_output_that_failed_an_assertion_and_reports_a_failed_request(saved):
    results = [
        layouts.PROMPTFOO | {"success": False, "error": "Expected a poem"},
        layouts.PROMPTFOO | {"prompt": {"label": "long"}, "response": {"output": {"n": 1}}, "vars": {"b": 2, "a": "x"}},
        layouts.PROMPTFOO | {"response": {"error": "timeout"}},
    ]
    result = read(saved(json.dumps({"results": {"version": 3, "results": results}}), "f.json"))
    assert answers(result) == [
        ("Why?", "heron / brief", 0, "Because."),
        ("a: x\n\nb: 2", "heron / long", 0, '{\n  "n": 1\n}'),
    ]
    assert (result.outputs[0].prompt_id, result.outputs[0].cost, result.outputs[0].latency_ms) == (None, 0.002, 410)
    assert result.warnings == ["f.json, results, row 3: left out, as the request failed ('timeout')."]


def test_long_templates_that_begin_alike_are_different_variants(lines):
    results = [layouts.PROMPTFOO | {"prompt": {"label": "Be brief.\n" * 40 + end}} for end in "ab"]
    assert len({each.variant for each in read(lines(*results)).outputs}) == 2


def test_harness_samples_take_the_files_name_and_count_once_for_all_filters(lines):
    result = read(lines(layouts.HARNESS, layouts.HARNESS | {"filter": "loose"}, name="heron.jsonl"))
    assert answers(result) == [("Q: 2+2?\nA:", "heron", 0, " 4")]
    assert result.outputs[0].reference == "4"
    assert "likelihoods" in refusal(lines(layouts.HARNESS | {"resps": [[["-1.5", "False"]]]}))


def test_different_answers_of_a_variant_become_samples_and_votes_point_at_them(lines):
    result = read(lines(battle(), battle(a="So.", question_id="c2", winner="tie (bothbad)"), battle()))
    assert answers(result) == [*BOTH, ("Why?", "heron", 1, "So.")]
    assert of_votes(result, "winner", "sample_a", "sample_b") == [("a", 0, 0), ("both_bad", 1, 0), ("a", 0, 0)]
    assert of_votes(result, "voter", "time")[0] == ("ana", datetime(2025, 10, 9, 8, 53, 20, tzinfo=UTC))


def test_a_battle_is_about_the_turn_that_it_names(lines):
    sides = {"conversation_a": chat("1?", "A1", "2?", "A2"), "conversation_b": chat("1?", "B1", "2?", "B2")}
    result = read(lines(battle(turn=1, **sides), battle(turn=2, **sides)))
    assert [each[::3] for each in answers(result)[::2]] == [("1?", "A1"), ("user: 1?\n\nuser: 2?", "A2")]
    assert [[step.content for step in each.steps] for each in result.outputs] == [[], [], ["A1", "2?"], ["B1", "2?"]]


@pytest.mark.parametrize(
    "cell",
    [
        json.dumps(chat("Why?", "Because.")),
        str(chat("Why?", "Because.")),
        "[{'role': 'user', 'content': 'Why?'}\n {'role': 'assistant', 'content': array([{'type': 'text', "
        "'text': 'Because.', 'image': None}],\n   dtype=object)}]",
    ],
)
def test_a_cell_may_hold_a_conversation_as_json_python_or_numpy_prints_it(saved, cell):
    assert answers(read(saved(as_csv(battle(conversation_a=cell))))) == BOTH


def test_text_that_looks_like_an_array_is_kept_inside_a_literal(saved):
    text = "it's array([{} {}], dtype=object) or 'a' \"b\""
    assert read(saved(as_csv(battle(a=text)))).outputs[0].output == text


def test_one_hot_battles_hold_lists_of_turns_or_plain_text(saved):
    rows = (
        'heron,plover,"[""Why?""]","[""Because.""]",[\'No.\'],0,1,0\nheron,plover,List?,"[1, 2]",[3],0,0.00,1.0E+00\n'
    )
    result = read(saved(ONE_HOT + rows))
    assert answers(result) == [*BOTH, ("List?", "heron", 0, "[1, 2]"), ("List?", "plover", 0, "[3]")]
    assert of_votes(result, "winner") == [("b",), ("tie",)]
    assert refusal(saved(ONE_HOT + "heron,plover,Why?,So.,No.,1,1,0")).startswith("f.csv, row 2: exactly one of")


def test_beside_a_list_of_turns_a_reply_may_be_plain_but_not_missing_or_broken(saved):
    row = ONE_HOT + 'heron,plover,"[""Why?""]","[""Because.""]",{},1,0,0'
    assert answers(read(saved(row.format("No.")))) == BOTH
    for missing in ("", "[null]"):
        assert read(saved(row.format(missing))).warnings == ["f.csv, row 2: left out, as one side has no answer."]
    assert refusal(saved(row.format("['No"))) == "f.csv, row 2: response_b must be a list."


def test_lists_of_replies_to_a_plain_prompt_are_kept_with_a_warning(saved):
    result = read(saved(ONE_HOT + "heron,plover,A list?,['a'],['b'],1,0,0"))
    assert [each.output for each in result.outputs] == ["['a']", "['b']"]
    assert "look like lists of turns" in result.warnings[0]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"a": None}, "has no text"),
        ({"a": [{"type": "image", "image": "x.png"}]}, "holds an image"),
        ({"model_b": "heron"}, "against itself"),
        ({"conversation_b": chat("How?", "So.")}, "asked different things"),
    ],
)
def test_a_battle_that_cannot_count_is_left_out_with_a_warning(lines, changes, cause):
    result = read(lines(battle(), battle(**changes)))
    assert (answers(result), len(result.votes)) == (BOTH, 1)
    assert result.warnings[0].startswith("f.jsonl, row 2: left out") and cause in result.warnings[0]


def test_votes_without_texts_keep_their_prompt_and_voter(saved):
    battles = saved("question_id,model_a,model_b,winner,judge\n8,heron,plover,tie,58\n")
    llmfao = saved("prompt,model_x,model_y,worker,winner,left,right\n8,1,2,58,tie,heron,plover\n", "g.csv")
    result = read(battles, beside=[llmfao])
    assert of_votes(result, "prompt_id", "voter", "variant_a") == [("8", "58", "heron")] * 2


def test_label_studio_needs_the_sides_named_and_leaves_out_what_was_cancelled(lines):
    file = lines(task(annotation("right"), annotation("left", was_cancelled=True)))
    assert "--variant-a" in refusal(file)
    result = read(file, sides=SIDES)
    assert answers(result) == BOTH
    assert of_votes(result, "winner", "voter", "criterion") == [("b", "3", "overall")]
    assert result.warnings == ["f.jsonl, row 1: a cancelled annotation is left out."]


def test_label_studio_takes_names_from_the_task_and_criteria_from_several_controls(lines):
    result = read(lines(task(annotation("left"), annotation("left", "right"), model_a="heron", model_b="plover")))
    assert answers(result) == BOTH
    assert of_votes(result, "criterion", "winner") == [("truth", "a"), ("truth", "a"), ("tone", "b")]


@pytest.mark.parametrize(
    "pair",
    [
        layouts.PAIR,
        {"instruction": "Why?", "input": "", "output": "Ignored.", "chosen": "Because.", "rejected": "No."},
        {"chosen": chat("Why?", "Because."), "rejected": chat("Why?", "No.")},
        {"prompt": chat("Why?"), "chosen": chat("", "Because.")[1:], "rejected": chat("", "No.")[1:]},
        {"chosen": "\n\nHuman: Why?\n\nAssistant: Because.", "rejected": "\n\nHuman: Why?\n\nAssistant: No."},
        layouts.PAIR | {"chosen": "'Because.", "escaped": "chosen"},
    ],
)
def test_the_chosen_answer_wins_against_the_rejected_one(lines, pair):
    result = read(lines(pair), sides=SIDES)
    assert answers(result) == BOTH
    assert of_votes(result, "variant_a", "winner") == [("heron", "a")]


def test_pairs_that_name_no_variants_are_called_chosen_and_rejected(lines):
    assert of_votes(read(lines(layouts.PAIR)), "variant_a", "variant_b") == [("chosen", "rejected")]


def test_the_library_ranks_a_file_of_battles_with_its_own_outputs(lines):
    file = lines(*[battle()] * 3, battle(winner="model_b"))
    standings = arena.rank(file, file).to_dict()
    assert (standings["votes"], standings["prompts"], standings["style_control"]) == (4, 1, True)


def damaged(value):
    """Every copy of a record with one value in it replaced by something of another shape."""
    yield from (None, "", 7, [], [[1]], {"x": "\ud800"}, "[{", "\0\ud800")
    if isinstance(value, dict):
        yield from (value | {key: bad} for key in value for bad in damaged(value[key]))
    elif isinstance(value, list | tuple):
        yield from ([*value[:at], bad, *value[at + 1 :]] for at in range(len(value)) for bad in damaged(value[at]))


@pytest.mark.parametrize(
    "record",
    [
        *(layouts.ALPACA, layouts.QUESTION, layouts.ANSWER, layouts.HARD_QUESTION, layouts.hard_answer("So.")),
        *(layouts.HARNESS, layouts.PROMPTFOO, layouts.PAIR, request("a", "Why?"), response("a", "So.")),
        *(battle(turn=1), task(annotation("left"))),
        {"prompt": ["Why?"], "response_a": ["So."], "response_b": ["No."], "winner_model_a": 1},
    ],
)
def test_a_damaged_record_is_refused_by_name_or_leaves_the_sound_one_whole(lines, record):
    def held(*records):
        result = read(lines(*records), sides=SIDES)
        texts = [(each.variant, each.output) for each in result.outputs]
        return texts + [vote["winner"] for vote in result.votes] + result.prompts

    sound, accepted = held(record), 0
    assert sound
    for bad in damaged(record):
        try:
            found = held(record, bad)
        except InvalidInput as error:
            assert str(error).startswith("f.jsonl")
        else:
            assert all(each in found for each in sound)
            accepted += 1
    assert accepted
