import json
import re

import numpy as np
import pytest

import arena
from arena.explanations.topics import topics_of
from testbed.harness import ok
from testbed.planted import PHRASE, planted

SUBJECTS = {
    "birds": "heron plover marsh feather wading nest",
    "tax": "invoice refund deduction receipt income ledger",
    "baking": "flour yeast dough oven crust knead",
}
TWO = {"candidate": "new", "baseline": "old"}


def invented(prompts=90):
    generator = np.random.default_rng(0)

    def text(subject, words):
        return " ".join(generator.choice(SUBJECTS[subject].split(), words))

    questions = [(subject, f"Tell of {text(subject, 5)}") for subject in [*SUBJECTS] * (prompts // 3)]
    return [
        {"prompt_id": f"p{number}", "prompt": question, "category": subject, "variant": variant}
        | {"output": text(subject, generator.integers(20, 60)) + "." + "\n```\nx = 1\n```" * (generator.random() < 0.5)}
        for number, (subject, question) in enumerate(questions)
        for variant in "abc"
    ]


def simulated(cause, seed=0):
    return planted(invented(), cause, np.random.default_rng(seed), votes=400)


@pytest.mark.parametrize("cause", ["phrase", "category", "code block"])
def test_a_planted_cause_is_the_first_reason(cause):
    votes, outputs, category = simulated(cause)
    explanation = arena.explain(votes, outputs, "new", "old")
    first = explanation.reasons[0]
    assert first.name == {"phrase": f"the phrase “{PHRASE[:-1]}”", "category": category}.get(cause, "a code block")
    assert first.low < first.points < first.high < 0
    assert explanation.unexplained == pytest.approx(explanation.gap.points - first.points, abs=0.2)
    swapped = arena.explain(votes[::-1], outputs[::-1], "old", "new").reasons[0]
    assert (swapped.name, swapped.points) == (first.name, pytest.approx(-first.points, abs=0.2))


def test_a_habit_that_voters_do_not_mind_is_a_difference_and_no_reason():
    votes, outputs, _ = simulated("nothing")
    for each in outputs[1::6]:
        each["output"] += f" {PHRASE}"
    explanation = arena.explain(votes, outputs, "new", "old")
    [habit] = [each for each in explanation.differences if "hope" in each.name]
    assert (habit.candidate, habit.baseline, habit.worth, explanation.reasons) == (0.5, 0, None, [])


def test_a_variant_with_no_votes_gets_reasons_from_the_votes_on_others():
    votes, outputs, _ = simulated("phrase")
    tonight = [each | {"variant": "tonight", "output": f"{each['output']} {PHRASE}"} for each in outputs[::3]]
    explanation = arena.explain(votes, outputs + tonight, "tonight", "old")
    assert (explanation.gap.source, explanation.reasons[0].kind) == ("predicted", "phrase")
    assert (
        {each.source for each in explanation.regressions}
        == {each.gap.source for each in explanation.slices}
        == {"predicted"}
    )


def test_prompts_with_no_category_are_grouped_by_their_words():
    votes, outputs, category = simulated("category")
    explanation = arena.explain(votes, [each | {"category": None} for each in outputs], "new", "old")
    assert explanation.reasons[0].kind == explanation.slices[0].kind == "group"
    assert set(explanation.slices[0].name.split(", ")) <= set(SUBJECTS[category].split())
    assert topics_of(["", "a", "a"], 2) == []


def test_the_worst_prompt_is_the_one_lost_most_often():
    votes, outputs, _ = simulated("nothing")
    lost = [{"prompt_id": "p7", "variant_a": "old", "variant_b": "new", "winner": "a"}] * 30
    explanation = arena.explain([each for each in votes if each["prompt_id"] != "p7"] + lost, outputs, "new", "old")
    worst = explanation.regressions[0]
    assert (worst.prompt_id, worst.win_rate, worst.votes, worst.source) == ("p7", 0, 30, "human")
    assert all(each.win_rate > 0.5 for each in explanation.gains)


def test_it_says_what_the_better_variant_costs_more():
    votes, outputs, _ = simulated("phrase")
    priced = [each | {"cost": {"old": 0.003}.get(each["variant"], 0.002)} for each in outputs]
    [amount] = arena.explain(votes, priced, "new", "old").amounts
    assert amount.text == "old costs 50% more than new: 0.003 an output, against 0.002."


@pytest.mark.parametrize(
    "outputs", [[], [{"prompt": "Why?", "variant": name, "output": ""} for name in ("new", "old")]]
)
def test_with_next_to_nothing_it_claims_nothing(outputs):
    explanation = arena.explain([{"variant_a": "new", "variant_b": "old", "winner": "a"}], outputs, "new", "old")
    assert (explanation.reasons, explanation.regressions) == ([], [])


@pytest.fixture
def wordy(team):
    votes, outputs, _ = simulated("phrase")
    ok(team.post("/outputs", [each | {"category": None} for each in outputs]))
    ok(team.post("/votes", votes))
    team.configure(baseline="old")
    ok(team.change_variant("other", status="retired"))
    return team


def test_only_owners_get_words_from_prompts_and_outputs(wordy, arena_command, monkeypatch):
    def has_words(text):
        return not {"hope", *" ".join(SUBJECTS.values()).split()}.isdisjoint(re.findall(r"\w+", text))

    monkeypatch.delenv("CI", raising=False)
    explain = ("explain", wordy.name, "new", "old")
    own = wordy.get("/explain", **TWO)
    assert own == json.loads(arena_command(*explain, "--json").out)
    assert PHRASE[:-1] in arena_command(*explain).out
    assert PHRASE[:-1] in ok(wordy.owner.web.get(f"{wordy.path}/compare", params=TWO))
    assert "read the explanation of" in [each["action"] for each in wordy.get("/log")["items"]]

    viewer, voter = (ok(each.api.get(f"{wordy.path}/explain", params=TWO)) for each in (wordy.viewer, wordy.voter))
    assert [each["points"] for each in viewer["reasons"]] == [each["points"] for each in own["reasons"]]
    assert (len(viewer["regressions"]), voter["regressions"]) == (10, [])
    monkeypatch.setenv("CI", "true")
    for text in (
        *map(json.dumps, (viewer, voter)),
        ok(wordy.viewer.web.get(f"{wordy.path}/compare", params=TWO)),
        arena_command(*explain).out,
        arena_command("compare", *explain[1:], "--markdown").out,
        arena_command("report", wordy.name).out,
    ):
        assert "Recurring phrase 1" in text
        assert not has_words(text)


def test_a_check_of_the_team_s_own_is_a_trait(team):
    votes, outputs, _ = simulated("phrase")
    passed = [
        {"prompt_id": each["prompt_id"], "variant": each["variant"], "result": PHRASE not in each["output"]}
        for each in outputs
    ]
    ok(team.post("/outputs", [each | {"output": each["output"].removesuffix(PHRASE)} for each in outputs]))
    ok(team.post("/votes", votes))
    ok(team.post("/votes", passed, judge="the tests"))
    first = team.get("/explain", **TWO)["reasons"][0]
    assert (first["kind"], first["name"], first["points"] < 0) == ("check", "passing the tests", True)
