"""What changed since the last report. Votes are told apart by their ids, never by their dates."""

import statistics
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import Dataset
from arena.base.arrays import Bools, Ints
from arena.base.wording import counted, listed
from arena.ratings.held_out import counts
from arena.ratings.plain_words import voted
from arena.ratings.structs import Standing, Standings
from arena.reports.structs import Movement, PromptSet, Report, ReportedVotes, StoredVotes, VoteChanges

_NOTICEABLE_POINTS = 15
_MAX_MOVEMENTS_TOLD = 3


def reported(votes: StoredVotes, dataset: Dataset) -> ReportedVotes:
    standing = ~(votes.automatic | votes.undone)
    included, is_counted = standing & ~votes.excluded, counts(dataset, votes.prompt) | (not dataset.votes)
    return ReportedVotes(
        *(votes.id[each] for each in (included & is_counted, standing & votes.excluded, included & ~is_counted))
    )


def are_new(votes: StoredVotes, before: ReportedVotes) -> Bools:
    """A report keeps no ids of automatic ties, so those go by their order."""
    known = np.concatenate(before)
    is_new = np.where(votes.automatic, votes.id > known.max(initial=0), ~np.isin(votes.id, known))
    return is_new & ~(votes.undone | votes.excluded)


def vote_changes(before: ReportedVotes, now: ReportedVotes, votes: StoredVotes) -> VoteChanges:
    def moved(old: Ints, new: Ints) -> int:
        return int(np.isin(old, new).sum())

    return VoteChanges(
        excluded=moved(before.counted, now.excluded),
        no_longer_excluded=moved(before.excluded, now.counted),
        deleted=len(before.counted) - moved(before.counted, votes.id),
        undone=moved(before.counted, votes.id[votes.undone]),
        left_out=moved(before.counted, now.left_out),
        no_longer_left_out=moved(before.left_out, now.counted),
        new_but_left_out=len(now.left_out) - moved(now.left_out, np.concatenate(before)),
    )


def _causes(new_votes: int, changes: VoteChanges) -> list[str]:
    """Each can follow "After"."""
    of_them = f" ({changes.new_but_left_out:,} on prompts that are left out)" if changes.new_but_left_out else ""
    others = [
        (changes.excluded, "the exclusion of {}"),
        (changes.no_longer_excluded, "lifting the exclusion of {}"),
        (changes.deleted, "the rollback or purge of {}"),
        (changes.undone, "the undoing or correction of {}"),
        (changes.left_out, "leaving out {} on open or leaked prompts"),
        (changes.no_longer_left_out, "the return of {} on prompts that were left out"),
    ]
    new = [counted(new_votes, "new vote") + of_them] if new_votes else []
    return new + [words.format(counted(votes, "vote")) for votes, words in others if votes]


def voted_rows(board: Standings) -> dict[str, Standing]:
    return {row.variant: row for row in voted(board)}


def is_comparable(before: Standings, now: Standings) -> bool:
    return (before.criterion, before.style_control) == (now.criterion, now.style_control)


def movements(before: Standings, now: Standings) -> list[Movement]:
    """A newcomer or a new baseline shifts every rating at once. That is taken out, as it is nobody's doing."""
    earlier = voted_rows(before)
    both = [(earlier[name], row) for name, row in voted_rows(now).items() if name in earlier]
    if not both or not is_comparable(before, now):
        return []
    pinned = now.baseline is not None and now.baseline == before.baseline
    # The median, so that one variant's leap is not shared out among the others.
    shift = 0 if pinned else statistics.median(row.rating - then.rating for then, row in both)
    raw_shift = 0 if pinned else statistics.median(row.raw_rating - then.raw_rating for then, row in both)
    same_anchor = now.baseline == before.baseline
    return [
        Movement(
            variant=row.variant,
            change=round(row.rating - then.rating - shift, 1) + 0.0,
            raw_change=round(row.raw_rating - then.raw_rating - raw_shift, 1) + 0.0,
            beyond_noise=same_anchor and not then.low <= row.rating - shift <= then.high,
        )
        for then, row in both
    ]


def parted(before: Standings, of_old_votes: Standings, of_old_prompts: Standings, now: Standings) -> list[Movement]:
    """The two boards between are today's: without the new votes, and without those of them on new prompts."""
    first, second = (
        {each.variant: each.change for each in movements(before, board)} for board in (of_old_votes, of_old_prompts)
    )
    return [
        replace(
            each,
            by_exclusions=(start := first.get(each.variant, 0.0)),
            by_votes=round((middle := second.get(each.variant, start)) - start, 1) + 0.0,
            by_prompts=round(each.change - middle, 1) + 0.0,
        )
        for each in movements(before, now)
    ]


def renamed(report: Report, today: dict[str, str]) -> Report:
    """What the next report reads of it, under today's names. A variant that is gone has none."""
    board, decision = report.standings, report.decision
    rows = [replace(row, variant=today[row.variant]) for row in board.standings if row.variant in today]
    leaders = report.leaders or {board.criterion: next(iter(voted_rows(board)), None)}
    return replace(
        report,
        standings=replace(board, standings=rows, baseline=today.get(board.baseline or "")),
        decision=decision and replace(decision, candidate=today.get(decision.candidate or "")),
        baseline=today.get(report.baseline or ""),
        leaders={criterion: today.get(name or "") for criterion, name in leaders.items()},
        retired=[today[name] for name in report.retired if name in today],
    )


def news(before: Report | None, now: Report, today: dict[str, str], clear_leads: set[str]) -> list[str]:
    if before is None:
        return [f"This is the first report, with {counted(now.new_votes, 'vote')} on {now.standings.criterion}."]
    return [
        *_of_leaders(before, now, clear_leads),
        *(_of_prompts(now.prompts) if before.prompts and now.prompts else ()),
        *(f"{old} is now called {new}." for old, new in today.items() if old != new),
        *_of_variants(before, now),
        *_of_ratings(before, now),
    ]


def _of_leaders(before: Report, now: Report, clear_leads: set[str]) -> Iterator[str]:
    for criterion, leader in now.leaders.items():
        if leader and (earlier := before.leaders.get(criterion)) not in (None, leader):
            how = "and its lead is clear" if criterion in clear_leads else "but its lead is not settled"
            yield f"{leader} has overtaken {earlier} for first place on {criterion}, {how}."


def _of_ratings(before: Report, now: Report) -> Iterator[str]:
    why, cap = _causes(now.new_votes, now.vote_changes), now.voter_cap or 1.0
    if before.voter_cap not in (None, cap):
        why.append(f"capping one voter's weight at {cap:.0%}" if cap < 1 else "lifting the cap on one voter's weight")
    after = f"After {listed(why)}" if why else "With no new votes"
    if before.standings.votes and not is_comparable(before.standings, now.standings):
        yield f"{after}, the board is of another kind than last time, so movement cannot be told."
        return
    chosen = now.decision.candidate if now.decision else None
    largest = sorted(now.movements, key=lambda each: (each.variant != chosen, not each.beyond_noise, -abs(each.change)))
    beyond = [each for each in largest if each.beyond_noise]
    moved = counted(len(beyond), "rating") if beyond else "no rating"
    if why or beyond:
        yield f"{after}, {moved} on {now.standings.criterion} moved beyond noise."
    else:
        yield "There were no new votes."
    told = [each for each in largest if each.beyond_noise or max(map(abs, _parts(each)[1:])) >= _NOTICEABLE_POINTS]
    for each in told[:_MAX_MOVEMENTS_TOLD]:
        causes = ("new votes", "votes on new or revised prompts", "exclusions and other changes to earlier votes")
        parts = {cause: points for cause, points in zip(causes, _parts(each), strict=True) if points}
        total = sum(parts.values())
        shares = [
            f"{points:+d} from {cause}" if len(parts) > 1 else f"all from {cause}" for cause, points in parts.items()
        ]
        verb, noise = "rose" if total > 0 else "fell", "" if each.beyond_noise else ", within noise"
        yield f"{each.variant} {verb} {counted(abs(total), 'point')}{noise}: {listed(shares)}."


def _parts(movement: Movement) -> list[int]:
    """In whole points that add up to the whole change."""
    by_prompts, by_exclusions = round(movement.by_prompts or 0), round(movement.by_exclusions or 0)
    by_votes = round(movement.change) - by_prompts - by_exclusions if movement.by_votes else 0
    return [by_votes, by_prompts, by_exclusions]


def _of_prompts(prompts: PromptSet) -> Iterator[str]:
    kinds = {"new": prompts.added, "revised": prompts.revised, "dropped": prompts.dropped, "back": -prompts.dropped}
    if changes := [f"{number:,} {kind}" for kind, number in kinds.items() if number > 0]:
        yield f"Prompts: {listed(changes)}, which makes {prompts.in_use:,} in use."


def _of_variants(before: Report, now: Report) -> Iterator[str]:
    if joined := [name for name in voted_rows(now.standings) if name not in voted_rows(before.standings)]:
        yield f"New on the board: {listed(joined)}."
    if not before.decision:  # An older release kept none of the following.
        return
    if retired := [name for name in now.retired if name not in before.retired]:
        yield f"Retired: {listed(retired)}."
    if now.baseline != before.baseline:
        yield f"The baseline is now {now.baseline}." if now.baseline else "There is no longer a baseline."
    if now.rule != before.rule:
        yield "The decision rule has changed."
    if (shipped := before.decision.candidate) and before.decision.action == "ship" and now.decision:
        is_withdrawn = (now.decision.action, now.decision.candidate) != ("ship", shipped) and shipped != now.baseline
        yield from [f"The last report said to ship {shipped}, and this one does not."] * is_withdrawn
