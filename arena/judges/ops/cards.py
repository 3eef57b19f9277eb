"""A judge's card and board, and what the judges say to the evaluator."""

from collections.abc import Callable

from arena.arenas.dataset import Dataset, Filters
from arena.arenas.ops.access import arena_for, found, reading
from arena.arenas.structs import Arena
from arena.base.names import check_known
from arena.db.connection import Connection
from arena.errors import InvalidInput
from arena.judges.card import card_of
from arena.judges.ops import checking
from arena.judges.queries import judges, judgments, results
from arena.judges.structs import Judge, JudgeCard, Judgments
from arena.ratings.ops.analyses import planned
from arena.runtime import Caller


async def card(caller: Caller, name: str, judge_id: int, filters: Filters, baseline: str | None = None) -> JudgeCard:
    """Filters on the voter and the dates choose the votes that the judge is held against."""
    if filters.snapshot:
        raise InvalidInput("A snapshot holds no judgments. Leave out the snapshot or the judge.")

    async def plan(db: Connection, arena: Arena, dataset: Dataset) -> Callable[[], JudgeCard]:
        if baseline:
            check_known("variant", baseline, sorted(dataset.variants))
        judge = found(await judges.find(db, arena.id, judge_id), "such judge")
        judged = await judgments_of(db, arena.id, judge, dataset.criterion, filters.category)
        return lambda: card_of(judge.name, dataset, judged, style=filters.style, baseline=baseline or arena.baseline)

    await checking.refresh(caller.runtime, (await arena_for(caller, name, "viewer")).id)
    return (await planned(caller, name, filters, ("judge", judge_id, baseline), plan, may_be_stale=False)).value


async def id_of(caller: Caller, name: str, judge: str | None) -> int:
    """With no name, the only judge's."""
    async with reading(caller, name, "viewer") as (db, arena):
        ids = {each.name: each.id for each in await judges.of_arena(db, arena.id)}
    if judge is None and len(ids) > 1:
        raise InvalidInput("This arena has several judges. Say which one.")
    check_known("judge", judge := judge or next(iter(ids), ""), list(ids))
    return ids[judge]


async def judgments_of(db: Connection, arena_id: int, judge: Judge, criterion: str, category: str | None) -> Judgments:
    if judge.kind in ("model", "verdicts"):
        stored = await judgments.read(db, arena_id, judge.id, criterion, category)
        return Judgments(pairwise=stored, both_orders=judge.kind == "model")
    return await results.read(db, arena_id, judge.id, category)


async def all_judgments(db: Connection, arena_id: int, criterion: str, *, feeding: bool) -> dict[str, Judgments]:
    """By name: of every judge, or only of those that feed the evaluator."""
    return {
        judge.name: await judgments_of(db, arena_id, judge, criterion, None)
        for judge in await judges.of_arena(db, arena_id)
        if judge.feeds or not feeding
    }
