"""Is the candidate better than the baseline? The answer holds however often the question is asked."""

import math

import numpy as np
from msgspec.structs import replace

from arena.analysis.caveats import cap_caveats, style_caveats
from arena.analysis.comparisons import comparisons_of
from arena.analysis.held_out import counts, left_out_of, only_left_out, prompt_caveats
from arena.analysis.standings import fit_of
from arena.errors import InvalidInput
from arena.model.snapshot import NONE, Snapshot
from arena.model.verdict import Call, Verdict
from arena.model.wording import listed, quoted
from arena.stats.scale import POINTS_PER_LOG_ODDS
from arena.stats.sequential import FEWEST_PROMPTS, Lead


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
