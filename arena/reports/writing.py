"""Put a report together: the answer first, and then the sections that back it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from msgspec.structs import replace

from arena.arenas.snapshot import NONE, Snapshot
from arena.arenas.structs import Arena
from arena.audit.findings import KnownFinding
from arena.base.arrays import Ints
from arena.base.wording import counted, listed
from arena.evaluator.forecasts import track_record, with_predictions
from arena.evaluator.structs import OnRecord
from arena.ratings import plain_words
from arena.ratings.held_out import counts
from arena.ratings.leaderboard import board_of
from arena.ratings.own_votes import BATCH_SIZE
from arena.ratings.structs import Standing, Standings
from arena.reports.changes import causes, difference, is_comparable, movements, voted_rows
from arena.reports.structs import Movement, Report, ReportedVotes, Section, StoredVotes, Turnout
from arena.verdicts import plain_words as plain_word_verdicts
from arena.verdicts.decision import verdict_of

_NOTICEABLE_POINTS = 15
_FEW_PROMPTS = 20
_MAX_TOLD = 8
_WITHHELD = {
    "identity_leak": "Some outputs may give their variant away.",
    "contamination": "Sealed material was found in training data.",
}


@dataclass(frozen=True, kw_only=True)
class Facts:
    """All that a report is made from. No text of a prompt or an output is among it."""

    arena: Arena
    week: str | None
    since: datetime
    until: datetime
    zone: str
    snapshot: Snapshot  # Of the votes up to `until`.
    votes: StoredVotes
    reported: ReportedVotes  # As of the last report that was sent or scheduled.
    unseen: Sequence[int]  # The ids of votes that this report must not tell of.
    withheld: Sequence[int]  # Those that the snapshot lacks, as their batch is not complete.
    before: Standings | None  # Of that same report, under today's names.
    cap_before: float | None
    categories: dict[str, list[int]]
    voters: dict[int, str]
    record: OnRecord
    findings: list[KnownFinding]


def report_of(facts: Facts) -> tuple[Report, ReportedVotes]:
    """The report, and its votes for the next one to be set against."""
    human = board_of(facts.snapshot, baseline=facts.arena.baseline).standings
    board = with_predictions(human, facts.record)
    moved = movements(facts.before, human) if facts.before else []
    votes, unseen = facts.votes, np.isin(facts.votes.id, facts.unseen)
    on_counted_prompt = counts(facts.snapshot, votes.prompt) | (not facts.snapshot.votes)
    since_last = difference(facts.reported, votes, on_counted_prompt, unseen)
    waiting = int(
        (np.isin(votes.id, facts.withheld) & ~(unseen | votes.automatic | votes.undone | votes.excluded)).sum()
    )
    turnout = _turnout(facts, votes.voter[since_last.new])
    new_votes = sum(each.votes for each in turnout)
    sections = {
        "The audit": about_findings(facts.findings, facts.since),
        "Style or substance": _style_or_substance(facts.before, human, moved),
        "Newcomers": _newcomers(facts, board),
        "Category leaders": _category_leaders(facts),
        "The evaluator's record": _evaluator_record(facts, human),
        "Who voted": _who_voted(turnout, waiting),
        "Where votes would help most": _advice(facts, board),
    }
    cap, why = facts.arena.voter_cap or 1.0, causes(new_votes, since_last.changes)
    if facts.cap_before not in (None, cap):
        why.append(f"capping one voter's weight at {cap:.0%}" if cap < 1 else "lifting the cap on one voter's weight")
    report = Report(
        arena=facts.arena.name,
        simulated=facts.arena.simulated,
        week=facts.week,
        since=facts.since,
        until=facts.until,
        zone=facts.zone,
        summary=[*_lead(human, waiting), _change(facts.before, human, moved, new_votes, why)],
        standings=board,
        movements=moved,
        evaluator_trusted=bool(facts.record.card and facts.record.card.trusted),
        new_votes=new_votes,
        vote_changes=since_last.changes,
        voter_cap=cap,
        turnout=turnout,
        sections=[Section(title, sentences) for title, sentences in sections.items() if sentences],
    )
    return report, since_last.reported


def _lead(board: Standings, waiting: int) -> list[str]:
    if not board.standings:
        return ["Nothing is rated yet." if waiting else "Nothing is rated, because there are no votes yet."]
    leader, rivals = board.standings[0], [row.variant for row in board.standings[1:] if row.rank_best == 1]
    settled = f"That is not settled: {listed(rivals, 3, 'or')} could be first." if rivals else "That is settled."
    return [f"{leader.variant} leads, at {_rated(leader)}.", settled]


def _change(before: Standings | None, now: Standings, moved: list[Movement], new_votes: int, why: list[str]) -> str:
    quiet = "It was a quiet week, with no new votes."
    if before is None:
        return f"This is the first report, with {counted(new_votes, 'vote')}." if new_votes else quiet
    after = f"After {listed(why)}" if why else "With no new votes"
    if before.votes and not is_comparable(before, now):
        return f"{after}, the board is of another kind than last time, so movement cannot be told."
    news = [f"{each.variant} {_verb(each.change)} {abs(each.change):.0f} points" for each in moved if each.beyond_noise]
    if joined := [name for name in voted_rows(now) if name not in voted_rows(before)]:
        news.append(f"{listed(joined, 3)} joined the board")
    return f"{after}, {listed(news, 4) or 'nothing moved beyond noise'}." if why or news else quiet


def _style_or_substance(before: Standings | None, now: Standings, moved: list[Movement]) -> list[str]:
    if not now.style:
        return []
    sentences = []
    if before and moved:
        substance = [each.variant for each in moved if each.beyond_noise]
        restyled = [each.variant for each in moved if abs(each.raw_change - each.change) >= _NOTICEABLE_POINTS]
        taste = [
            term
            for term, effect in now.style.items()
            if term in before.style and not before.style[term].low <= effect.effect <= before.style[term].high
        ]
        if substance:
            sentences.append(f"Substance moved for {listed(substance)}: the change remains under style control.")
        if restyled:
            sentences.append(f"What style adds changed by {_NOTICEABLE_POINTS} points or more for {listed(restyled)}.")
        if taste:
            sentences.append(f"The team now weighs {listed(taste)} differently.")
        sentences = sentences or ["Neither style nor substance moved beyond noise."]
    return sentences + plain_words.style_worth(now)[:1] + plain_words.style_flatters(now)


def _newcomers(facts: Facts, board: Standings) -> list[str]:
    known = voted_rows(facts.before) if facts.before else voted_rows(board)
    is_trusted = facts.record.card and facts.record.card.trusted
    trust = "" if is_trusted else ", by an evaluator that is not trusted"
    unvoted = "It has no votes that count." if board.left_out.votes else "Nobody has voted on it."
    sentences = [
        f"{row.variant} is predicted at {_rated(row)}{trust}. {unvoted}"
        if row.source == "predicted"
        else f"{row.variant} enters at {_rated(row)}, from {counted(row.votes, 'vote')}."
        for row in board.standings
        if row.source == "predicted" or row.variant not in known
    ]
    return sentences + ([f"Neither voted on nor predicted: {listed(board.unrated)}."] if board.unrated else [])


def _category_leaders(facts: Facts) -> list[str]:
    votes, sentences = facts.snapshot.votes, []
    for category, prompts in facts.categories.items():
        board = board_of(replace(facts.snapshot, votes=votes.where(np.isin(votes.prompt, prompts)))).standings
        if board.standings:
            is_clear = sum(row.rank_best == 1 for row in board.standings) == 1
            how = "leads clearly" if is_clear else "is ahead, but it is too close to call"
            sentences.append(f"{category}: {board.standings[0].variant} {how} ({counted(board.votes, 'vote')}).")
    return sentences


def _evaluator_record(facts: Facts, human: Standings) -> list[str]:
    if facts.record.card is None:
        return ["There is no evaluator yet."]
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


def _advice(facts: Facts, board: Standings) -> list[str]:
    voted, sentences = list(voted_rows(board).values()), []
    if len(voted) > 1:
        first, second = voted[0].variant, voted[1].variant
        verdict = verdict_of(facts.snapshot, first, second)
        if verdict.verdict == "undecided":
            sentences.append(f"On {first} against {second}. {plain_word_verdicts.outlook(verdict)}")
        least_known = max(voted, key=lambda row: row.margin)
        if len(voted) > 2:
            sentences.append(f"On {least_known.variant}, whose rating is the least certain: {_rated(least_known)}.")
    if unvoted := [row.variant for row in board.standings if row.source == "predicted"] + board.unrated:
        sentences.append(f"On what has no votes yet: {listed(unvoted, 4)}.")
    if thin := [name for name, prompts in facts.categories.items() if len(prompts) < _FEW_PROMPTS]:
        sentences.append(f"With under {_FEW_PROMPTS} prompts each, these need prompts more than votes: {listed(thin)}.")
    return sentences


def _who_voted(turnout: list[Turnout], waiting: int) -> list[str]:
    sentences = [f"{listed([f'{each.voter} ({each.votes:,})' for each in turnout], 12)}." if turnout else "Nobody."]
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


def _rated(row: Standing) -> str:
    return f"{row.rating:.0f} ({row.low:.0f} to {row.high:.0f})"


def _verb(change: float) -> str:
    return "rose" if change > 0 else "fell"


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
