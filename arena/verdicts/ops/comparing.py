"""Gather the evidence on two variants of a stored arena."""

from collections.abc import Callable

from msgspec.structs import replace

from arena.arenas.dataset import Dataset, Filters
from arena.arenas.ops.access import found, managing, reading
from arena.arenas.queries import criteria, log, variants
from arena.arenas.structs import Arena
from arena.base.wording import listed
from arena.db.connection import Connection
from arena.evaluator import cautions
from arena.evaluator.queries import corpora, forecasts
from arena.evaluator.structs import PairForecast
from arena.ratings.ops.analyses import planned
from arena.runtime import Caller
from arena.verdicts import queries
from arena.verdicts.decision import OfOutputs, check_comparison, verdict_of
from arena.verdicts.pairs import checked_kinds
from arena.verdicts.structs import Acceptance, Evidence, Verdict
from arena.voting.ops import links


async def compare(
    caller: Caller,
    name: str,
    candidate: str,
    baseline: str,
    filters: Filters,
    margin: float = 0.0,
    source: Evidence | None = None,
    *,
    shared: bool = False,
    checks: bool = True,
) -> Verdict:
    """Never from an older fit. `shared` is as for `planned`."""

    async def plan(db: Connection, arena: Arena, dataset: Dataset) -> Callable[[], Verdict]:
        check_comparison(dataset.variants, candidate, baseline, margin)
        outputs = await of_outputs(db, arena.id, dataset, (candidate, baseline), filters)
        return lambda: verdict_of(
            dataset, candidate, baseline, outputs, style=filters.style, margin=margin, source=source, checks=checks
        )

    key = ("verdict", candidate, baseline, margin, source, checks)
    verdict = (await planned(caller, name, filters, key, plan, may_be_stale=False, shared=shared)).value
    if verdict.verdict != "undecided" or verdict.changed_prompts == 0 or shared or filters.snapshot:
        return verdict
    async with reading(caller, name, "viewer") as (db, arena):
        link = await links.link_for(db, caller, arena, candidate, baseline) if arena.role == "owner" else None
    return replace(verdict, vote_link=link)


async def of_outputs(
    db: Connection, arena_id: int, dataset: Dataset, two: tuple[str, str], filters: Filters
) -> OfOutputs | None:
    """None where the question is about some voters or days, of which outputs say nothing."""
    if not dataset.outputs or filters.voter or filters.since or filters.until:
        return None
    return OfOutputs(
        corpus=await corpora.read(db, arena_id, dataset, two),
        forecast=await _forecast(db, arena_id, dataset, two),
        accepted=await queries.accepted(db, arena_id, two[0]),
        ignored_prompts=await queries.ignored_prompts(db, arena_id, filters.category),
    )


async def accept(caller: Caller, name: str, variant_id: int, acceptance: Acceptance) -> Acceptance:
    """These kinds of breakage no longer make the variant worse."""
    kinds = checked_kinds(acceptance.kinds)
    async with managing(caller, name) as (db, arena):
        variant = found(await variants.find(db, arena.id, variant_id), "such variant")
        await queries.accept(db, variant.id, kinds)
        await log.add(
            db, arena.id, caller.user, "accepted as no breakage", f"{listed(kinds, 9) or 'nothing'} in {variant.name}"
        )
    return Acceptance(kinds)


async def _forecast(db: Connection, arena_id: int, dataset: Dataset, two: tuple[str, str]) -> PairForecast | None:
    """The last that was made with no vote on one of the two. It has the scores of the other, or an earlier one does."""
    criterion_id = await criteria.id_of(db, arena_id, dataset.criterion)
    own = [each for each in reversed(await forecasts.recorded(db, criterion_id)) if each.variant in two and each.in_use]
    output_ids = await corpora.output_ids(db, arena_id, two)
    if not own or not (stored := await forecasts.scored(db, [each.forecast_id for each in own], output_ids)):
        return None
    unvoted = [each for each in own if each is own[-1] or each.variant not in own[-1].anchors]
    warnings = cautions.of_card(stored[1]) + [warning for each in unvoted for warning in each.warnings]
    return PairForecast(*stored, [each.variant for each in unvoted], warnings)
