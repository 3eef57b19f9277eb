"""Revising prompts, bringing the whole set up to date, and dropping prompts with their votes."""

import json

import pytest

from testbed.harness import ok, outputs, refused, votes

TWO = ["heron", "plover"]
OLD, NEW = "Question 0?", "Question zero?"


def corrected(variants=TWO, prompts=2):
    return [
        each | {"prompt": NEW, "output": f"{each['output']} again"} if each["prompt_id"] == "p0" else each
        for each in outputs(variants, prompts)
    ]


def prompts_of(team):
    return {each["messages"][0]["content"]: each for each in team.get("/prompts")["items"]}


def votes_by_text(team):
    texts = {each["prompt_id"]: text for text, each in prompts_of(team).items()}
    lines = team.owner.api.get(f"{team.path}/exports/votes").text.splitlines()
    judged = [texts[json.loads(line)["prompt_id"]] for line in lines]
    return judged.count(OLD), judged.count(NEW)


def roll_back(team, summary):
    ok(team.owner.api.delete(f"{team.path}/imports/{summary['id']}", params={"confirm": summary["id"]}))


@pytest.fixture
def voted(team):
    team.stock(TWO, 2, category="maths")
    team.add_votes(4, prompts=2, voter="ann")
    return team


def test_a_corrected_text_is_refused_with_the_way_on_and_then_revises_its_prompt(voted):
    before, nightly = voted.standings()["standings"], corrected(["stilt", "avocet"])
    assert "--revise" in refused(voted.post("/outputs", nightly), 400)
    summary = ok(voted.post("/outputs", nightly, revise=True))
    assert summary["prompt_changes"]["revised"] == [{"prompt_id": "p0", "before": None, "after": None}]
    old, new = (prompts_of(voted)[text] for text in (OLD, NEW))
    assert (old["revision_of"], old["other_texts"], old["outputs"]) == ("p0", [new["id"]], 2)
    assert (new["prompt_id"], new["category"], new["outputs"]) == ("p0", "maths", 2)
    assert votes_by_text(voted) == (2, 0)
    on_p0 = [pair for pair in voted.every_pair() if "Answer 0" in pair["a"]["output"]]
    assert [(pair["a"]["output"][-5:], pair["b"]["output"][-5:]) for pair in on_p0] == [("again", "again")]

    roll_back(voted, summary)
    assert (prompts_of(voted)[OLD]["prompt_id"], len(prompts_of(voted))) == ("p0", 2)
    assert voted.standings()["standings"] == before


def test_ids_that_may_be_mixed_up_are_refused_even_with_revise(voted):
    shifted = [{"prompt_id": "p0", "prompt": "Question 1?"}]
    assert "that of 'p1'" in refused(voted.post("/prompts", shifted, revise=True), 400)
    twice = [{"prompt_id": "p0", "prompt": text} for text in (NEW, "Another?")]
    assert "needs a new id" in refused(voted.post("/prompts", twice, revise=True), 400)


def test_old_files_add_nothing_after_a_revision(voted):
    export = voted.owner.api.get(f"{voted.path}/exports/votes").content
    ok(voted.post("/outputs", corrected(), revise=True))
    by_id = [{key: cell for key, cell in each.items() if key != "prompt"} for each in outputs(TWO, 2)]
    by_text = [{key: cell for key, cell in each.items() if key != "prompt_id"} for each in outputs(TWO, 2)]
    for records in (outputs(TWO, 2), by_id, by_text, corrected()):
        assert ok(voted.post("/outputs", records, revise=True))["id"] is None
    assert ok(voted.post("/votes", votes(4, prompts=2, voter="ann")))["id"] is None
    assert ok(voted.owner.api.post(f"{voted.path}/votes", content=export))["id"] is None
    assert prompts_of(voted)[NEW]["prompt_id"] == "p0"


def test_a_vote_finds_the_text_that_it_judged(voted):
    voted.stock(["stilt"], 1)
    ok(voted.post("/outputs", corrected([*TWO, "avocet"]), revise=True))
    ok(voted.post("/votes", votes(1, b="stilt") + votes(1, b="avocet")))
    assert votes_by_text(voted) == (3, 1)
    assert "different texts" in refused(voted.post("/votes", votes(1, a="stilt", b="avocet")), 400)
    ok(voted.post("/votes", votes(1, voter="bob", prompt=OLD) + votes(1, voter="bob", prompt=NEW)))
    assert votes_by_text(voted) == (4, 2)

    grown = votes(4, prompts=2, voter="ann") + votes(1, voter="ann")
    assert "--judged latest" in refused(voted.post("/votes", grown), 400)
    ok(voted.post("/votes", grown, judged="latest"))
    assert ok(voted.post("/votes", grown))["id"] is None
    ok(voted.post("/votes", votes(1, voter="eve", winner="b"), judged="previous"))
    assert votes_by_text(voted) == (5, 3)


def test_a_result_finds_the_output_that_it_is_about(voted):
    results = [{"prompt_id": "p0", "variant": name, "result": True} for name in TWO]
    ok(voted.post("/votes", results, judge="tests"))
    ok(voted.post("/outputs", corrected(["heron"]), revise=True))
    assert "--judged" in refused(voted.post("/votes", results, judge="tests"), 400)
    assert ok(voted.post("/votes", results, judge="tests", judged="previous"))["id"] is None
    assert ok(voted.post("/votes", results, judge="tests", judged="latest"))["verdicts"] == 1


def test_a_file_brings_the_whole_set_up_to_date_after_a_preview(voted):
    first = [{"prompt_id": f"p{number}", "prompt": f"Question {number}?"} for number in range(2)]
    second = [{"prompt_id": "p0", "prompt": NEW}, {"prompt_id": "p2", "prompt": "More?"}]
    assert ok(voted.post("/prompts", second, sync=True, dry_run=True))["prompt_changes"] == {
        "added": ["p2"],
        "revised": [{"prompt_id": "p0", "before": OLD, "after": NEW}],
        "dropped": ["p1"],
        "brought_back": [],
    }
    before = prompts_of(voted)
    roll_back(voted, ok(voted.post("/prompts", second, sync=True)))
    assert prompts_of(voted) == before

    ok(voted.post("/prompts", second, sync=True))
    assert ok(voted.post("/prompts", second, sync=True))["id"] is None
    assert (voted.standings()["votes"], voted.every_pair()) == (4, [])
    changes = ok(voted.post("/prompts", first, sync=True))["prompt_changes"]
    assert (changes["dropped"], changes["brought_back"], len(changes["revised"])) == (["p2"], ["p1"], 1)
    assert len(voted.every_pair()) == 2
    assert "list no prompts" in refused(voted.post("/votes", votes(1, voter="bob"), sync=True), 400)


def test_an_owner_revises_an_open_prompt_and_goes_back(team):
    team.stock(TWO, 1, sealed=False, reference="Zero")
    old = prompts_of(team)[OLD]
    new = ok(team.post(f"/prompts/{old['id']}/revisions", {"prompt": NEW}))
    assert (new["prompt_id"], new["sealed"], new["reference"], new["outputs"]) == ("p0", False, "Zero", 0)
    refused(team.post(f"/prompts/{old['id']}/revisions", {"prompt": "Again?"}), 409)
    refused(team.post(f"/prompts/{new['id']}/revisions", {"prompt": " "}), 400)
    back = ok(team.post(f"/prompts/{new['id']}/revisions", {"prompt": OLD}))
    assert back == old | {"other_texts": [new["id"]]}


def test_prompts_are_dropped_with_the_votes_on_all_their_texts_or_not_at_all(voted):
    ok(voted.post("/outputs", corrected(prompts=3), revise=True))
    assert "'p9'" in refused(voted.post("/dropped-prompts", {"prompt_ids": ["p0", "p9"], "reason": "Bad"}), 400)
    assert voted.standings()["votes"] == 4
    exclusions = ok(voted.post("/dropped-prompts", {"prompt_ids": ["p0", "p2"], "reason": "Bad"}))
    assert (len(exclusions), voted.standings()["votes"]) == (3, 2)
    assert [text for text, each in prompts_of(voted).items() if each["retired"]] == [NEW, "Question 2?"]
    for each in exclusions:
        ok(voted.owner.api.delete(f"{voted.path}/exclusions/{each['id']}"))
    assert voted.standings()["votes"] == 4
