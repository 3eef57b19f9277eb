"""Is the candidate better than the baseline? The answer holds however often the question is asked."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import NONE, Dataset
from arena.base.names import check_known
from arena.base.wording import listed, quoted
from arena.errors import InvalidInput
from arena.evaluator.combining import Interval, combined, precisions
from arena.evaluator.structs import Corpus, PairForecast
from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.ratings.caveats import cap_caveats, style_caveats
from arena.ratings.comparisons import comparisons_of, output_rows
from arena.ratings.held_out import counts, left_out_of, only_left_out, prompt_caveats
from arena.ratings.leaderboard import fit_of, lead_of
from arena.ratings.provenance import provenance_of, snapshot_caveats
from arena.ratings.sequential import MIN_PROMPTS, Lead
from arena.verdicts.pairs import Pair
from arena.verdicts.structs import Breakage, Call, Evidence, Verdict

_VOTES_THAT_OVERRULE = 30  # People who have seen so much of a candidate know whether it is broken.
_VOTES_THAT_OUTDATE = 10  # On one of two predicted variants, while the other has none to correct the gap with.
_USEFUL_BOUND = 200.0  # Points. A wider one says less than a guess.
_FIRST_VOTES = 40  # To ask for where nothing is known yet.
_HALF_WIDTH_OF_ONE_VOTE = 950.0  # Points. That of n votes on a close pair is about this over the root of n.


class OfOutputs(NamedTuple):
    """What is known of the two variants besides their votes."""

    corpus: Corpus  # With at least their outputs.
    forecast: PairForecast | None = None
    accepted: Collection[str] = ()  # Kinds of breakage.
    ignored_prompts: Collection[int] = ()


class _Estimate(NamedTuple):
    """The candidate's lead, by one kind of evidence."""

    source: Evidence
    interval: Interval | None = None
    can_decide: bool = True
    warnings: Sequence[str] = ()
    lead: Lead | None = None  # From votes.

    def call(self, margin: float) -> Call:
        if not (self.can_decide and self.interval):
            return "undecided"
        return "better" if self.interval.low > -margin else "worse" if self.interval.high < -margin else "undecided"


def verdict_of(
    dataset: Dataset,
    candidate: str,
    baseline: str,
    outputs: OfOutputs | None = None,
    *,
    style: bool = True,
    margin: float = 0.0,
    source: Evidence | None = None,
    checks: bool = True,
) -> Verdict:
    """The one place where a verdict is decided. A deficit of under `margin` points is "better".

    A broken candidate is worse. Otherwise the prediction and the votes make one interval, within the bound that
    unchanged outputs set. `source` keeps it to one kind of evidence.
    """
    check_comparison(dataset.variants, candidate, baseline, margin)
    votes, two = dataset.votes, (dataset.variants.index(candidate), dataset.variants.index(baseline))
    cast = {
        dataset.variants[each]: int((((votes.a == each) | (votes.b == each)) & ~votes.automatic).sum()) for each in two
    }
    pair = (
        Pair.of(outputs.corpus, *two, dataset.outputs, outputs.ignored_prompts) if outputs and dataset.outputs else None
    )
    forecast = outputs.forecast if outputs and source in (None, "predicted", "combined") else None
    since_forecast = min(cast[name] for name in forecast.unvoted) if forecast else cast[candidate]

    def weighed(style: bool) -> tuple[_Estimate, Interval | None]:
        voted = _from_votes(dataset, two, style) if source in (None, "human", "combined") else _Estimate(source)
        predicted = pair.predicted(forecast, (candidate, baseline), style=style) if pair and forecast else None
        estimate = _with_prediction(voted, predicted, forecast, cast) if forecast and predicted else voted
        is_used = estimate.can_decide and estimate.source != "human"
        bounded = _within(estimate, pair.bound(), margin) if pair and source in (None, "identical") else estimate
        return bounded, predicted if is_used else None

    estimate, predicted = weighed(style)
    call, warnings = estimate.call(margin), list(estimate.warnings)
    if source in ("predicted", "combined") and not forecast:
        warnings.append("There is no prediction from before the votes. The evaluator's page says why.")
    breakages: list[Breakage] = []
    if pair and outputs and checks and source in (None, "checks"):
        breakages, minor = pair.breakages(outputs.accepted)
        warnings += [f"Too few to call {candidate} broken, but worth a look: {each.reason}" for each in minor]
    if broken := [each.reason for each in breakages if not each.accepted]:
        if source is None and (
            cast[candidate] >= _VOTES_THAT_OVERRULE
            or (estimate.lead and estimate.source == "human" and call == "better")
        ):
            warnings.append(f"People's votes overrule the checks, which found this in {candidate}: {' '.join(broken)}")
        else:
            estimate, call, warnings = _Estimate("checks"), "worse", prompt_caveats(dataset)

    more_votes, prompts, raw_call = None, math.inf, call
    if call == "undecided":
        prompts = _prompts_in_reach(dataset, two)
        changed = pair.changed_share if pair else 1.0
        more_votes = _votes_to_settle(estimate, predicted, since_forecast, margin, prompts, changed)
        raw_call = weighed(False)[0].call(margin) if style and dataset.outputs else call
    difference, low, high = (round(each, 1) + 0.0 for each in estimate.interval) if estimate.interval else (None,) * 3
    return Verdict(
        verdict=call,
        candidate=candidate,
        baseline=baseline,
        criterion=dataset.criterion,
        style_control=style and _has_style(dataset),
        source=estimate.source,
        trusted=estimate.can_decide if estimate.source == "predicted" and estimate.interval else None,
        margin=float(margin),
        difference=difference,
        low=low,
        high=high,
        votes=cast[candidate],
        left_out=left_out_of(dataset),
        shared_prompts=len(pair.changed) if pair else None,
        changed_prompts=sum(map(bool, pair.changed)) if pair else None,
        breakages=breakages,
        raw_verdict=None if raw_call == call else raw_call,
        more_votes=more_votes,
        needs_more_prompts=more_votes is None and prompts < math.inf,
        warnings=snapshot_caveats(dataset) + warnings,
        provenance=provenance_of(dataset),
    )


def by_rule(parts: list[Verdict]) -> Verdict:
    """It passes only if every part does, so a false pass is no likelier than on one criterion."""
    conditions = [each.by_criterion[0] for each in parts]
    # Of several that are undecided, the one that needs the most votes says how far the whole is from settled.
    order = ("worse", "undecided", "better")
    worst = min(parts, key=lambda each: (order.index(each.verdict), -(each.more_votes or math.inf)))
    return replace(worst, conditions=conditions)


def check_comparison(variants: list[str], candidate: str, baseline: str, margin: float) -> None:
    for name in (candidate, baseline):
        check_known("variant", name, sorted(variants))
    if candidate == baseline:
        raise InvalidInput(f"The candidate and the baseline are both {quoted(candidate)}. Choose two variants.")
    check_margin(margin)


def check_margin(margin: float) -> float:
    if not 0 <= margin < math.inf:
        raise InvalidInput(f"The margin must be a number of points, zero or more, not {margin:g}.")
    return margin


def _from_votes(dataset: Dataset, two: tuple[int, int], style: bool) -> _Estimate:
    """All votes count, those against other variants too."""
    votes, warnings, names = dataset.votes, prompt_caveats(dataset), [dataset.variants[each] for each in two]
    if unrated := [dataset.variants[each] for each in two if each not in votes.a and each not in votes.b]:
        which = "votes that count" if set(unrated) & set(only_left_out(dataset)) else "votes"
        return _Estimate("human", warnings=[*warnings, f"There are no {which} on {listed(unrated, last='or')} yet."])

    comparisons = comparisons_of(dataset, style=style)
    fit = fit_of(comparisons)
    first, second = map(fit.variants.index, names)
    if fit.island[first] != fit.island[second]:
        apart = f"{listed(names)} were never compared, directly or through other variants."
        return _Estimate("human", warnings=[*warnings, apart])

    lead = lead_of(comparisons, fit, first, second)
    if style and dataset.outputs:
        warnings += style_caveats(comparisons, dataset.outputs.medium)
    warnings += cap_caveats(comparisons)
    if lead.rests_on_few_prompts:
        warnings.append(f"The votes rest on fewer than {MIN_PROMPTS} prompts, which is too few to decide on.")
    interval = Interval(*(each * POINTS_PER_LOG_ODDS for each in (lead.estimate, *lead.interval())))
    return _Estimate("human", interval, not lead.rests_on_few_prompts, warnings, lead)


def _with_prediction(voted: _Estimate, predicted: Interval, forecast: PairForecast, cast: dict[str, int]) -> _Estimate:
    """Votes that show a gap by themselves stand alone, and so do any beside a prediction that is not trusted."""
    trusted, since = forecast.card.trusted, [cast[name] for name in forecast.unvoted]
    if voted.interval is None:
        if max(since) < _VOTES_THAT_OUTDATE:
            return _Estimate("predicted", predicted, trusted, forecast.warnings)
        return voted._replace(warnings=[*voted.warnings, "The prediction is older than the votes on one of the two."])
    both = combined(predicted, voted.interval, min(since)) if trusted and voted.call(0) == "undecided" else None
    if both is None:
        return voted
    return _Estimate(
        "combined", both, True, [*(voted.warnings if voted.can_decide else ()), *forecast.warnings], voted.lead
    )


def _within(estimate: _Estimate, bound: float | None, margin: float) -> _Estimate:
    if bound is None:
        return estimate
    by_itself = _Estimate("identical", Interval.around(0.0, bound))
    if not (estimate.interval and estimate.can_decide):
        return by_itself if bound < _USEFUL_BOUND or by_itself.call(margin) != "undecided" else estimate
    if estimate.interval.low <= -bound and estimate.interval.high >= bound:
        return by_itself
    return estimate._replace(interval=Interval(*(min(max(each, -bound), bound) for each in estimate.interval)))


def _votes_to_settle(
    estimate: _Estimate, predicted: Interval | None, cast: int, margin: float, prompts: float, changed: float
) -> int | None:
    """Supposing that the estimate stays. Only the `changed` share of the prompts takes people's time."""
    if not (prompts and changed):
        return None
    if estimate.lead and estimate.source == "human":
        votes = estimate.lead.votes_to_clear(-margin / POINTS_PER_LOG_ODDS, prompts)
        return votes and math.ceil(votes * changed)
    if not (estimate.interval and predicted):
        return _FIRST_VOTES
    distance, half_width = abs(estimate.interval.estimate + margin), (predicted.high - predicted.low) / 2
    for more in (10, 20, 30, 40, 50, 60, 80, 100, 150, 200, 300, 500):
        of_votes = _HALF_WIDTH_OF_ONE_VOTE * changed / math.sqrt(cast + more)
        if distance**2 * sum(precisions(half_width, of_votes, cast + more)) > 1:
            return more
    # A prediction of a close race is no sign that it is one, until some votes agree.
    return _FIRST_VOTES - cast if cast < _FIRST_VOTES else None


def _has_style(dataset: Dataset) -> bool:
    """Whether the outputs of any vote are known. With no votes, whether there are outputs."""
    if not (dataset.votes and dataset.outputs):
        return bool(dataset.outputs)
    return bool((np.minimum(*output_rows(dataset.votes, dataset.outputs)) != NONE).any())


def _prompts_in_reach(dataset: Dataset, pair: tuple[int, int]) -> float:
    """How many prompts the two could meet on. Votes that name no prompt set no bound."""
    votes, outputs = dataset.votes, dataset.outputs
    known = [votes.prompt[(votes.a == variant) | (votes.b == variant)] for variant in pair]
    if outputs:
        known = [
            np.append(voted, outputs.prompt[outputs.variant == variant])
            for voted, variant in zip(known, pair, strict=True)
        ]
    shared = np.intersect1d(*known)
    return math.inf if NONE in shared else int(counts(dataset, shared).sum())
