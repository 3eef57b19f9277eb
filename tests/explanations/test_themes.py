import json

import arena
from testbed.harness import ok, outputs, refused

TWO = {"candidate": "heron", "baseline": "plover"}
SAID = ["It rambles.", "Far too long", "Verbose.\nSarcastic tone", "So sarcastic", "Hm"]


def commented():
    """Plover loses each prompt to two variants, with the same note."""
    return [
        {"prompt_id": f"p{number}", "variant_a": winner, "variant_b": "plover", "winner": "a"}
        | {"voter": "ann", "comment": comment}
        for number, comment in enumerate(SAID)
        for winner in ("heron", "stilt")
    ]


def lost(explanation):
    return {each["name"]: each["baseline"]["lost"] for each in explanation["themes"]}


def test_comments_are_grouped_by_their_point_and_a_repeated_note_counts_once():
    found = arena.explain(commented(), outputs(prompts=5), "heron", "plover", reasons=["Hm"]).to_dict()
    assert lost(found) == {"Hm": 1, "rambles, too long, verbose": 3, "sarcastic": 2}
    assert found["themes"][2]["baseline"]["when_lost"] == ["Sarcastic tone", "So sarcastic"]
    assert (found["themes"][2]["candidate"]["won"], found["themes"][2]["candidate"]["lost"]) == (2, 0)


def test_a_viewer_gets_counts_and_no_word_and_a_snapshot_keeps_its_comments(team):
    team.stock(prompts=5)
    ok(team.post("/votes", commented()))
    ok(team.post("/snapshots", {"name": "then"}))
    ok(team.post("/votes", [commented()[0] | {"voter": "bo", "comment": "Sarcastic again"}]))
    assert lost(team.get("/explain", **TWO))["sarcastic"] == 3
    assert lost(team.get("/explain", **TWO, snapshot="then"))["sarcastic"] == 2
    seen = ok(team.viewer.api.get(f"{team.path}/explain", params=TWO))
    assert lost(seen) == {"theme 1": 3, "theme 2": 3, "other comments": 1}
    assert "arcastic" not in json.dumps(seen) + ok(team.viewer.web.get(f"{team.path}/compare", params=TWO))


def test_a_tapped_reason_is_a_theme_for_all_but_its_voter_and_survives_an_export(team, site, tmp_path):
    team.stock(variants=("heron", "plover"))
    team.configure(reasons=["Tone", " ", "Length"])
    pair = team.deal()
    assert pair["reasons"] == ["Tone", "Length"]
    refused(team.vote(pair, reason="Luck"), 400)
    ok(team.vote(pair, "both_bad", reason="Tone", comment="Rude."))

    def read_by(person, team=team):
        return lost(ok(person.api.get(f"{team.path}/explain", params=TWO)))

    team.add_votes(4)
    assert (read_by(team.viewer), read_by(team.voter)) == ({"Tone": 1, "other comments": 1}, {})
    (whole := tmp_path / "all.jsonl").write_bytes(team.owner.api.get(f"{team.path}/exports/all").content)
    ok((copy := site.team()).upload(whole))
    assert read_by(copy.viewer, copy) == read_by(team.viewer)


def test_two_outputs_are_shown_only_once_they_have_left_the_owner_s_voting(team):
    team.stock(variants=("heron", "plover"), prompts=1)
    path, query = f"{team.path}/side-by-side", TWO | {"prompt_id": "p0"}
    assert 'class="pane"' not in ok(team.owner.web.get(path, params=query))
    shown = ok(team.owner.api.post(path, params=query))
    assert [each["variant"] for each in shown["outputs"]] == ["heron", "plover"]
    assert ok(team.owner.web.get(path, params=query)).count('class="pane"') == 2
    assert team.owner.api.post(f"{team.path}/pairs").status_code == 204
    assert "saw the names on" in [each["action"] for each in team.get("/log")["items"]]
    refused(team.owner.api.post(path, params=query | {"prompt_id": "none"}), 404)
