"""Is the candidate better than the baseline? The answer holds however often the question is asked."""

import math

import numpy as np
from msgspec.structs import replace

from arena.arenas.snapshot import NONE, Snapshot
from arena.base.wording import listed, quoted
from arena.errors import InvalidInput
from arena.evaluator.structs import Card
from arena.ratings.caveats import cap_caveats, style_caveats
from arena.ratings.comparisons import comparisons_of
from arena.ratings.held_out import counts, left_out_of, only_left_out, prompt_caveats
from arena.ratings.leaderboard import fit_of
from arena.ratings.scale import POINTS_PER_LOG_ODDS
from arena.ratings.sequential import FEWEST_PROMPTS, Lead
from arena.ratings.structs import Standings
from arena.verdicts.structs import Call, Verdict


def verdict_of(
    snapshot: Snapshot, candidate: str, baseline: str, *, style: bool = True, margin: float = 0.0
) -> Verdict:
    """All votes count, those against other variants too. A deficit of under `margin` points is "better"."""
    check_comparison(snapshot.variants, candidate, baseline, margin)
    votes, pair = snapshot.votes, (snapshot.variants.index(candidate), snapshot.variants.index(baseline))
    unknown = Verdict(
        verdict="undecided",
        candidate=candidate,
        baseline=baseline,
        criterion=snapshot.criterion,
        style_control=style and bool(snapshot.outputs),
        margin=float(margin),
        difference=None,
        low=None,
        high=None,
        votes=int((((votes.a == pair[0]) | (votes.b == pair[0])) & ~votes.automatic).sum()),
        left_out=left_out_of(snapshot),
        more_votes=None,
        needs_more_prompts=False,
        warnings=prompt_caveats(snapshot),
    )
    if unrated := [snapshot.variants[each] for each in pair if each not in votes.a and each not in votes.b]:
        which = "votes that count" if set(unrated) & set(only_left_out(snapshot)) else "votes"
        none_yet = f"There are no {which} on {listed(unrated, last='or')} yet."
        return replace(unknown, warnings=[*unknown.warnings, none_yet])

    comparisons = comparisons_of(snapshot, style=style)
    fit = fit_of(comparisons)
    first, second = fit.variants.index(candidate), fit.variants.index(baseline)
    unknown = replace(unknown, style_control=style and comparisons.without_outputs < len(votes))
    if fit.island[first] != fit.island[second]:
        apart = f"{candidate} and {baseline} were never compared, directly or through other variants."
        return replace(unknown, warnings=[*unknown.warnings, apart])

    design, score, prompt = comparisons.design, comparisons.score, comparisons.cluster
    lead = Lead(design, score, prompt, fit.parameters, fit.uncertainty, first, second)
    difference, low, high = (round(each * POINTS_PER_LOG_ODDS, 1) + 0.0 for each in (lead.estimate, *lead.interval()))
    of_style = style_caveats(comparisons, snapshot.outputs.medium) if style and snapshot.outputs else []
    warnings = unknown.warnings + of_style + cap_caveats(comparisons)
    if lead.rests_on_few_prompts:
        warnings.append(f"The votes rest on fewer than {FEWEST_PROMPTS} prompts, which is too few to decide on.")
    call = "undecided" if lead.rests_on_few_prompts else call_of(low, high, margin)
    verdict = replace(unknown, verdict=call, difference=difference, low=low, high=high, warnings=warnings)
    if call != "undecided":
        return verdict

    prompts = _prompts_in_reach(snapshot, pair)
    more_votes = lead.votes_to_clear(-margin / POINTS_PER_LOG_ODDS, prompts)
    return replace(verdict, more_votes=more_votes, needs_more_prompts=more_votes is None and prompts < math.inf)


def call_of(low: float, high: float, margin: float) -> Call:
    if low > -margin:
        return "better"
    return "worse" if high < -margin else "undecided"


def check_comparison(variants: list[str], candidate: str, baseline: str, margin: float) -> None:
    for name in (candidate, baseline):
        if name not in variants:
            choices = f" Choose {listed(sorted(variants), 20, 'or')}." if variants else ""
            raise InvalidInput(f"There is no variant {quoted(name)}.{choices}")
    if candidate == baseline:
        raise InvalidInput(f"The candidate and the baseline are both {quoted(candidate)}. Choose two variants.")
    if not 0 <= margin < math.inf:
        raise InvalidInput(f"The margin must be a number of points, zero or more, not {margin:g}.")


def _prompts_in_reach(snapshot: Snapshot, pair: tuple[int, int]) -> float:
    """How many prompts the two could meet on. Votes that name no prompt set no bound."""
    votes, outputs = snapshot.votes, snapshot.outputs
    known = [votes.prompt[(votes.a == variant) | (votes.b == variant)] for variant in pair]
    if outputs:
        known = [
            np.append(voted, outputs.prompt[outputs.variant == variant])
            for voted, variant in zip(known, pair, strict=True)
        ]
    shared = np.intersect1d(*known)
    return math.inf if NONE in shared else int(counts(snapshot, shared).sum())


def combined_verdict(verdict: Verdict, human: Standings, combined: Standings) -> Verdict:
    """People's verdict, moved as the combined ratings are. It keeps its width, and so holds at every look."""
    if verdict.difference is None or verdict.low is None or verdict.high is None:
        return verdict

    def lead(board: Standings) -> float:
        ratings = {row.variant: row.rating for row in board.standings}
        return ratings[verdict.candidate] - ratings[verdict.baseline]

    shift = lead(combined) - lead(human)
    difference, low, high = (round(value + shift, 1) for value in (verdict.difference, verdict.low, verdict.high))
    too_few_prompts = verdict.verdict != call_of(verdict.low, verdict.high, verdict.margin)
    call = "undecided" if too_few_prompts else call_of(low, high, verdict.margin)
    moved = replace(verdict, verdict=call, difference=difference, low=low, high=high, source="combined")
    return moved if call == "undecided" else replace(moved, more_votes=None, needs_more_prompts=False)


def predicted_verdict(board: Standings, card: Card, candidate: str, baseline: str, margin: float) -> Verdict:
    """The two rows' errors are taken as independent. It decides only with the kind of rating that it is trusted for."""
    rows = {row.variant: row for row in board.standings}
    check_comparison([*rows, *board.unrated], candidate, baseline, margin)
    verdict = Verdict(
        verdict="undecided",
        candidate=candidate,
        baseline=baseline,
        criterion=board.criterion,
        style_control=board.style_control,
        source="predicted",
        trusted=card.is_trusted_for(style=board.style_control),
        margin=float(margin),
        difference=None,
        low=None,
        high=None,
        votes=rows[candidate].votes if candidate in rows else 0,
        left_out=board.left_out,
        more_votes=None,
        needs_more_prompts=False,
        warnings=board.warnings,
    )
    if candidate not in rows or baseline not in rows:
        return verdict
    lead = rows[candidate].rating - rows[baseline].rating
    reach = math.hypot(rows[candidate].margin, rows[baseline].margin)
    low, high = round(lead - reach, 1), round(lead + reach, 1)
    call = call_of(low, high, margin) if verdict.trusted else "undecided"
    return replace(verdict, verdict=call, difference=round(lead, 1), low=low, high=high)
