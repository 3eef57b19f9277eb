"""All voters here are simulated, except in the last test."""

import numpy as np
import pytest
from msgspec.structs import replace

from arena.arenas.dataset import NONE
from arena.taste.camps import camps_of
from arena.taste.division import two_groups
from testbed.reading import read_corpus
from testbed.tastes import DISAGREEMENTS, Disagreement, SimulatedVoters, cross_validated, log_loss

NAMES = {voter: f"voter{voter:02}" for voter in range(12)}


def dataset_of(disagreement, votes_each=200, seed=0, **sizes):
    return SimulatedVoters.of(disagreement, np.random.default_rng(seed), **sizes).dataset(votes_each)


def test_camps_are_found_with_their_members_and_what_parts_them():
    found = camps_of(dataset_of(DISAGREEMENTS["wide split, 9 against 3"]), NAMES)
    larger, smaller = found.camps
    assert found.verdict == "split"
    assert (smaller.voters, larger.voters) == (list(NAMES.values())[:3], list(NAMES.values())[3:])
    assert (larger.votes, smaller.votes) == (1800, 600)
    assert [voter.camp for voter in found.voters] == [larger.name] * 9 + [smaller.name] * 3
    assert ("length", larger.name) in [(each.name, each.favoured_by) for each in found.partings]
    assert "favours longer answers" in found.sentences[1]


def test_raw_ratings_leave_the_same_people_in_each_camp():
    dataset = dataset_of(DISAGREEMENTS["wide split"])
    raw, controlled = camps_of(dataset, NAMES, style=False, baseline="v002"), camps_of(dataset, NAMES)
    assert raw.voters == controlled.voters
    assert [(camp.ratings["v002"].rating, camp.style) for camp in raw.camps] == [(1000, {})] * 2
    assert {each.kind for each in raw.partings} == {"variant"}


def test_a_team_that_agrees_has_no_split():
    found = [camps_of(dataset_of(DISAGREEMENTS["no split"], 100, seed), NAMES) for seed in range(5)]
    assert [(each.verdict, each.camps) for each in found] == [("no_split", [])] * 5


@pytest.mark.parametrize(("voters", "votes_each"), [(3, 300), (12, 5), (6, 12)])
def test_too_few_votes_cannot_tell(voters, votes_each):
    assert camps_of(dataset_of(DISAGREEMENTS["no split"], votes_each, voters=voters), NAMES).verdict == "cannot_tell"


def test_voters_who_saw_different_prompts_are_not_camps():
    people = SimulatedVoters.of(DISAGREEMENTS["no split"], np.random.default_rng(0))
    team = people.answering(40)
    votes = people.votes(team, people.everyone(400))
    assert camps_of(team.dataset(votes.where(votes.voter % 2 == votes.prompt % 2)), NAMES).verdict != "split"


@pytest.mark.parametrize(("habit", "verdict"), [("careless", "no_split"), ("contrary", "split")])
def test_a_camp_must_want_something_else_and_not_just_care_less(habit, verdict):
    dataset = dataset_of(DISAGREEMENTS["no split"], 400)
    votes = dataset.votes
    theirs = 1 - votes.winner if habit == "contrary" else np.random.default_rng(0).integers(2, size=len(votes))
    found = camps_of(replace(dataset, votes=replace(votes, winner=np.where(votes.voter < 4, theirs, votes.winner))), {})
    assert (found.verdict, found.tastes_differ) == (verdict, True)


def test_one_voter_is_not_a_camp():
    found = camps_of(dataset_of(Disagreement(1, 3, minority=0.05)), NAMES)
    assert (found.verdict, found.voters[-1].name) == ("no_split", "voter00")


def test_votes_that_place_nobody_are_owned_up_to():
    dataset = dataset_of(DISAGREEMENTS["wide split"])
    voter = dataset.votes.voter.copy()
    voter[:195] = NONE
    found = camps_of(replace(dataset, votes=replace(dataset.votes, voter=voter)), NAMES)
    assert len(found.voters) == 11
    assert found.warnings[:2] == [
        "Left out, for lack of a voter: 195 of 2,400 votes.",
        "Not placed, with fewer than 10 votes: 1 voter.",
    ]


def test_two_humps_are_told_from_one():
    generator, noise = np.random.default_rng(0), np.full(30, 0.04)
    humps = two_groups(np.repeat([-1, 1], 15) + generator.normal(0, 0.2, 30), noise)
    assert humps.p_value < 0.01
    assert humps.upper.round().tolist() == [0] * 15 + [1] * 15
    assert two_groups(generator.standard_normal(30), noise).p_value > 0.05


def test_on_real_votes_personal_models_are_no_worse_than_the_teams(shared_data):
    folder = shared_data / "mtbench"
    dataset = read_corpus(folder / "votes.jsonl", folder / "outputs.jsonl")[0].dataset
    of_team, personal = cross_validated(dataset, np.random.default_rng(0))
    assert log_loss(dataset.votes, personal) <= log_loss(dataset.votes, of_team)
