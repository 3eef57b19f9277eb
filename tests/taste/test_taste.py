import random

from testbed.harness import ok, refused, variant_of


def test_a_voter_sees_their_own_taste_and_owners_see_the_camps(team):
    team.stock(prompts=40)
    chance, cast = random.Random(0), []
    for n in range(800):
        a, b = chance.sample(["heron", "plover", "stilt"], 2)
        favourite = "heron" if n % 8 < 4 else "stilt"
        winner = favourite if favourite in (a, b) and chance.random() < 0.9 else chance.choice([a, b])
        cast.append(
            {
                "prompt_id": f"p{chance.randrange(40)}",
                "variant_a": a,
                "variant_b": b,
                "winner": winner,
                "voter": f"v{n % 8}",
            }
        )
    ok(team.post("/votes", cast))

    def own():
        return ok(team.voter.api.get(f"{team.path}/taste"))

    assert own()["votes"] == 0
    assert all(row["personal"]["rating"] == row["team"]["rating"] for row in own()["ratings"])
    for _ in range(33):  # They count ten at a time, or each would give its pair away.
        pair = team.deal()
        ok(team.vote(pair, max("ab", key=lambda side: variant_of(pair[side]))))
    assert (own()["votes"], own()["ratings"][0]["variant"]) == (30, "stilt")
    assert team.get("/taste", voter="v0")["ratings"][0]["variant"] == "heron"
    refused(team.voter.api.get(f"{team.path}/taste", params={"voter": "v0"}), 403)

    camps = team.get("/camps")
    assert (camps["verdict"], sorted(camps["camps"][1]["voters"])) == ("split", ["v0", "v1", "v2", "v3"])
    assert "they part" in ok(team.owner.web.get(f"{team.path}/taste"))
    assert "differs" in ok(team.voter.web.get(f"{team.path}/taste"))

    team.configure(live_standings=False)
    refused(team.voter.api.get(f"{team.path}/taste"), 403)
