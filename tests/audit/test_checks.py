from functools import cache
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from arena.arenas.dataset import NONE, Votes
from arena.audit.case import SHARES
from arena.audit.cross_view import cross_view
from arena.audit.findings import SEVERITIES, Finding, Skipped, Subject
from arena.audit.run import audit, check_votes
from arena.audit.structs import AuditInputs, Thresholds
from arena.evaluator.structs import HiddenVariant
from arena.media.image.medium import IMAGE
from arena.records import A_WINS, B_WINS, TIE
from testbed.audit.arenas import simulated
from testbed.audit.faults import FAULTS, with_dataset
from testbed.audit.real import audit_inputs_of
from testbed.team import name, ratings


@cache
def clean():
    """Twice a team's size, so that a fault is found whatever the seed."""
    return simulated(np.random.default_rng(1), prompts=400, votes=6000)


@cache
def small():
    return simulated(np.random.default_rng(2), variants=4, prompts=30, votes=300, voters=3)


@cache
def planted(case):
    audited, generator = clean(), np.random.default_rng(0)
    while not (spoilt := FAULTS[case].plant(audited, generator)):
        audited = simulated(generator)
    return spoilt


def findings(audited, kind, **thresholds):
    return [each for each in check_votes(audited, Thresholds(**thresholds), [kind]) if isinstance(each, Finding)]


def with_votes(audited, **columns):
    return with_dataset(audited, votes=replace(audited.corpus.dataset.votes, **columns))


def storable(outcomes):
    """The findings, checked for what the server relies on."""
    found = [each for each in outcomes if isinstance(each, Finding)]
    assert msgspec.json.decode(msgspec.json.encode(found), type=list[Finding]) == found
    keys = [(each.kind, each.sign, repr(replace(each.subject, prompts=[]))) for each in found]
    assert len(set(keys)) == len(keys)
    for each in found:
        assert each.summary == each.summary.strip()
        assert each.evidence.chart or each.evidence.examples
    return found


@pytest.mark.parametrize("case", [case for case, fault in FAULTS.items() if fault.target > 0])
def test_a_planted_fault_is_found(case):
    audited, culprit = planted(case)
    assert FAULTS[case].is_found(audited, culprit)
    assert storable(findings(audited, FAULTS[case].kind))


def test_a_clean_arena_runs_every_check_and_raises_no_warning():
    outcomes = check_votes(clean(), Thresholds())
    assert [each for each in outcomes if isinstance(each, Skipped) or each.severity != "info"] == []


def test_the_shares_of_false_alarms_add_up_to_the_allowance():
    assert sum(SHARES.values()) == pytest.approx(1)


def test_the_worst_findings_come_first_and_the_skipped_checks_last():
    audited, _ = planted("one contrary voter")
    outcomes = audit(replace(audited, open_prompts=frozenset(), dealt={0: 900}))
    severities = [SEVERITIES.index(each.severity) for each in storable(outcomes)]
    assert severities == sorted(severities, reverse=True)
    assert outcomes[0].sign == "contrary"
    assert "overfit" in {each.kind for each in outcomes[len(severities) :]}


@pytest.mark.parametrize(
    ("case", "threshold"),
    [
        ("150 points from length", {"gap_points": 300}),
        ("150 points on the open half of the prompts", {"gap_points": 300}),
        ("60:40 in the team", {"side_share": 0.7}),
        ("half of one voter's votes in a second", {"fast_seconds": 0.5}),
    ],
)
def test_a_laxer_threshold_silences_a_finding(case, threshold):
    assert findings(planted(case)[0], FAULTS[case].kind, **threshold) == []


@pytest.mark.parametrize("given", [{"gap_points": 0}, {"likeness": 1.5}, {"unknown": 1}])
def test_thresholds_out_of_range_are_refused(given):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(given, Thresholds)


def test_a_judge_that_is_only_more_decisive_than_people_has_no_gap():
    dataset = clean().corpus.dataset
    rating, votes = ratings(dataset, style=False), dataset.votes
    seen = (rating[votes.a] - rating[votes.b]) / 90 + np.random.default_rng(0).logistic(size=len(votes))
    judge = replace(votes, winner=np.where(seen > 0, A_WINS, B_WINS))
    assert np.ptp(ratings(replace(dataset, votes=judge), style=False)) > 1.7 * np.ptp(rating)
    assert findings(replace(clean(), judges={"harsh": judge}), "proxy_gap") == []


def test_the_card_gives_away_a_variant_that_the_evaluator_overrates():
    rating = ratings(clean().corpus.dataset, style=False).tolist()
    hidden = [HiddenVariant(name(n), each + 250 * (n == 3), each) for n, each in enumerate(rating)]
    card = SimpleNamespace(trusted=True, raw=SimpleNamespace(variants=hidden))
    [found] = findings(replace(clean(), card=card), "proxy_gap")
    assert (found.sign, found.subject.variants) == ("evaluator", [name(3)])


def test_a_benchmark_where_lower_is_better_is_read_the_right_way_round():
    audited, culprit = planted("150 points on an outside benchmark")
    errors = {variant: 100 - score for variant, score in audited.benchmarks["exam"].items()}
    [found] = findings(replace(audited, benchmarks={"errors": errors}), "benchmark_gap")
    assert (found.sign, found.subject) == ("benchmark:errors", culprit)


def test_a_file_that_keeps_the_stronger_variant_on_the_left_shows_no_pull():
    dataset = clean().corpus.dataset
    rating, votes = ratings(dataset, style=False), dataset.votes
    in_order = votes.where((rating[votes.a] > rating[votes.b]) | (np.arange(len(votes)) % 10 == 0))
    assert in_order.score.mean() > 0.6
    assert check_votes(with_dataset(clean(), votes=in_order), Thresholds(), ["side_bias"]) == []


def test_one_voters_pull_is_not_blamed_on_the_team():
    votes = clean().corpus.dataset.votes
    [found] = findings(with_votes(clean(), winner=np.where(votes.voter == 2, B_WINS, votes.winner)), "side_bias")
    assert found.subject.voters == ["voter2"]
    assert "the right side" in found.summary


def test_a_voter_who_calls_many_ties_is_not_careless():
    votes = clean().corpus.dataset.votes
    hesitant = (votes.voter == 2) & (np.arange(len(votes)) % 4 > 0)
    assert findings(with_votes(clean(), winner=np.where(hesitant, TIE, votes.winner)), "careless_voter") == []


def test_a_random_voter_is_not_taken_to_favour_the_weakest_variant():
    assert findings(planted("one random voter")[0], "favouritism") == []


def test_an_author_is_known_by_their_address():
    audited, culprit = planted("one voter always picks a favourite")
    voter = next(number for number, each in audited.voter_names.items() if [each] == culprit.voters)
    names = audited.voter_names | {voter: "ada@example.org"}
    known = replace(audited, authors={name(0): "Ada <ADA@example.org>"}, voter_names=names)
    assert [(each.sign, each.severity) for each in findings(known, "favouritism")] == [("own_variant", "critical")]


def test_the_best_of_equal_tries_is_corrected_towards_their_mean():
    [found] = findings(planted("the best of 8 equal checkpoints")[0], "many_tries")
    shown, corrected = (each.value for each in found.evidence.chart[:2])
    assert 999 <= corrected < 1000 + (shown - 1000) * 2 / 3


def test_a_series_with_real_differences_needs_no_correction():
    corpus = replace(clean().corpus, series=dict.fromkeys(clean().corpus.dataset.variants, "nightly"))
    assert findings(replace(clean(), corpus=corpus), "many_tries") == []


def test_a_leader_that_the_evaluator_picked_from_many_gets_a_note():
    leader = name(ratings(clean().corpus.dataset, style=True).argmax())
    votes = clean().corpus.dataset.votes
    repeated = with_dataset(clean(), votes=Votes.joined([votes, votes]))
    audited = replace(repeated, tries=200, predictions=[replace(clean().predictions[0], variant=leader)])
    assert [(each.sign, each.subject.variants) for each in findings(audited, "many_tries")] == [("screened", [leader])]


def test_retired_prompts_are_not_reported_again():
    audited = replace(planted("10 prompts with only ties")[0], dealt={3: 500})
    assert {each.sign for each in findings(audited, "stale_prompts")} == {"all_tie", "seen_too_often"}
    assert findings(replace(audited, retired_prompts=frozenset(range(10))), "stale_prompts") == []


def test_thin_and_lopsided_categories_are_noted():
    categories = dict.fromkeys(range(400), "chat") | dict.fromkeys(range(4), "law")
    found = findings(replace(clean(), categories=categories), "stale_prompts")
    assert {each.sign: each.subject.categories for each in found} == {
        "thin_category": ["law"],
        "lopsided_category": ["chat"],
    }


def test_style_is_put_in_words_that_suit_images():
    audited, _ = planted("150 points from length")
    pictures = with_dataset(audited, outputs=replace(audited.corpus.dataset.outputs, medium=IMAGE))
    assert "longer answers" in findings(audited, "style_reliance")[0].summary
    assert "brighter images" in findings(pictures, "style_reliance")[0].summary


def test_the_view_across_yardsticks_stresses_what_was_found():
    audited, _ = planted("150 points on an outside benchmark")
    view = cross_view(audited, findings(audited, "benchmark_gap"))
    assert [each.kind for each in view.yardsticks] == ["here", *["category"] * 4, "arena", "benchmark"]
    assert [row.placings[0].rank for row in view.rows] == list(range(1, 9))
    stressed = [(row.variant, each.value) for row in view.rows for each in row.placings if each.stressed]
    assert stressed == [(name(0), audited.benchmarks["exam"][name(0)])]


def test_an_arena_with_no_votes_says_what_each_check_lacks():
    outcomes = check_votes(with_dataset(AuditInputs(corpus=small().corpus), votes=Votes.none()), Thresholds())
    assert all(isinstance(each, Skipped) for each in outcomes)
    assert {each.kind for each in outcomes} == {fault.kind for fault in FAULTS.values()}


def _only(keep):
    audited = with_dataset(small(), votes=small().corpus.dataset.votes.where(keep))
    return replace(audited, seconds=small().seconds[keep])


def _odd_arenas():
    audited, votes = small(), small().corpus.dataset.votes
    same = np.zeros(len(votes), np.int64)
    return {
        "no votes": _only(same == 1),
        "one vote": _only(np.arange(len(votes)) == 0),
        "one voter": with_votes(audited, voter=same),
        "no voters": with_votes(audited, voter=same + NONE),
        "a voter for each vote": with_votes(audited, voter=np.arange(len(votes))),
        "one prompt": with_votes(audited, prompt=same),
        "no prompts": with_votes(audited, prompt=same + NONE),
        "no outputs": with_dataset(audited, outputs=None),
        "only ties": with_votes(audited, winner=same + TIE),
        "only automatic ties": with_votes(audited, winner=same + TIE, automatic=same == 0),
        "always left": with_votes(audited, winner=same + A_WINS),
        "a rout": with_votes(audited, winner=np.where(votes.a < votes.b, A_WINS, B_WINS)),
        "two variants": _only(np.maximum(votes.a, votes.b) < 2),
        "islands": _only(votes.a // 2 == votes.b // 2),
        "a tight cap": with_dataset(audited, voter_cap=0.01),
        "flat scores": replace(audited, benchmarks={"flat": dict.fromkeys(audited.corpus.dataset.variants, 1.0)}),
        "a silent judge": replace(audited, judges={"silent": Votes.none()}),
    }


@pytest.mark.parametrize("case", _odd_arenas())
def test_an_odd_arena_accuses_no_voter(case):
    audited = _odd_arenas()[case]
    found = storable(check_votes(audited, Thresholds()))
    assert [each for each in found if each.subject.voters and each.severity != "info"] == []
    view = cross_view(audited, found)
    assert all(len(row.placings) == len(view.yardsticks) for row in view.rows)


def test_two_crowd_workers_in_llmfao_always_pick_one_model(shared_data):
    found = findings(audit_inputs_of(shared_data / "llmfao"), "favouritism")
    for worker in ("w15", "w70"):
        assert Subject(variants=["Weaver 12k"], voters=[worker]) in [each.subject for each in found]


@cache
def five():
    """An arena, and its variants from the best down."""
    audited = simulated(np.random.default_rng(3), variants=5, prompts=400, votes=6000)
    return audited, [row.variant for row in cross_view(audited).rows]


def accused_by(benchmark, scores):
    audited, order = five()
    audited = replace(audited, benchmarks={benchmark: dict(zip(order, scores, strict=True))})
    found = [each for each in findings(audited, "benchmark_gap") if each.sign.startswith("benchmark:")]
    return [order.index(each.subject.variants[0]) for each in found]


@pytest.mark.parametrize("score", [70, 80, 95, 10_000])
def test_the_wildest_outside_score_is_found_too(score):
    assert accused_by("MMLU", [62, 60, 59, 57, score]) == [4]
    assert accused_by("Error rate", [38, 40, 41, 43, 100 - score]) == [4]


@pytest.mark.parametrize(
    ("benchmark", "scores"),
    [
        ("MMLU", [62, 60, 59, 57, 56]),
        ("MMLU", [80, 70, 60, 50, 49.9]),
        ("MMLU", [95, 60, 59, 57, 56]),
        ("Price per 1M tokens", [15, 10, 8, 3, 20]),
        ("latency_ms", [900, 800, 700, 600, 1100]),
        ("error_rate", [5, 6, 7, 8, 30]),
        ("error_rate", [8, 7, 6, 5, 9]),
        ("Unknown", [5, 6, 7, 8, 30]),
    ],
)
def test_no_variant_is_accused_for_its_own_rank_a_price_or_a_bad_score(benchmark, scores):
    assert accused_by(benchmark, scores) == []


def test_the_lowest_error_rate_ranks_first_and_a_price_is_no_yardstick():
    audited, order = five()
    rising = dict(zip(order, range(5), strict=True))
    view = cross_view(replace(audited, benchmarks={"WER": rising, "Cost ($)": rising}))
    assert [each.name for each in view.yardsticks if each.kind == "benchmark"] == ["WER"]
    assert [row.placings[-1].rank for row in view.rows] == [1, 2, 3, 4, 5]
