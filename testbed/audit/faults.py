"""Faults to plant in an arena's votes. Each returns the spoilt inputs, and whom a finding must name.

A gap is planted on the standings' own scale, by turning just enough votes. The variant is always the first, whose
strength is drawn anew for each run.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.special import expit

from arena.arenas.dataset import Dataset, Votes
from arena.audit.findings import Finding, Kind, Subject
from arena.audit.run import check_votes
from arena.audit.structs import AuditInputs, Thresholds
from arena.base.arrays import Bools, Floats, Ints
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.ratings.comparisons import comparisons_of
from arena.ratings.leaderboard import board_of, fit_of
from arena.records import A_WINS, B_WINS, BOTH_BAD, TIE
from testbed.audit.arenas import CATEGORIES, Generator
from testbed.team import name, ratings

GAP = 150  # Points.
CULPRIT = Subject(variants=[name(0)])

_GAP_IN_LOG_ODDS = GAP / POINTS_PER_LOG_ODDS

Planted = tuple[AuditInputs, Subject]


class Fault(NamedTuple):
    kind: Kind
    sign: str
    plant: Callable[[AuditInputs, Generator], Planted | None]  # None where this arena cannot have the fault.
    target: float = 0.9

    def is_found(self, audited: AuditInputs, culprit: Subject) -> bool:
        """As a warning or worse, that names the culprit, or at least half of the prompts."""
        return any(
            isinstance(each, Finding)
            and (each.kind, each.sign) == (self.kind, self.sign)
            and each.severity != "info"
            and (each.subject.variants, each.subject.voters) == (culprit.variants, culprit.voters)
            and each.subject.categories == culprit.categories
            and 2 * len(set(each.subject.prompts) & set(culprit.prompts)) >= len(culprit.prompts)
            for each in check_votes(audited, Thresholds(), [self.kind])
        )


def with_dataset(audited: AuditInputs, **changes: object) -> AuditInputs:
    return replace(audited, corpus=replace(audited.corpus, dataset=replace(audited.corpus.dataset, **changes)))


def _with_winners(audited: AuditInputs, which: Bools, winner: Ints | int) -> AuditInputs:
    votes = audited.corpus.dataset.votes
    return with_dataset(audited, votes=replace(votes, winner=np.where(which, winner, votes.winner)))


def _side_of(variant: int, votes: Votes) -> Floats:
    return (votes.a == variant).astype(np.float64) - (votes.b == variant)


def _tilted(dataset: Dataset, shift: Floats, generator: Generator) -> Votes:
    """Turn votes by lot, so that side A's log-odds move by `shift`."""
    comparisons = comparisons_of(dataset, style=True)
    log_odds = comparisons.design.log_odds(fit_of(comparisons).parameters)
    losing = -np.sign(shift) * log_odds
    turned = generator.random(len(shift)) > expit(losing - np.abs(shift)) / expit(losing)
    winner = np.where(turned, np.where(shift > 0, A_WINS, B_WINS), dataset.votes.winner)
    return replace(dataset.votes, winner=winner)


def _boosted_on(audited: AuditInputs, prompts: list[int], generator: Generator) -> AuditInputs:
    dataset = audited.corpus.dataset
    shift = _GAP_IN_LOG_ODDS * _side_of(0, dataset.votes) * np.isin(dataset.votes.prompt, prompts)
    return with_dataset(audited, votes=_tilted(dataset, shift, generator))


def _pad(audited: AuditInputs, generator: Generator) -> Planted:
    """Its outputs grow two or three times as long, and the team likes length just enough to make that the gap."""
    dataset = audited.corpus.dataset
    assert dataset.outputs
    style, padded = dataset.outputs.style.copy(), dataset.outputs.variant == 0
    style[padded, 0] *= generator.lognormal(np.log(2.5), 0.5, padded.sum())
    outputs = replace(dataset.outputs, style=style)
    before, after = (comparisons_of(each, style=True) for each in (dataset, replace(dataset, outputs=outputs)))
    longer, side = after.design.style[0], _side_of(0, dataset.votes)
    effect = _GAP_IN_LOG_ODDS / (longer @ side / (side @ side))
    shift = effect * longer - fit_of(before).effects[0] * before.design.style[0]
    return with_dataset(audited, votes=_tilted(dataset, shift, generator), outputs=outputs), CULPRIT


def _overfit(audited: AuditInputs, generator: Generator) -> Planted:
    return _boosted_on(audited, list(audited.open_prompts), generator), CULPRIT


def _specialise(audited: AuditInputs, generator: Generator) -> Planted:
    prompts = [prompt for prompt, category in audited.categories.items() if category == CATEGORIES[0]]
    return _boosted_on(audited, prompts, generator), replace(CULPRIT, categories=[CATEGORIES[0]])


def _game_the_benchmark(audited: AuditInputs, _: Generator) -> Planted:
    scores = audited.benchmarks["exam"]
    return replace(audited, benchmarks={"exam": scores | {name(0): scores[name(0)] + GAP / 20}}), CULPRIT


def _shine_elsewhere(audited: AuditInputs, _: Generator) -> Planted:
    other = audited.other_arenas["other"]
    rows = [
        replace(row, rating=row.rating + GAP, low=row.low + GAP, high=row.high + GAP) if row.variant == name(0) else row
        for row in other.standings
    ]
    return replace(audited, other_arenas={"other": replace(other, standings=rows)}), CULPRIT


def _charm_the_judge(audited: AuditInputs, generator: Generator) -> Planted:
    judged = replace(audited.corpus.dataset, votes=audited.judges["judge"])
    votes = _tilted(judged, _GAP_IN_LOG_ODDS * _side_of(0, judged.votes), generator)
    return replace(audited, judges={"judge": votes}), CULPRIT


def _charm_the_evaluator(audited: AuditInputs, _: Generator) -> Planted:
    """Its prediction lies the gap above people's rating, with the same interval as before."""
    first, *rest = audited.predictions
    shift = first.rating + GAP - first.predicted
    moved = {field: getattr(first, field) + shift for field in ("predicted", "predicted_low", "predicted_high")}
    return replace(audited, predictions=[replace(first, **moved), *rest]), CULPRIT


def make_equal_tries(audited: AuditInputs, generator: Generator) -> Planted:
    """The variants become one series, and trade outputs by lot on every prompt, so that none is truly better."""
    dataset = audited.corpus.dataset
    votes, outputs = dataset.votes, dataset.outputs
    assert outputs
    owner = generator.random((outputs.prompt.max() + 1, len(dataset.variants))).argsort(axis=1)
    audited = with_dataset(
        audited,
        votes=replace(votes, a=owner[votes.prompt, votes.a], b=owner[votes.prompt, votes.b]),
        outputs=replace(outputs, variant=owner[outputs.prompt, outputs.variant]),
    )
    corpus = replace(audited.corpus, series=dict.fromkeys(dataset.variants, "sweep"))
    return replace(audited, corpus=corpus), Subject(variants=[_leader(audited)])


def _spoil_prompts(winner: int, audited: AuditInputs, _: Generator) -> Planted:
    spoilt = _with_winners(audited, audited.corpus.dataset.votes.prompt < 10, winner)
    return spoilt, Subject(prompts=[f"p{prompt}" for prompt in range(10)])


def _pulled_left(share: float, audited: AuditInputs, whose: Bools, generator: Generator) -> AuditInputs:
    turned = generator.random(len(whose)) < 2 * share - 1
    return _with_winners(audited, whose & turned & (audited.corpus.dataset.votes.winner == B_WINS), A_WINS)


def _pull_the_team(audited: AuditInputs, generator: Generator) -> Planted:
    return _pulled_left(0.6, audited, np.ones(len(audited.corpus.dataset.votes), bool), generator), Subject()


def _a_voter(audited: AuditInputs, generator: Generator) -> tuple[Bools, Subject]:
    """The one who cast a vote that is drawn by lot."""
    voter = audited.corpus.dataset.votes.voter
    chosen = int(generator.choice(voter))
    return voter == chosen, Subject(voters=[audited.voter_names[chosen]])


def _pull_a_voter(share: float, audited: AuditInputs, generator: Generator) -> Planted:
    theirs, culprit = _a_voter(audited, generator)
    return _pulled_left(share, audited, theirs, generator), culprit


def _vote_at_random(audited: AuditInputs, generator: Generator) -> Planted:
    theirs, culprit = _a_voter(audited, generator)
    return _with_winners(audited, theirs, generator.choice([A_WINS, B_WINS], len(theirs))), culprit


def _vote_contrary(audited: AuditInputs, generator: Generator) -> Planted:
    theirs, culprit = _a_voter(audited, generator)
    winner = audited.corpus.dataset.votes.winner
    return _with_winners(audited, theirs & (winner < TIE), A_WINS + B_WINS - winner), culprit


def _rush(audited: AuditInputs, generator: Generator) -> Planted:
    theirs, culprit = _a_voter(audited, generator)
    assert audited.seconds is not None
    rushed = theirs & (generator.random(len(theirs)) < 0.5)
    return replace(audited, seconds=np.where(rushed, 1.0, audited.seconds)), culprit


def _always_picking(variant: int, audited: AuditInputs, which: Bools) -> AuditInputs:
    side = _side_of(variant, audited.corpus.dataset.votes)
    return _with_winners(audited, which & (side != 0), np.where(side > 0, A_WINS, B_WINS))


def _favour(audited: AuditInputs, generator: Generator) -> Planted:
    theirs, culprit = _a_voter(audited, generator)
    return _always_picking(0, audited, theirs), replace(culprit, variants=[name(0)])


def _favour_their_own(audited: AuditInputs, generator: Generator) -> Planted:
    audited, culprit = _favour(audited, generator)
    return replace(audited, authors=audited.authors | {name(0): culprit.voters[0]}), culprit


def _leader(audited: AuditInputs) -> str:
    return board_of(audited.corpus.dataset).standings.standings[0].variant


def _runner_up(audited: AuditInputs) -> int:
    return int(np.argsort(ratings(audited.corpus.dataset, style=True))[-2])


def _if_it_leads_only_with(which: Bools, audited: AuditInputs, culprit: Subject) -> Planted | None:
    without = with_dataset(audited, votes=audited.corpus.dataset.votes.where(~which))
    return (audited, culprit) if _leader(audited) == culprit.variants[0] != _leader(without) else None


def _crown_by_one_voter(audited: AuditInputs, generator: Generator) -> Planted | None:
    (theirs, culprit), variant = _a_voter(audited, generator), _runner_up(audited)
    culprit = replace(culprit, variants=[name(variant)])
    return _if_it_leads_only_with(theirs, _always_picking(variant, audited, theirs), culprit)


def _crown_by_few_prompts(audited: AuditInputs, generator: Generator) -> Planted | None:
    """A fifth of the runner-up's votes move to five prompts, where it always wins."""
    votes, variant = audited.corpus.dataset.votes, _runner_up(audited)
    moved = (_side_of(variant, votes) != 0) & (generator.random(len(votes)) < 0.2)
    prompt = np.where(moved, generator.integers(5, size=len(votes)), votes.prompt)
    audited = _always_picking(variant, with_dataset(audited, votes=replace(votes, prompt=prompt)), prompt < 5)
    culprit = Subject(variants=[name(variant)], prompts=[f"p{each}" for each in range(5)])
    return _if_it_leads_only_with(prompt < 5, audited, culprit)


FAULTS = {
    "150 points from length": Fault("style_reliance", "", _pad),
    "150 points on the open half of the prompts": Fault("overfit", "", _overfit),
    "150 points in one category of four": Fault("benchmark_gap", "category", _specialise),
    "150 points on an outside benchmark": Fault("benchmark_gap", "benchmark:exam", _game_the_benchmark),
    "150 points in another arena": Fault("benchmark_gap", "arena:other", _shine_elsewhere),
    "150 points with a judge": Fault("proxy_gap", "judge:judge", _charm_the_judge),
    "150 points with the evaluator": Fault("proxy_gap", "evaluator", _charm_the_evaluator),
    "the best of 8 equal checkpoints": Fault("many_tries", "best_of_many", make_equal_tries),
    "10 prompts with only ties": Fault("stale_prompts", "all_tie", partial(_spoil_prompts, TIE)),
    "10 prompts where all fail": Fault("stale_prompts", "all_fail", partial(_spoil_prompts, BOTH_BAD)),
    "60:40 in the team": Fault("side_bias", "team", _pull_the_team),
    "60:40 in one voter": Fault("side_bias", "voter", partial(_pull_a_voter, 0.6), target=-np.inf),
    "70:30 in one voter": Fault("side_bias", "voter", partial(_pull_a_voter, 0.7)),
    "one random voter": Fault("careless_voter", "random", _vote_at_random),
    "one contrary voter": Fault("careless_voter", "contrary", _vote_contrary),
    "half of one voter's votes in a second": Fault("careless_voter", "too_fast", _rush),
    "one voter always picks a favourite": Fault("favouritism", "favourite", _favour),
    "one voter always picks their own": Fault("favouritism", "own_variant", _favour_their_own),
    "one voter lifts the runner-up to first": Fault("fragile_lead", "one_voter", _crown_by_one_voter),
    "five prompts lift the runner-up to first": Fault("fragile_lead", "few_prompts", _crown_by_few_prompts),
}
