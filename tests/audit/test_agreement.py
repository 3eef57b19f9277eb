import krippendorff
import numpy as np
import pytest
from msgspec.structs import replace

from arena.arenas.dataset import NONE, Votes
from arena.audit.consensus import agreement
from testbed.audit.arenas import simulated
from tests.ratings.ballots import dataset_of, vote, warns


@pytest.fixture(scope="module")
def audited():
    return simulated(np.random.default_rng(0), variants=4, prompts=40, votes=700, voters=5)


def reference_alpha(votes):
    """A row for each voter and a column for each pair. A later vote overwrites an earlier one."""
    units = {}
    for a, b, prompt, voter, score in zip(votes.a, votes.b, votes.prompt, votes.voter, votes.score, strict=True):
        units.setdefault((prompt, min(a, b), max(a, b)), np.full(5, np.nan))[voter] = score if a < b else 1 - score
    return krippendorff.alpha(np.array(list(units.values())).T, level_of_measurement="nominal")


def two_voters(first, second):
    return dataset_of(
        [
            vote("x", "y", winner, f"q{prompt}") | {"voter": voter}
            for voter, winners in (("ada", first), ("bo", second))
            for prompt, winner in enumerate(winners)
        ]
    )


def test_alpha_matches_the_krippendorff_package(audited):
    votes, found = audited.corpus.dataset.votes, agreement(audited.corpus.dataset, audited.categories)
    assert found.overall.alpha.value == pytest.approx(reference_alpha(votes), abs=1e-12)
    assert len(found.categories) == 4
    for each in found.categories:
        inside = [prompt for prompt, category in audited.categories.items() if category == each.category]
        assert each.alpha.value == pytest.approx(reference_alpha(votes.where(np.isin(votes.prompt, inside))), abs=1e-12)
        assert each.alpha.low < each.alpha.value < each.alpha.high


def test_plain_agreement_is_the_share_of_equal_answers():
    found = agreement(two_voters("ab" * 10, "ab" * 7 + "ba" * 3), {})
    assert (found.overall.pairs, found.overall.plain.value) == (20, pytest.approx(0.7))
    assert warns(found, "rough")


def test_full_agreement_on_a_few_pairs_keeps_a_wide_interval():
    overall = agreement(two_voters("ab" * 6, "ab" * 6), {}).overall
    assert overall.alpha.value == overall.plain.value == 1
    assert overall.alpha.low < overall.plain.low < 0.8


def test_alpha_is_unknown_where_every_answer_is_the_same():
    found = agreement(two_voters("a" * 12, "a" * 12), {})
    assert (found.overall.alpha, found.overall.plain.value) == (None, 1)
    assert warns(found, "chance")


def test_too_few_shared_pairs_give_no_figure():
    found = agreement(two_voters("ab" * 20, "aba"), {})
    assert (found.overall.pairs, found.overall.alpha, found.overall.plain) == (3, None, None)
    assert warns(found, "3 pairs")


@pytest.mark.parametrize("voter", [NONE, 0])
def test_repeats_by_one_voter_or_by_nameless_ones_are_no_agreement(audited, voter):
    dataset = audited.corpus.dataset
    votes = replace(dataset.votes, voter=np.full(len(dataset.votes), voter))
    assert agreement(replace(dataset, votes=votes), audited.categories).overall.pairs == 0


def test_an_arena_with_no_votes_has_no_pairs(audited):
    found = agreement(replace(audited.corpus.dataset, votes=Votes.none()), audited.categories)
    assert [each.pairs for each in (found.overall, *found.categories)] == [0] * 5
