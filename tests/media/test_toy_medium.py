"""A medium that is defined here alone goes from import to export, with no other change."""

import base64
import json
import random

import numpy as np
import pytest

import arena
from arena.media import MEDIA
from arena.media.features import Feature
from arena.media.medium import Alteration, Measured, Medium, StyleMeasure, fingerprint
from testbed.harness import ok, refused

SCALE, OFF_KEY = "CDEFGAB", "cdfga"
WRONG_NOTES = {"choir": 0, "band": 2, "busker": 5, "toddler": 9, "soloist": 0, "cat": 11}
PROMPTS = 12


def notes_of(content):
    return (content.decode() if isinstance(content, bytes) else content).split()


class Melody(Medium):
    name, field, one, many = "melody", "notes", "a melody", "melodies"
    style = (StyleMeasure("notes", "more notes", "fewer notes", "Twice the notes", 1 / 3),)
    simple_measure, simple_rules = "notes", ("Longer wins", "Shorter wins")
    signals = (Feature("off_key", "wrong notes", lambda notes: sum(map(str.islower, notes))),)
    pattern_size, material_size = 4, len(SCALE)
    alterations = (Alteration("Out of tune", True, lambda content: content.lower()),)

    def measure(self, content, later_turns=None):
        return Measured(fingerprint(content), (len(notes_of(content)),))

    def describe(self, content, prompt):
        notes = notes_of(content)
        signals = [signal.compute(notes) for signal in self.signals]
        return np.array([*signals, *map(ord, notes[:4]), *map(notes.count, SCALE)], np.float32)


class MelodyFile(Melody):
    extensions, served_type = frozenset({".tune"}), "text/plain"

    def served(self, content):
        return content


@pytest.fixture(params=[Melody, MelodyFile])
def medium(request, monkeypatch):
    monkeypatch.setitem(MEDIA, "melody", request.param())
    return MEDIA["melody"]


def wrong_notes(variant, prompt):
    return WRONG_NOTES[variant] + random.Random(f"{variant} {prompt}").randint(0, 4)


def outputs(medium):
    draw = random.Random(0)
    for variant in WRONG_NOTES:
        for prompt in range(PROMPTS):
            wrong = wrong_notes(variant, prompt)
            notes = draw.choices(OFF_KEY, k=wrong) + draw.choices(SCALE, k=draw.randint(14, 20) - wrong)
            tune = " ".join(draw.sample(notes, len(notes)))
            content = f"data:melody/tune;base64,{base64.b64encode(tune.encode()).decode()}" if medium.is_file else tune
            yield {"prompt_id": f"p{prompt}", "prompt": f"Hum tune {prompt}", "variant": variant, "notes": content}


def simulated_votes():
    draw = random.Random(0)
    for number in range(150):
        a, b = draw.sample(list(WRONG_NOTES)[:4], 2)
        lead = wrong_notes(b, number % PROMPTS) - wrong_notes(a, number % PROMPTS)
        winner = "a" if lead + draw.gauss(0, 2) > 0 else "b"
        yield {"prompt_id": f"p{number % PROMPTS}", "variant_a": a, "variant_b": b, "winner": winner}


def test_it_is_imported_dealt_voted_on_predicted_and_exported(team, medium):
    records = list(outputs(medium))
    assert ok(team.post("/outputs", records[: 4 * PROMPTS]))["outputs"] == 4 * PROMPTS
    assert "cannot be paired" in refused(team.post("/outputs", [{"prompt": "Hi", "variant": "x", "output": "Hi"}]), 400)

    pair = team.deal()
    shown = (
        ok(team.voter.api.get(pair["a"]["image"].removeprefix("/api/v1"))) if medium.is_file else pair["a"]["output"]
    )
    assert (pair["a"]["medium"], set(shown.upper().split()) <= set(SCALE)) == ("melody", True)
    assert ("Open A" if medium.is_file else shown) in ok(team.voter.web.get(f"{team.path}/vote"))
    ok(team.vote(pair))

    ok(team.post("/outputs", records[4 * PROMPTS :]))
    ok(team.post("/votes", list(simulated_votes())))
    board = team.standings(wait=True)
    predicted = {row["variant"]: row["rating"] for row in board["standings"] if row["source"] == "predicted"}
    assert (board["votes"], list(board["style"])) == (151, ["notes"])
    assert predicted["soloist"] > 1000 > predicted["cat"]
    card = team.get("/evaluator")["card"]
    assert (card["rewards"][0]["words"], card["probes"][0]["passed"]) == ("Penalises wrong notes", True)
    assert "findings" in team.get("/audit")

    exported = map(json.loads, team.owner.api.get(f"{team.path}/exports/outputs").iter_lines())
    assert [{field: each[field] for field in records[0]} for each in exported] == records


def test_it_is_predicted_with_no_database(medium):
    rows = {row.variant: row for row in arena.predict(list(simulated_votes()), list(outputs(medium))).standings}
    assert rows["soloist"].rating > 1000 > rows["cat"].rating
