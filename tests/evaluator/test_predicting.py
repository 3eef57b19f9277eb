"""The evaluator inside the server: its job, its versions, and where its numbers appear."""

import asyncio
import json
import math
import random
import time

import pytest

import arena
from arena import cli
from arena.evaluator.ops import training
from arena.evaluator.queries import evaluators
from testbed.harness import ok, refused

PROMPTS = 30
SKILLS = {f"v{n}": n / 9 for n in range(10)}
GOOD, BAD = ["clear", "exact", "useful", "sound", "direct"], ["vague", "wrong", "muddy", "faulty", "stale"]


def outputs_of(variant, skill):
    """Simulated: the more skill, the more good words."""
    chance = random.Random(variant)
    words = [[chance.choice(GOOD if chance.random() < skill else BAD) for _ in range(14)] for _ in range(PROMPTS)]
    return [
        {"prompt_id": f"p{n}", "prompt": f"Question {n}?", "variant": variant, "output": " ".join(words[n]) + "."}
        for n in range(PROMPTS)
    ]


OUTPUTS = {variant: outputs_of(variant, skill) for variant, skill in (SKILLS | {"strong": 0.95, "weak": 0.05}).items()}


def simulated_votes(count, seed=0, newcomer=None, at_random=False):
    chance = random.Random(seed)
    for _ in range(count):
        prompt, (a, b) = chance.randrange(PROMPTS), chance.sample(sorted(SKILLS), 2)
        a = newcomer or a
        lead = sum(OUTPUTS[a][prompt]["output"].count(word) - OUTPUTS[b][prompt]["output"].count(word) for word in GOOD)
        winner = "a" if chance.random() < (0.5 if at_random else 1 / (1 + math.exp(-lead / 4))) else "b"
        yield {"prompt_id": f"p{prompt}", "variant_a": a, "variant_b": b, "winner": winner, "voter": f"seed{seed}"}


def fill(team, votes=600, **how):
    ok(team.post("/outputs", [record for variant in SKILLS for record in OUTPUTS[variant]]))
    summary = ok(team.post("/votes", list(simulated_votes(votes, **how))))
    ok(team.post("/outputs", OUTPUTS["strong"] + OUTPUTS["weak"], waiting=True))
    return summary


def rows(standings):
    return {row["variant"]: row for row in standings["standings"]}


@pytest.fixture(scope="module")
def trained(site):
    """Shared, so its tests only read."""
    team = site.team()
    fill(team)
    team.standings(wait=True)
    return team


def test_a_variant_with_no_votes_stands_on_the_board_as_predicted(trained):
    board, votes_only = rows(trained.standings()), rows(trained.standings(source="human"))
    assert (board["strong"]["source"], board["strong"]["votes"]) == ("predicted", 0)
    assert board["weak"]["high"] < board["v5"]["rating"] < board["strong"]["low"]
    assert votes_only.keys() == SKILLS.keys()
    assert all(board[name][end] == votes_only[name][end] for name in SKILLS for end in ("rating", "low", "high"))
    page = ok(trained.viewer.web.get(f"{trained.path}/leaderboard"))
    assert page.count('<tr class="predicted">') == 2
    assert "strong" not in page.split("<h1>")[1].split("</h1>")[0]


@pytest.mark.parametrize("style", [True, False])
def test_the_server_predicts_what_the_library_does(trained, style):
    every_output = [record for records in OUTPUTS.values() for record in records]
    from_files = rows(arena.predict(list(simulated_votes(600)), every_output, style=style).to_dict())
    for name, row in rows(trained.standings(style=style)).items():
        assert row == pytest.approx(from_files[name], abs=3)


def test_a_trusted_evaluator_decides_and_names_its_source(trained):
    assert trained.get("/evaluator")["card"]["trusted"] is True
    for candidate, expected in (("strong", "better"), ("weak", "worse")):
        verdict = trained.get("/compare", candidate=candidate, baseline="v4")
        assert (verdict["verdict"], verdict["source"]) == (expected, "predicted")
    assert trained.get("/compare", candidate="strong", baseline="v4", source="human")["verdict"] == "undecided"
    assert trained.get("/compare", candidate="v9", baseline="v4")["source"] == "human"


def test_scores_of_single_outputs_reach_owners_only(trained):
    scores = trained.get("/evaluator/scores", variant="strong")["items"]
    assert len(scores) == PROMPTS
    assert sum(each["score"] > each["prompt_mean"] for each in scores) > 25
    refused(trained.voter.api.get(f"{trained.path}/evaluator/scores"), 403)
    for path in ("/evaluator", "/standings"):
        assert '"score' not in trained.voter.api.get(trained.path + path).text


def test_the_evaluators_pages_draw(trained):
    for path, words in (("", "is trusted"), ("?style=false", "Rank correlation"), ("/scores", "log-odds")):
        assert words in ok(trained.owner.web.get(f"{trained.path}/evaluator{path}"))


def test_an_untrusted_evaluator_says_so_everywhere_and_decides_nothing(team):
    fill(team, 300, at_random=True)
    ok(team.change_variant("strong", series="night"))
    standings = team.standings(wait=True)
    verdict = team.get("/compare", candidate="strong", baseline="v0", margin=2000)
    assert (verdict["verdict"], verdict["source"]) == ("undecided", "predicted")
    assert "not trusted" in " ".join(standings["warnings"])
    for path in (
        "/leaderboard",
        "/evaluator",
        "/evaluator/scores",
        "/views/history",
        "/compare?candidate=strong&baseline=v0",
    ):
        assert "not trusted" in ok(team.owner.web.get(team.path + path))


def test_untrusted_predictions_move_no_rank_on_the_board_in_a_report_or_in_a_taste(team):
    fill(team, 300, at_random=True)
    board, by_people = team.standings(wait=True), team.standings(source="human")["standings"]
    for shown in (board, team.get("/report")["standings"]):
        assert [row for row in shown["standings"] if row["source"] == "human"] == by_people
        assert [row["trusted"] for row in shown["standings"] if row["source"] == "predicted"] == [False, False]
    taste = [row["team_rank"] for row in team.get("/taste")["ratings"] if row["source"] == "human"]
    assert taste == [row["rank"] for row in by_people]
    assert team.get("/compare", candidate="strong", baseline="v0")["trusted"] is False
    assert "| strong, predicted and not trusted | – |" in team.get("/report", format="markdown")

    ok(team.post("/votes", list(simulated_votes(60, seed=1, newcomer="strong"))))
    assert rows(team.standings(source="combined"))["strong"] == rows(team.standings(source="human"))["strong"]


def test_too_few_votes_says_how_many_are_needed(team):
    assert "has none yet" in team.get("/evaluator")["obstacle"]
    fill(team, 70)
    assert team.standings(wait=True)["unrated"] == ["strong", "weak"]
    status = team.get("/evaluator")
    assert (status["card"], status["pending"]) == (None, False)
    assert "30 more votes needed" in status["obstacle"]


def test_a_prediction_is_frozen_by_its_first_vote_and_then_held_against_the_votes(team):
    fill(team)
    predicted = rows(team.standings(wait=True, baseline="v4"))["strong"]["rating"]
    team.configure(baseline="v4")
    ok(team.change_variant("strong", name="renamed"))
    ok(team.post("/votes", list(simulated_votes(90, seed=1, newcomer="strong")), rename="strong=renamed"))
    assert team.get("/evaluator")["pending"] is True

    voted = rows(team.standings(wait=True))["renamed"]
    status = team.get("/evaluator")
    [outcome] = status["track_record"]
    assert ([each["version"] for each in status["versions"]], outcome["version"], status["tries"]) == ([2, 1], 1, 2)
    assert (outcome["variant"], outcome["rating"], voted["source"]) == ("renamed", voted["rating"], "human")
    assert outcome["predicted"] == pytest.approx(predicted, abs=25)
    assert "renamed" in ok(team.viewer.web.get(f"{team.path}/evaluator")).partition("Track record")[2]

    both = rows(team.standings(source="combined"))["renamed"]
    assert both["source"] == "combined"
    assert voted["low"] < both["rating"] < voted["high"]
    verdict = team.get("/compare", candidate="renamed", baseline="v0")
    assert (verdict["verdict"], verdict["source"]) == ("better", "human")


def test_a_later_checkpoint_takes_the_place_of_earlier_ones_which_are_not_scored_again(site, team):
    fill(team, 200)
    for night in ("monday", "tuesday"):
        ok(team.post("/outputs", [each | {"series": "nightly"} for each in outputs_of(night, 0.9)], waiting=True))
        board = team.standings(wait=True)
    assert ("tuesday" in rows(board), "monday" in rows(board), board["unrated"]) == (True, False, [])
    assert "monday" in ok(team.viewer.web.get(f"{team.path}/views/history"))
    assert team.get("/compare", candidate="monday", baseline="v0")["source"] == "predicted"
    assert site.sql("SELECT count(*) FROM predictions WHERE variant_id = $1", team.variant("monday")["id"]) == [(1,)]


def test_a_new_variant_needs_no_training_and_a_purge_neither_hides_its_try_nor_leaves_its_votes_learnt(site, team):
    votes = fill(team, 200)
    team.standings(wait=True)
    ok(team.owner.api.delete(f"{team.path}/variants/{team.variant('weak')['id']}", params={"confirm": "weak"}))
    ok(team.post("/outputs", outputs_of("another", 0.5)))
    assert rows(team.standings(wait=True))["another"]["source"] == "predicted"
    assert (team.get("/evaluator")["version"], team.get("/evaluator")["tries"]) == (1, 3)

    ok(team.post("/votes", list(simulated_votes(20, seed=2))))
    ok(team.owner.api.delete(f"{team.path}/imports/{votes['id']}", params={"confirm": votes["id"]}))
    assert {row["source"] for row in team.standings()["standings"]} == {"human"}
    assert team.get("/evaluator")["card"] is None


def test_posting_outputs_is_all_it_takes_where_a_worker_runs(own_site):
    with own_site(with_worker=True) as site:
        team = site.team()
        fill(team, 150)
        for _ in range(600):
            if not team.get("/evaluator")["pending"]:
                break
            time.sleep(0.2)
        assert rows(team.standings())["strong"]["source"] == "predicted"
        assert site.sql("SELECT count(*) FROM evaluators") == [(1,)]


def test_a_failure_is_shown_and_not_repeated_at_once(own_site, tmp_path):
    with own_site(embeddings=str(tmp_path / "no-such-model")) as site:
        team = site.team()
        fill(team, 150)
        team.standings(wait=True)
        status = team.get("/evaluator")
        assert (status["pending"], status["card"]) == (False, None)
        assert "The last attempt failed" in status["obstacle"]
        assert "embedding" in status["obstacle"].lower()
        assert ok(team.post("/evaluator/train", None))["pending"] is True


def test_an_exclusion_made_during_training_starts_it_again(team, monkeypatch):
    training_due, work_on = [], training._work_on

    async def exclude_meanwhile(runtime, material):
        if not training_due:
            ok(await asyncio.to_thread(team.post, "/exclusions", {"prompt_id": "p0", "reason": "Broken"}))
        await work_on(runtime, material)
        async with runtime.database.connection() as db:
            state = await evaluators.state(db, material.state.criterion_id, runtime.settings.models)
        training_due.append(state.training_due)

    monkeypatch.setattr(training, "_work_on", exclude_meanwhile)
    fill(team, 20)
    for _ in range(3):
        team.standings(wait=True)
    assert training_due == [True, False]


def test_predictions_go_when_an_exclusion_leaves_too_few_votes_to_learn_from(team):
    fill(team, 150)
    ok(team.post("/votes", list(simulated_votes(20, seed=2))))
    assert rows(team.standings(wait=True))["strong"]["source"] == "predicted"
    ok(team.post("/exclusions", {"voter": "seed0", "reason": "Careless"}))
    assert {row["source"] for row in team.standings(wait=True)["standings"]} == {"human"}
    status = team.get("/evaluator")
    assert (status["card"], "80 more votes needed" in status["obstacle"]) == (None, True)


def test_each_output_is_embedded_once(own_site, model):
    with own_site(embeddings=model) as site:
        team = site.team()
        fill(team, 150)
        team.standings(wait=True)
        before = site.sql("SELECT output_id, xmin::text FROM embeddings")
        ok(team.post("/outputs", outputs_of("another", 0.5)))
        assert rows(team.standings(wait=True))["another"]["source"] == "predicted"
        assert team.get("/evaluator")["card"]["embeddings"] is True
        after = site.sql("SELECT output_id, xmin::text FROM embeddings")
        assert (len(before), len(after), set(before) <= set(after)) == (12 * PROMPTS, 13 * PROMPTS, True)


def test_the_commands_predict_from_files_and_wait_for_a_stored_prediction(site, team, tmp_path, monkeypatch, capsys):
    def command(*arguments):
        return cli.run([str(argument) for argument in arguments]), capsys.readouterr().out

    files = tmp_path / "votes.json", tmp_path / "outputs.json"
    files[0].write_text(json.dumps(list(simulated_votes(600))))
    files[1].write_text(json.dumps([record for records in OUTPUTS.values() for record in records]))
    printed = json.loads(command("predict", files[0], "--outputs", files[1], "--json")[1])
    assert (rows(printed)["weak"]["source"], len(printed["scores"])) == ("predicted", 12 * PROMPTS)

    monkeypatch.setenv("DATABASE_URL", site.runtime.settings.database_url)
    command("import", team.name, *files)
    assert command("compare", team.name, "weak", "v7")[0] == 3
    code, out = command("compare", team.name, "weak", "v7", "--wait")
    assert (code, out.splitlines()[0]) == (1, "Predicted: weak is worse than v7.")
