"""The verdicts that a report rests on, by the same function as the compare page's."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from arena.arenas.dataset import Filters
from arena.reports.changes import voted_rows
from arena.reports.deciding import Compared, Comparisons, best_first
from arena.reports.writing import Facts
from arena.runtime import Caller
from arena.verdicts.ops import rule
from arena.verdicts.structs import Verdict

MAX_VERDICTS = 8  # Each reads all the outputs of its two variants.


async def compare(caller: Caller, name: str, filters: Filters, facts: Facts, shipped: str | None) -> Comparisons:
    """What the last report said to ship stays first while it passes, until another passes against it."""
    lineup, boards, margins = facts.lineup, facts.boards, facts.rule

    async def decide(two: Sequence[str], criterion: str | None = None) -> Verdict:
        on, margin = replace(filters, criterion=criterion), margins.get(criterion or "", 0.0)
        checks = criterion is None or criterion in margins
        return await rule.decide(caller, name, two[0], two[1], on, margin, shared=True, checks=checks)

    async def compared(*two: str) -> Compared:
        verdict = await decide(two)
        if verdict.source == "checks":
            return Compared(verdict, [])
        known = {} if margins else {verdict.criterion: verdict}
        return Compared(verdict, [known.get(each) or await decide(two, each) for each in boards.by_criterion])

    candidates = _candidates(facts, shipped)
    pairs = [(each, baseline) for each in candidates if (baseline := lineup.baseline_for(each, boards.main))]
    found = best_first([await compared(*two) for two in pairs[:MAX_VERDICTS]])
    passing = [each.verdict.candidate for each in found if each.verdict.verdict == "better"]
    runoff = None
    if len(passing) > 1:
        runoff = await decide((passing[0], shipped if shipped and shipped in passing[1:] else passing[1]))
        if runoff.baseline == shipped and runoff.verdict != "better":
            found.sort(key=lambda each: each.verdict.candidate != shipped)
    return Comparisons(found, runoff, len(pairs) - len(found))


def _candidates(facts: Facts, shipped: str | None) -> list[str]:
    """Newcomers get half the places. Then come the leaders, and the others by their worst rating under the rule."""
    lineup, boards, margins = facts.lineup, facts.boards, facts.rule
    rows = {criterion: voted_rows(board) for criterion, board in boards.by_criterion.items()}

    def slack(variant: str, criterion: str) -> float:
        own, baseline = (rows.get(criterion, {}).get(each) for each in (variant, lineup.baseline or ""))
        return own.rating - (baseline.rating if baseline else 1000) + margins.get(criterion, 0) if own else -math.inf

    in_use = [each for each in (*lineup.waiting, *lineup.active) if each != lineup.baseline]
    new = [each for each in in_use if each in lineup.waiting or each not in rows[boards.main.criterion]]
    rated = sorted(in_use, key=lambda each: -min(slack(each, on) for on in margins or [boards.main.criterion]))
    leaders = [
        each for on in margins or [boards.main.criterion] for each in list(rows.get(on, ()))[:1] if each in in_use
    ]
    kept = [each for each in in_use if each == shipped]
    return list(dict.fromkeys([*kept, *new[: MAX_VERDICTS // 2], *leaders, *rated]))
