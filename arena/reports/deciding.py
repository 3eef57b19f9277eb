"""From verdicts to what to do: ship, vote or hold. Nothing here decides a verdict."""

import math
from collections.abc import Collection
from typing import NamedTuple

from arena.base.wording import counted, listed
from arena.reports.structs import Contender, Decision, WinRate
from arena.verdicts.plain_words import answer, outlook, win_rate
from arena.verdicts.structs import Verdict


class Compared(NamedTuple):
    verdict: Verdict  # By the arena's rule.
    by_criterion: list[Verdict]  # Empty for a broken candidate.


class Comparisons(NamedTuple):
    contenders: list[Compared]  # The best case for shipping first.
    runoff: Verdict | None  # Between two that pass.
    others: int  # Variants in use that were not compared.


def best_first(contenders: list[Compared]) -> list[Compared]:
    """One that passes yields to one that passes against it, and a prediction yields to votes."""
    beaten = {each.verdict.baseline for each in contenders if each.verdict.verdict == "better"}

    def place(each: Compared) -> tuple[int, bool, bool, float]:
        verdict = each.verdict
        call = ("better", "undecided", "worse").index(verdict.verdict)
        return call, verdict.candidate in beaten, verdict.source == "predicted", -_slack(verdict, -math.inf)

    return sorted(contenders, key=place)


def worth_votes(contenders: list[Compared], retired: Collection[str]) -> list[Verdict]:
    """Those that votes could bring to pass, the nearest first."""
    hopeful = [
        verdict
        for verdict, _ in contenders
        if verdict.more_votes and verdict.baseline not in retired and _slack(verdict, math.inf) >= 0
    ]
    return sorted(hopeful, key=lambda each: (not _is_estimated(each), each.more_votes))


def decision_of(found: Comparisons, retired: Collection[str], before: Decision | None) -> tuple[Decision, list[str]]:
    """With its sentences, of which the first can stand alone. Votes stay on the last report's pair while they help."""
    if not found.contenders:
        return Decision("hold"), ["Hold: there is nothing to compare yet.", "It takes two variants in use."]
    best = found.contenders[0]
    candidate, baseline = best.verdict.candidate, best.verdict.baseline
    if best.verdict.verdict == "better":
        return Decision("ship", candidate, baseline), [f"Ship {candidate}.", *_case_for(best), *_also_passing(found)]
    if hopeful := worth_votes(found.contenders, retired):
        chosen = next((each for each in hopeful if before and each.candidate == before.candidate), hopeful[0])
        nearest = next(each for each in found.contenders if each.verdict is chosen)
        candidate, baseline = nearest.verdict.candidate, nearest.verdict.baseline
        sentences = [f"Vote on {candidate} against {baseline}.", *_case_for(nearest)]
        return Decision("vote", candidate, baseline), sentences
    if best.verdict.verdict == "worse":
        return Decision("hold", None, baseline), [f"Hold: keep {baseline}.", *_case_against(found.contenders)]
    if baseline in retired:
        why = [answer(best.verdict), f"The baseline {baseline} is retired, so voters never see it. Choose another."]
    elif _slack(best.verdict, 0) < 0:
        why = [f"No contender is on course to pass against {baseline}. The nearest is {candidate}.", *_rates(best)]
    else:
        why = _case_for(best)
    return Decision("hold", candidate, baseline), [f"Hold: the case for {candidate} is not made.", *why]


def contender_of(compared: Compared) -> Contender:
    verdict = compared.verdict
    rates = [
        WinRate(each.criterion, each.verdict, each.source, *(round(win_rate(points), 3) for points in figures))
        for each in compared.by_criterion
        if _is_estimated(each) and (figures := [x for x in (each.difference, each.low, each.high) if x is not None])
    ]
    return Contender(verdict.candidate, verdict.baseline, verdict.verdict, verdict.source, verdict.criterion, rates)


def in_percent(rate: WinRate) -> str:
    return f"{rate.rate:.0%} ({rate.low * 100:.0f} to {rate.high * 100:.0f})"


def _case_for(compared: Compared) -> list[str]:
    verdict = compared.verdict
    sentences = [answer(verdict), *_rates(compared)]
    if worse := [each.criterion for each in compared.by_criterion if each.verdict == "worse"]:
        sentences.append(f"But it is worse on {listed(worse)}, which the decision rule does not cover.")
    if any(not each.accepted for each in verdict.breakages):
        sentences.append("The checks found broken outputs, which people's votes overrule. Read them first.")
    return sentences + ([outlook(verdict)] if verdict.verdict == "undecided" or verdict.source == "predicted" else [])


def _rates(compared: Compared) -> list[str]:
    """On the criteria that decide."""
    deciding = [each.criterion for each in compared.verdict.conditions] or [compared.verdict.criterion]
    rates = [each for each in contender_of(compared).win_rates if each.criterion in deciding]
    verb = "is predicted to win" if compared.verdict.source == "predicted" else "wins"
    return [f"It {verb} {listed([f'{in_percent(each)} on {each.criterion}' for each in rates])}."] if rates else []


def _also_passing(found: Comparisons) -> list[str]:
    first, *others = [each.verdict.candidate for each in found.contenders if each.verdict.verdict == "better"]
    if not (others and (runoff := found.runoff)):
        return []
    also = f"{listed(others, 3)} also {'passes' if len(others) == 1 else 'pass'}."
    rival = runoff.baseline if runoff.candidate == first else runoff.candidate
    if runoff.verdict == "undecided":
        return [also, f"Between {first} and {rival} it is too close to call."]
    return [also, answer(runoff)]


def _case_against(contenders: list[Compared]) -> list[str]:
    first = contenders[0]
    every = [f"All {counted(len(contenders), 'contender')} fail."] if len(contenders) > 1 else []
    return [*every, answer(first.verdict), *_rates(first)]


def _is_estimated(verdict: Verdict) -> bool:
    return verdict.difference is not None and verdict.trusted is not False


def _slack(verdict: Verdict, unknown: float) -> float:
    """By how many points the estimate clears the hardest condition."""
    if not _is_estimated(verdict):
        return unknown
    parts = [(each.difference, each.margin) for each in verdict.conditions] or [(verdict.difference, verdict.margin)]
    return min(unknown if difference is None else difference + margin for difference, margin in parts)
