"""The arena's decision rule: on which criteria a candidate must be better, or no worse by a margin."""

from msgspec.structs import replace

from arena.arenas.dataset import Filters, named_criterion
from arena.arenas.ops.access import managing, reading
from arena.arenas.queries import criteria, log
from arena.evaluator.ops import evaluators
from arena.runtime import Caller
from arena.verdicts import plain_words, queries
from arena.verdicts.decision import by_rule, check_margin
from arena.verdicts.ops import comparing
from arena.verdicts.structs import Evidence, Rule, Verdict


async def get(caller: Caller, name: str, snapshot: str | None = None) -> Rule:
    async with reading(caller, name, "viewer", snapshot) as (db, arena):
        return Rule(await queries.rule_margins(db, arena.id))


async def change(caller: Caller, name: str, rule: Rule) -> Rule:
    async with managing(caller, name) as (db, arena):
        await criteria.asked(db, arena.id)  # Stores `overall` in an arena that has none yet.
        known = [each.criterion.name for each in await criteria.of_arena(db, arena.id)]
        margins = {named_criterion(each, known): check_margin(margin) for each, margin in rule.margins.items()}
        await queries.save_rule_margins(db, arena.id, margins)
        await log.add(db, arena.id, caller.user, "set the decision rule to", plain_words.rule(margins) or "none")
        return Rule(margins)


async def decide(
    caller: Caller,
    name: str,
    candidate: str,
    baseline: str,
    filters: Filters,
    margin: float = 0.0,
    source: Evidence | None = None,
    *,
    wait: bool = False,
    shared: bool = False,
    checks: bool = True,
) -> Verdict:
    """By the arena's rule, unless it has none or `filters` name a criterion. `wait` waits for pending predictions."""

    async def on(criterion: str | None, margin: float) -> Verdict:
        if wait and not filters.snapshot:
            await evaluators.wait(caller, name, criterion)
        own = replace(filters, criterion=criterion)
        return await comparing.compare(
            caller, name, candidate, baseline, own, margin, source, shared=shared, checks=checks
        )

    if filters.criterion or not (margins := (await get(caller, name, filters.snapshot)).margins):
        return await on(filters.criterion, margin)
    verdict = by_rule([await on(*each) for each in margins.items()])
    unused = [f"The arena's rule sets the margins, so the margin of {margin:g} is not used."] if margin else []
    return replace(verdict, warnings=unused + verdict.warnings)
