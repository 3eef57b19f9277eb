"""Put a report together: the answer first, and then the sections that back it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import NONE, Dataset
from arena.arenas.structs import Arena
from arena.audit.findings import KnownFinding
from arena.base.arrays import Ints
from arena.base.wording import counted, listed
from arena.evaluator.forecasts import track_record, with_predictions
from arena.evaluator.structs import OnRecord
from arena.ratings import plain_words
from arena.ratings.factors import factors_of
from arena.ratings.leaderboard import board_of
from arena.ratings.own_votes import BATCH_SIZE
from arena.ratings.structs import Standings
from arena.reports import changes
from arena.reports.deciding import Comparisons, contender_of, decision_of, worth_votes
from arena.reports.structs import Lineup, PromptSet, Report, ReportedVotes, Section, StoredVotes, Turnout
from arena.verdicts.plain_words import outlook, win_rate

_NOTICEABLE_POINTS = 15
_FEW_PROMPTS = 20
_MAX_TOLD = 8
_WITHHELD = {
    "identity_leak": "Some outputs may give their variant away.",
    "contamination": "Sealed material was found in training data.",
}


class Occasion(NamedTuple):
    week: str | None
    until: datetime
    zone: str
    snapshot: str | None
    waiting: int  # Votes that are in no complete batch yet.
    before: Report | None  # The last that was sent or scheduled, under today's names,
    today: dict[str, str]  # which are these, by the names that it used.
    gone: list[str]  # Its variants that were rolled back or purged since.
    reported: ReportedVotes  # By that report.
    findings: list[KnownFinding]


class Boards(NamedTuple):
    """By people's votes alone."""

    by_criterion: dict[str, Standings]  # The default criterion first.
    between: list[Standings]  # The two that `changes.parted` needs, where there was a report before.

    @property
    def main(self) -> Standings:
        return next(iter(self.by_criterion.values()))


@dataclass(frozen=True, kw_only=True)
class Facts:
    """The arena at the report's moment. No text of a prompt or an output is among it."""

    arena: Arena
    lineup: Lineup
    variant_ids: dict[str, int]
    rule: dict[str, float]
    datasets: list[Dataset]  # For each criterion, the default first.
    boards: Boards
    votes: StoredVotes  # On the default criterion.
    prompts: PromptSet
    categories: dict[str, list[int]]
    voters: dict[int, str]
    record: OnRecord


def report_of(occasion: Occasion, facts: Facts, compared: Comparisons) -> Report:
    before, boards, votes, human = occasion.before, facts.boards, facts.votes, facts.boards.main
    since = min(before.until, occasion.until) if before else occasion.until - timedelta(weeks=1)
    turnout = _turnout(facts, votes.voter[changes.are_new(votes, occasion.reported) & ~votes.automatic])
    decision, summary = decision_of(compared, facts.lineup.retired, before.decision if before else None)
    report = Report(
        arena=facts.arena.name,
        simulated=facts.arena.simulated,
        week=occasion.week,
        since=since,
        until=occasion.until,
        zone=occasion.zone,
        snapshot=occasion.snapshot,
        summary=summary,
        decision=decision,
        baseline=facts.arena.baseline,
        rule=facts.rule,
        contenders=sorted(map(contender_of, compared.contenders), key=lambda each: each.variant != decision.candidate),
        not_compared=compared.others,
        leaders={name: next(iter(changes.voted_rows(board)), None) for name, board in boards.by_criterion.items()},
        retired=facts.lineup.retired,
        prompts=facts.prompts,
        standings=with_predictions(human, facts.record),
        movements=changes.parted(before.standings, boards.between[0], boards.between[1], human) if before else [],
        evaluator_trusted=bool(facts.record.card and facts.record.card.trusted),
        new_votes=sum(each.votes for each in turnout),
        vote_changes=changes.vote_changes(occasion.reported, changes.reported(votes, facts.datasets[0]), votes),
        voter_cap=facts.arena.voter_cap or 1.0,
        turnout=turnout,
        sections=[],
    )
    clear_leads = {name for name, board in boards.by_criterion.items() if len(plain_words.contenders(board)) == 1}
    sections = {
        "What changed": changes.news(before, report, occasion.today, clear_leads)
        + [f"Rolled back or purged: {listed(occasion.gone)}."] * bool(occasion.gone),
        "Which factor matters": [line for each in facts.datasets for line in _factors(each, facts.rule, human)],
        "The audit": about_findings(occasion.findings, since),
        "Style or substance": _style_or_substance(before, report),
        "Category leaders": _category_leaders(facts),
        "The evaluator's record": _evaluator_record(facts, human),
        "Where votes would help": _advice(facts, report, compared),
        "Who voted": _who_voted(turnout, occasion.waiting),
        "The record": [plain_words.origin(human.provenance)],
    }
    return replace(report, sections=[Section(title, sentences) for title, sentences in sections.items() if sentences])


def _factors(dataset: Dataset, rule: dict[str, float], main: Standings) -> list[str]:
    """On the criteria that decide."""
    if dataset.criterion not in (rule or [main.criterion]):
        return []
    sentences = []
    for factor, levels in (factors := factors_of(dataset)).standings.items():
        if len(rows := levels.standings) > 1:
            first, rate = rows[0].variant, f"{win_rate(rows[0].rating - rows[1].rating):.0%}"
            found = f"{first} is ahead, but not clearly"
            if len(plain_words.contenders(levels)) == 1:
                found = f"{first} is clearly best, and wins {rate} against the next, {rows[1].variant}"
            sentences.append(
                f"By {factor}, on {dataset.criterion}: {found}. {plain_words.raw_lead(factors, factor)}".strip()
            )
    return sentences


def _style_or_substance(before: Report | None, report: Report) -> list[str]:
    if not (now := report.standings).style:
        return []
    sentences, earlier = [], before.standings.style if before and report.movements else {}
    noise = {row.variant: max(row.margin, _NOTICEABLE_POINTS) for row in now.standings}
    if substance := [each.variant for each in report.movements if each.beyond_noise]:
        sentences.append(f"Substance moved for {listed(substance, 4)}: the change remains under style control.")
    if restyled := [
        each.variant for each in report.movements if abs(each.raw_change - each.change) >= noise[each.variant]
    ]:
        sentences.append(f"What style adds has changed for {listed(restyled, 4)}.")
    if taste := [
        term for term, was in earlier.items() if term in now.style and not was.low <= now.style[term].effect <= was.high
    ]:
        sentences.append(f"The team now weighs {listed(taste)} differently.")
    return sentences + plain_words.style_worth(now)[:1] + plain_words.style_flatters(now)


def _category_leaders(facts: Facts) -> list[str]:
    dataset, sentences, unclear = facts.datasets[0], [], []
    for category, prompts in facts.categories.items():
        votes = dataset.votes.where(np.isin(dataset.votes.prompt, prompts))
        first = plain_words.contenders(board := board_of(replace(dataset, votes=votes)).standings)
        if len(first) == 1:
            sentences.append(f"{category}: {first[0]} leads clearly ({counted(board.votes, 'vote')}).")
        elif first:
            unclear.append(category)
    return sentences + ([f"Too close to call: {listed(unclear)}."] if unclear else [])


def _evaluator_record(facts: Facts, human: Standings) -> list[str]:
    if facts.record.card is None:
        return []
    sentences = [f"It is {'trusted' if facts.record.card.trusted else 'not trusted'}. {facts.record.card.reason}"]
    if outcomes := [each for each in track_record(human, facts.record.predictions) if not each.is_too_early]:
        held, error = (
            sum(each.held for each in outcomes),
            np.mean([abs(each.predicted - each.rating) for each in outcomes]),
        )
        sentences.append(
            f"People have since voted on {counted(len(outcomes), 'predicted variant')}. "
            f"Its interval held for {held}, and it was off by {error:.0f} points on average."
        )
    return sentences


def _advice(facts: Facts, report: Report, compared: Comparisons) -> list[str]:
    hopeful, voted = worth_votes(compared.contenders, report.retired), changes.voted_rows(report.standings)
    sentences = [f"On {each.candidate} against {each.baseline}. {outlook(each)}" for each in hopeful[:3] if each.votes]
    broken = [each.variant for each in report.contenders if each.source == "checks"]
    if unvoted := [each for each in (*facts.lineup.waiting, *facts.lineup.active) if each not in (*voted, *broken)]:
        sentences.append(f"On what has no votes yet: {listed(unvoted, 4)}.")
    if thin := [name for name, prompts in facts.categories.items() if len(prompts) < _FEW_PROMPTS]:
        sentences.append(f"With under {_FEW_PROMPTS} prompts each, these need prompts more than votes: {listed(thin)}.")
    return sentences


def _who_voted(turnout: list[Turnout], waiting: int) -> list[str]:
    sentences = [
        f"{listed([f'{each.voter} ({each.votes:,})' for each in turnout], 12)}." if turnout else "No new votes count."
    ]
    if waiting:
        sentences.append(
            f"Not in these standings yet: {counted(waiting, 'vote')}. Each member's enter {BATCH_SIZE} at a time, "
            "so that none gives its pair away."
        )
    return sentences


def _turnout(facts: Facts, of_new_votes: Ints) -> list[Turnout]:
    voters, cast = np.unique(of_new_votes, return_counts=True)
    names = facts.voters | {NONE: "unnamed voters"}
    turnout = [
        Turnout(names.get(voter, "a former member"), count)
        for voter, count in zip(voters.tolist(), cast.tolist(), strict=True)
    ]
    return sorted(turnout, key=lambda each: (-each.votes, each.voter))


def about_findings(findings: list[KnownFinding], since: datetime) -> list[str]:
    pressing = [each for each in findings if each.severity != "info" and not each.dismissal]
    new = [each for each in pressing if each.first_seen > since]
    sentences = list(dict.fromkeys(f"New: {_fit_for_all(each)}" for each in new[:_MAX_TOLD]))
    if len(new) > _MAX_TOLD:
        sentences.append(f"{len(new) - _MAX_TOLD:,} more are new.")
    if older := len(pressing) - len(new):
        sentences.append(f"Still open from before: {counted(older, 'finding')}.")
    return [*sentences, "Owners have the evidence and the next steps under Health."] if sentences else []


def _fit_for_all(finding: KnownFinding) -> str:
    """It names no voter, no other arena and no file, and does not teach how to tell a variant."""
    if finding.subject.voters:
        return "One voter's votes need a look."
    if finding.sign.startswith("arena:"):
        return "A variant does not place here as it does in another arena."
    return _WITHHELD.get(finding.kind, finding.summary)
