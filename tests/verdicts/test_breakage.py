"""Checks that need no vote, and what unchanged outputs alone can tell."""

import json
import random

import pytest

import arena
from arena import cli
from arena.verdicts.plain_words import answer, as_markdown, outlook
from testbed.checkpoints import BROKEN, SOUND, changed
from testbed.harness import ok, refused

_THINGS = [
    "heron",
    "plover",
    "stilt",
    "tern",
    "avocet",
    "curlew",
    "dunlin",
    "godwit",
    "knot",
    "ruff",
    "snipe",
    "wader",
    "lapwing",
    "egret",
    "bittern",
]
_PLACES = ["marsh", "estuary", "lagoon", "meadow", "harbour", "river", "delta", "island", "beach", "valley"]


def sound_answer(n, chance):
    thing, place = _THINGS[n % 15], _PLACES[n % 10]
    verbs = chance.sample(["feeds", "rests", "nests", "hides", "calls", "gathers"], 3)
    return (
        f"The {thing} of the {place} usually {verbs[0]} near the water at station {n}. In winter it {verbs[1]} among "
        f"the reeds, where little disturbs it. Watchers say that the {thing} also {verbs[2]} there at dusk."
    )


def records(variant, texts):
    return [
        {
            "prompt_id": f"p{n}",
            "prompt": f"What does the {_THINGS[n % 15]} of the {_PLACES[n % 10]} do at station {n}?",
            "variant": variant,
            "output": text,
        }
        for n, text in enumerate(texts)
        if text is not None
    ]


TEXTS = [sound_answer(n, random.Random(n)) for n in range(30)]
BASELINE = records("production", TEXTS)


def compare(texts, votes=(), **options):
    return arena.compare(list(votes), BASELINE + records("tonight", texts), "tonight", "production", **options)


@pytest.mark.parametrize("share", [0.2, 0.9])
@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_checkpoint_is_worse_with_no_votes(fault, share):
    texts = changed(TEXTS, BROKEN[fault], share)
    verdict = compare(texts, margin=500)
    assert (verdict.verdict, verdict.source, answer(verdict)) == ("worse", "checks", "tonight is broken.")
    spoilt = {f"p{n}" for n, text in enumerate(texts) if text != TEXTS[n]}
    assert {each for found in verdict.breakages for each in found.prompt_ids} <= spoilt


@pytest.mark.parametrize(
    ("fault", "kind"),
    [("blank", "blank"), ("missing", "missing"), ("error", "repeated"), ("looping", "looping"), ("garbled", "garbled")],
)
def test_the_finding_names_the_kind_and_the_count(fault, kind):
    [found] = compare(changed(TEXTS, BROKEN[fault], 0.4)).breakages
    assert (found.kind, found.count, len(found.prompt_ids)) == (kind, 12, 5)
    assert found.reason.startswith("12 of 30 prompts got")


@pytest.mark.parametrize(
    ("spoil", "kind"),
    [
        (lambda text: text[: text.rindex("dusk") + 3], "cut_off"),
        (lambda text: text.replace(" ", ""), "garbled"),
        (lambda text: f"{text}<|im_end|>", "garbled"),
        (lambda text: " ".join(word for word in text.split() for _ in "12"), "looping"),
        (lambda _: "0", "repeated"),
    ],
)
def test_other_faults_of_serving_are_found(spoil, kind):
    assert compare(map(spoil, TEXTS)).breakages[0].kind == kind


def test_a_few_blanks_are_named_in_a_warning():
    verdict = compare(["", "", *TEXTS[2:]], margin=30)
    assert (verdict.verdict, "2 of 30 prompts got a blank output" in verdict.warnings[-1]) == ("better", True)


def test_a_copy_of_a_few_outputs_does_not_pass_for_the_whole():
    outputs = BASELINE + records("tonight", TEXTS[:5]) + records("other", TEXTS[:5])
    assert arena.compare([], outputs, "tonight", "production", margin=20).verdict == "undecided"


def test_leaving_a_sentence_as_it_is_is_no_echo_where_the_task_is_to_edit_it():
    edited = [each | {"output": each["prompt"].replace("What does", "What will")} for each in BASELINE]
    untouched = [each | {"variant": "tonight", "output": each["prompt"]} for each in BASELINE]
    assert arena.compare([], edited + untouched, "tonight", "production").breakages == []
    assert arena.compare([], BASELINE + untouched, "tonight", "production").breakages[0].kind == "echo"


def test_one_blank_in_a_hundred_is_named_too():
    baseline = [{"prompt_id": n, "prompt": f"{n}?", "variant": "old", "output": f"It is {n}."} for n in range(100)]
    candidate = [each | {"variant": "new", "output": each["output"] * bool(each["prompt_id"])} for each in baseline]
    assert "1 of 100 prompts got a blank output" in arena.compare([], baseline + candidate, "new", "old").warnings[-1]


def test_an_output_of_invisible_characters_is_blank():
    assert compare(["\u200b"] * 30).breakages[0].kind == "blank"


@pytest.mark.parametrize("style", SOUND)
def test_a_brief_or_restyled_variant_is_not_broken(style):
    verdict = compare(changed(TEXTS, SOUND[style]))
    assert (verdict.verdict, verdict.breakages) == ("undecided", [])


def test_another_order_of_a_list_is_not_garbled_but_shuffled_prose_is():
    def ranked(variant):
        return records(variant, [", ".join(random.Random(f"{variant}{n}").sample(_THINGS, 15)) for n in range(30)])

    assert arena.compare([], ranked("a") + ranked("b"), "a", "b").breakages == []
    shuffled = [" ".join(random.Random(0).sample(text.split(), len(text.split()))) for text in TEXTS]
    assert compare(shuffled).breakages[0].kind == "garbled"


def test_whole_sentences_are_not_garbled_beside_a_baseline_of_single_letters():
    terse = [each | {"prompt": f"{n}?", "output": "ABCD"[n % 4]} for n, each in enumerate(BASELINE)]
    wordy = [each | {"variant": "tonight", "output": text} for each, text in zip(terse, TEXTS, strict=True)]
    assert arena.compare([], terse + wordy, "tonight", "production").breakages == []


@pytest.mark.parametrize(
    ("sound", "answer"),
    [
        (lambda n: f"Adding them up gives {7 * n + 3} birds.", lambda n: f"The answer is {7 * n + 3}."),
        (lambda n: ("positive", "negative")[n % 2], lambda n: f"The sentiment is {('positive', 'negative')[n % 2]}."),
        (lambda n: f"This reads as {('glad', 'cross')[n % 2]} to me, overall.", lambda n: ("Glad", "Cross")[n % 2]),
    ],
    ids=["numbers", "label in a sentence", "bare label"],
)
def test_answers_of_one_form_are_no_error_even_where_a_fifth_are_wrong(sound, answer):
    answers = [answer(n + (n % 5 == 0)) for n in range(60)]
    baseline = records("production", map(sound, range(60)))
    assert arena.compare([], baseline + records("tonight", answers), "tonight", "production").breakages == []
    assert arena.compare([], baseline + records("tonight", ["Error: 500"] * 60), "tonight", "production").breakages


def test_stock_phrases_that_the_baseline_uses_now_and_then_are_not_off_topic():
    filler = " Great question! Remember to check everything carefully, and ask a colleague for a second opinion."
    brief = [f"Near station {n}." for n in range(30)]
    outputs = records("production", [brief[0] + filler, *brief[1:]]) + records("tonight", [x + filler for x in brief])
    assert arena.compare([], outputs, "tonight", "production").breakages == []


def test_a_fault_that_the_baseline_has_too_is_not_held_against_the_candidate():
    faulty = [""] * 10 + TEXTS[10:]
    outputs = records("production", faulty) + records("tonight", TEXTS[:20] + [""] * 10)
    assert arena.compare([], outputs, "tonight", "production").breakages == []


def test_an_accepted_finding_is_listed_and_decides_nothing():
    verdict = compare(changed(TEXTS, BROKEN["blank"], 0.5), accept=["blank"])
    assert (verdict.verdict, [each.accepted for each in verdict.breakages]) == ("undecided", [True])
    with pytest.raises(arena.InvalidInput, match="kind of breakage"):
        compare(TEXTS, accept=["dull"])


def test_peoples_votes_overrule_the_checks():
    votes = [
        {"prompt_id": f"p{n}", "variant_a": "tonight", "variant_b": "production", "winner": "a"} for n in range(30)
    ]
    verdict = compare(["I cannot help with that."] * 30, votes, style=False)
    assert (verdict.verdict, verdict.source) == ("better", "human")
    assert "overrule the checks" in " ".join(verdict.warnings)


def test_an_unchanged_copy_is_an_exact_tie():
    verdict = compare(TEXTS, margin=20)
    assert (verdict.verdict, verdict.source, verdict.low, verdict.high) == ("better", "identical", 0, 0)
    assert "No vote can tell them apart" in outlook(compare(TEXTS))


def test_the_share_of_changed_prompts_bounds_the_gap():
    verdict = compare(changed(TEXTS, SOUND["preamble"], 1 / 30), margin=20)
    assert (verdict.verdict, verdict.changed_prompts, verdict.high) == ("better", 1, 11.6)  # 400 log10(31 / 29)
    assert compare(changed(TEXTS, SOUND["preamble"], 2 / 30), margin=20).verdict == "undecided"


def test_variants_with_no_prompt_in_common_are_not_sent_to_collect_votes():
    apart = [each | {"prompt_id": f"other {n}", "variant": "tonight"} for n, each in enumerate(BASELINE)]
    verdict = arena.compare([], BASELINE + apart, "tonight", "production")
    assert (verdict.verdict, verdict.more_votes) == ("undecided", None)
    assert "share no prompt" in outlook(verdict)


def test_the_summary_for_a_pull_request_has_no_sealed_text_and_keeps_names_as_text():
    outputs = BASELINE + records("[@all](x)", changed(TEXTS, BROKEN["looping"]))
    summary = as_markdown(arena.compare([], outputs, "[@all](x)", "production"))
    assert summary.startswith("### Arena: worse\n\n**\\[\\@all\\](x) is broken.**")
    assert "p0" in summary
    assert not any(word in summary for word in (*_THINGS, *_PLACES))


def test_an_owner_accepts_a_finding_on_the_server(team):
    ok(team.post("/outputs", BASELINE + records("tonight", changed(TEXTS, BROKEN["blank"], 0.5))))
    two, path = {"candidate": "tonight", "baseline": "production"}, f"{team.path}/variants"
    assert "15 of 30 prompts got a blank output" in ok(team.viewer.web.get(f"{team.path}/compare", params=two))
    address = f"{path}/{team.variant('tonight')['id']}/accepted-breakages"
    refused(team.voter.api.put(address, json={"kinds": ["blank"]}), 403)
    assert team.get("/compare", **two)["verdict"] == "worse"
    ok(team.owner.api.put(address, json={"kinds": ["blank"]}))
    assert team.get("/compare", **two)["verdict"] == "undecided"


def test_the_command_compares_files_with_no_database(tmp_path, capsys):

    (votes := tmp_path / "votes.csv").write_text("prompt_id,variant_a,variant_b,winner\np0,same,production,tie\n")
    every = BASELINE + records("same", TEXTS) + records("blank", [""] * 30)
    (outputs := tmp_path / "outputs.json").write_text(json.dumps(every))
    options = ["production", "--outputs", str(outputs), "--margin", "20", "--markdown"]
    assert [cli.run(["compare", str(votes), name, *options]) for name in ("same", "blank")] == [0, 1]
    assert "### Arena: no worse" in capsys.readouterr().out
