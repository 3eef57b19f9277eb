import base64
import io

import pytest
from PIL import Image

import arena
from arena.media.image.medium import IMAGE
from testbed.harness import ok, refused
from testbed.image_files import data_url, encoded, graded, layout, picture, write_zip
from testbed.model_server import says

BLURS = {"a": 0, "b": 0.7, "c": 1.2, "d": 2, "e": 3, "new-sharp": 0.2, "new-soft": 2.5}


def test_an_image_arena_is_rated_and_predicted_as_its_files_are(team):
    outputs, votes = graded(BLURS)
    ok(team.post("/outputs", outputs))
    ok(team.post("/votes", votes))
    board, by_library = team.standings(wait=True, style=False), arena.predict(votes, outputs, style=False).to_dict()
    ratings = {row["variant"]: row["rating"] for row in board["standings"]}
    assert ratings["new-sharp"] > ratings["c"] > ratings["new-soft"]
    assert ratings == pytest.approx({row["variant"]: row["rating"] for row in by_library["standings"]}, abs=1)
    assert team.standings()["style"].keys() <= set(IMAGE.style_terms)
    for row in team.standings()["standings"]:  # Blur is substance, in voted and predicted variants alike.
        assert row["rating"] == pytest.approx(row["raw_rating"], abs=10)

    card = team.get("/evaluator")["card"]
    assert card["medium"] == "image"
    assert (
        [probe["change"] for probe in card["probes"]]
        == [probe["change"] for probe in by_library["card"]["probes"]]
        != []
    )
    for page in ("", "/evaluator", "/taste", "/leaderboard", f"/prompts/{team.get('/prompts')['items'][0]['id']}"):
        assert "length" not in ok(team.owner.web.get(team.path + page)).lower().partition("<main")[2]


def test_a_pairs_images_are_for_its_voter_alone(team, tmp_path):
    ok(team.upload(write_zip(tmp_path / "run.zip", layout())))
    pair = team.deal()
    assert team.voter.api.get(team.site.url + pair["a"]["image"]).headers["Content-Type"] == "image/png"
    refused(team.owner.api.get(team.site.url + pair["a"]["image"]), 404)
    refused(team.voter.api.get(f"/pairs/{pair['id']}/images/prompt"), 404)


def test_a_judge_sees_pixels_and_no_metadata(team, tmp_path, endpoint, models):
    ok(team.upload(write_zip(tmp_path / "run.zip", layout(prompts=1))))
    judge = ok(team.post("/judges", {"name": "eye", "endpoint": endpoint, "rule": {"kind": "model", "model": "m"}}))

    def seen_in(request):
        parts = request["messages"][1]["content"]
        return [base64.b64decode(part["image_url"]["url"].partition(",")[2]) for part in parts if "image_url" in part]

    def the_wider(request):
        a, b = (Image.open(io.BytesIO(each)).width for each in seen_in(request))
        return says(f"VERDICT: {'A' if a > b else 'B'}")

    models.answer = the_wider
    assert team.finish(team.post(f"/judges/{judge['id']}/runs", {}))["done"] == 6
    assert [row["variant"] for row in team.standings(judge="eye", style=False)["standings"]] == [
        "stilt",
        "plover",
        "heron",
    ]
    assert not any(b"heron" in each or b"plover" in each for request in models.requests for each in seen_in(request))

    assert "import a result" in refused(team.post("/judges", {"name": "json", "rule": {"kind": "json"}}), 409)
    results = [{"prompt_id": "p0", "variant": name, "result": name == "heron"} for name in ("heron", "plover")]
    ok(team.post("/votes", results, judge="has a face"))
    assert team.standings(judge="has a face", style=False)["standings"][0]["variant"] == "heron"


def test_a_prompts_image_goes_to_the_model_that_generates(team, endpoint, models):
    ok(team.post("/prompts", [{"prompt": "Describe this", "prompt_image": data_url(encoded(picture()))}]))
    team.connect(endpoint, "heron")
    team.finish(team.post(f"/variants/{team.variant('heron')['id']}/runs", {}))
    image, text = models.requests[0]["messages"][0]["content"]
    assert (image["image_url"]["url"][:15], text["text"]) == ("data:image/png;", "Describe this")


def test_a_prompt_that_is_only_an_image_is_generated_for_once(team, endpoint):
    ok(team.post("/prompts", [{"prompt_image": data_url(encoded(picture()))}]))
    team.connect(endpoint, "heron")
    runs = f"/variants/{team.variant('heron')['id']}/runs"
    assert [team.finish(team.post(runs, {}))["done"] for _ in range(2)] == [1, 0]
