"""A leader that depends on one voter or on a few prompts.

In a close race almost any votes decide the lead, and the standings already say so. That is a note here. It is a
warning when the votes that decide it are also out of the ordinary.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from msgspec.structs import replace

from arena.audit.case import CannotRun, Case
from arena.audit.findings import Evidence, Example, Finding, Mark, Subject
from arena.audit.ratings import mark
from arena.base.arrays import Bools, Floats, Ints
from arena.base.wording import counted
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.ratings.comparisons import comparisons_of
from arena.ratings.leaderboard import Fit, fit_of

_RIVALS = 3
_MAX_PROMPTS = 5
_MIN_PROMPTS = 10
_DOMINANT_SHARE = 0.75
_BEYOND_LUCK = 1.5  # Times what the luckiest few among ordinary prompts would add.
_ORDINARY = "That is usual in a close race."


@dataclass(frozen=True)
class _LeadOverRival:
    """The lead over one rival, in points, and for each vote its part in that lead and in its precision."""

    leader: int
    rival: int
    lead: float
    influence: Floats
    leverage: Floats

    @classmethod
    def of(cls, case: Case, leader: int, rival: int) -> Self:
        design, fit = case.comparisons.design, case.fit
        chance = design.win_chance(fit.parameters)
        covariances = fit.uncertainty.model[leader] - fit.uncertainty.model[rival]
        reach = design.log_odds(covariances)
        leverage = design.weighed(chance * (1 - chance)) * reach**2 / (covariances[leader] - covariances[rival])
        influence = POINTS_PER_LOG_ODDS * reach * design.weighed(case.comparisons.score - chance)
        lead = POINTS_PER_LOG_ODDS * float(fit.strengths[leader] - fit.strengths[rival])
        return cls(leader, rival, lead, influence, leverage)

    def owed_to(self, group: Ints) -> Floats:
        """Roughly how much of the lead would go with each group's votes: one Newton step from the fit."""
        return np.bincount(group, self.influence) / np.maximum(1 - np.bincount(group, self.leverage), 0.05)


def check_lead_on_voters(case: Case) -> Iterator[Finding]:
    residuals, votes = case.residuals, case.dataset.votes
    if len(residuals) < 2:
        raise CannotRun("Telling whether the lead depends on one voter needs two named voters.")
    group = np.where(votes.named, np.searchsorted(residuals.numbers, votes.voter), len(residuals))
    leads = _leads(case)
    left = np.array([pair.lead - pair.owed_to(group)[: len(residuals)] for pair in leads])
    leader = leads[0].leader
    shares = np.bincount(residuals.voter[(residuals.a == leader) | (residuals.b == leader)], minlength=len(residuals))
    on_leader = int(((case.comparisons.design.a == leader) | (case.comparisons.design.b == leader)).sum())
    dominant = shares.max() >= _DOMINANT_SHARE * on_leader
    voter = int(shares.argmax() if dominant else left.min(axis=0).argmin())
    if (reversal := _reversal(case, leader, group == voter)) is None:
        return

    budget = case.budget("lead", 2 * len(residuals))
    p_value = _partiality(case, voter, leader, case.fit.variants.index(reversal.successor))
    partial, name = p_value < budget.level, residuals.names[voter]
    yield Finding(
        kind="fragile_lead",
        sign="one_voter",
        subject=Subject(variants=[reversal.leader], voters=[name]),
        severity="warning" if partial or dominant else "info",
        summary=f"{reversal.leader} leads only with the votes of {name}, who cast {shares[voter] / on_leader:.0%} of "
        f"those on it. {reversal.outcome} "
        + ("Their view of the two is far from the team's." if partial else "" if dominant else _ORDINARY),
        evidence=Evidence(
            measure=reversal.measure,
            chart=reversal.chart,
            expected=0,
            p_value=budget.adjusted(p_value) if partial else None,
        ),
        next_step="Have other people vote on these two before naming a winner, or cap any one voter's weight.",
    )


def check_lead_on_prompts(case: Case) -> Iterator[Finding]:
    prompt, prompts = case.dataset.votes.prompt, case.comparisons.prompts
    if prompts < _MIN_PROMPTS:
        raise CannotRun(f"Telling whether the lead depends on a few prompts needs votes on {_MIN_PROMPTS} of them.")
    few, cluster = min(_MAX_PROMPTS, prompts // _MIN_PROMPTS), case.comparisons.cluster
    owed = [(pair, pair.owed_to(cluster)[:prompts]) for pair in _leads(case)]
    pair, points = min(owed, key=lambda each: each[0].lead - np.sort(each[1])[-few:].sum())
    order = np.argsort(-points, kind="stable")
    best, rest = order[:few], order[few:]
    if (reversal := _reversal(case, pair.leader, np.isin(cluster, best))) is None:
        return

    # The mean of the highest k among n normal draws is about sqrt(2 ln(n / k)) deviations.
    luck = math.sqrt(2 * math.log(prompts / few)) * points[rest].std()
    odd = points[best].mean() > _BEYOND_LUCK * luck and points[best].sum() >= case.thresholds.gap_points / 2
    ids = [case.prompt_id(int(prompt[cluster == each][0])) for each in best]
    remarks = [
        f"Adds about {points[each]:.0f} points to the lead, in {(cluster == each).sum():,} votes." for each in best
    ]
    yield Finding(
        kind="fragile_lead",
        sign="few_prompts",
        subject=Subject(variants=[reversal.leader], prompts=ids),
        severity="warning" if odd else "info",
        summary=f"{reversal.leader} leads only with the votes on {counted(few, 'prompt')} of {prompts:,}. "
        f"{reversal.outcome} " + ("They count for far more than any others." if odd else _ORDINARY),
        evidence=Evidence(
            measure=reversal.measure, chart=reversal.chart, expected=0, examples=list(map(Example, ids, remarks))
        ),
        next_step="Read the outputs on these prompts, and spread more votes over the others before naming a winner.",
    )


def _leads(case: Case) -> list[_LeadOverRival]:
    fit = case.fit
    order = np.argsort(-fit.strengths, kind="stable")
    leader, *rivals = order[fit.island[order] == fit.island[order[0]]][: 1 + _RIVALS].tolist()
    return [_LeadOverRival.of(case, leader, rival) for rival in rivals]


@dataclass(frozen=True)
class _Reversal:
    leader: str
    successor: str
    outcome: str
    chart: list[Mark]

    @property
    def measure(self) -> str:
        return f"Lead of {self.leader} over {self.successor}, in points"


def _reversal(case: Case, leader: int, dropped: Bools) -> _Reversal | None:
    """Fit again without these votes. None if the leader stays ahead of all that it was compared with."""
    if dropped.all():
        return None
    before = case.fit
    after = fit_of(comparisons_of(replace(case.dataset, votes=case.dataset.votes.where(~dropped)), style=True))
    name, field = before.variants[leader], before.island == before.island[leader]
    rivals = set(np.array(before.variants, dtype=object)[field]) & set(after.variants)
    successor = max(sorted(rivals), key=lambda each: after.strengths[after.variants.index(each)], default=name)
    if successor == name:
        return None
    chart = [_lead("With all votes", before, name, successor)]
    if name not in after.variants:
        return _Reversal(name, successor, f"Without them it has no votes, and {successor} leads.", chart)
    chart.append(replace(_lead("Without them", after, name, successor), stressed=True))
    was, would_be = (abs(round(each.value)) for each in chart)
    outcome = f"It is {counted(was, 'point')} ahead of {successor}, and would be {would_be} behind without them."
    return _Reversal(name, successor, outcome, chart)


def _lead(label: str, fit: Fit, leader: str, rival: str) -> Mark:
    first, second = (np.array([fit.variants.index(name)]) for name in (leader, rival))
    lead, margin = fit.strengths[first] - fit.strengths[second], fit.uncertainty.between(first, second).margin()
    return mark(label, POINTS_PER_LOG_ODDS * lead.item(), POINTS_PER_LOG_ODDS * margin.item())


def _partiality(case: Case, voter: int, leader: int, rival: int) -> float:
    """The p-value of the voter's liking for the leader or dislike of the rival, if either is large enough to matter."""
    leanings = case.residuals.leanings
    marked = (leanings.voter == voter) & (np.abs(leanings.points) >= case.thresholds.gap_points)
    liking, dislike = (leanings.excess.where(marked & (leanings.variant == each)) for each in (leader, rival))
    return float(np.append(liking.p_above(), dislike.negated().p_above()).min(initial=1))
