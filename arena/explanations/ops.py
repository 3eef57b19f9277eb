"""Explain the gap between two variants of a stored arena."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import Dataset, Filters
from arena.arenas.ops.access import reading
from arena.arenas.queries import log, outputs
from arena.arenas.structs import Arena
from arena.base.arrays import Floats
from arena.db.connection import Connection
from arena.evaluator.ops import vectors
from arena.explanations.explaining import explanation_of, variants_to_read
from arena.explanations.structs import Explanation
from arena.judges.ops import cards, checking
from arena.ratings.ops.analyses import planned
from arena.ratings.queries import comments
from arena.runtime import Caller
from arena.verdicts.decision import check_comparison
from arena.verdicts.ops.comparing import of_outputs


async def explain(
    caller: Caller,
    name: str,
    candidate: str,
    baseline: str,
    filters: Filters,
    *,
    quotes: bool = True,
    shared: bool = False,
) -> Explanation:
    """Only owners get `quotes`. `shared` is as for `planned`."""
    two, filters = (candidate, baseline), replace(filters, style=False)
    async with reading(caller, name, "viewer") as (db, arena):
        if quotes := quotes and arena.role == "owner":
            await log.add_look(db, arena.id, caller.user, "read the explanation of", f"{candidate} against {baseline}")
    await checking.refresh(caller.runtime, arena.id)

    async def plan(db: Connection, arena: Arena, dataset: Dataset) -> Callable[[], Explanation]:
        check_comparison(dataset.variants, candidate, baseline, 0)
        variants = variants_to_read(dataset, two)
        corpus = await vectors.described_corpus(caller.runtime, db, arena.id, dataset, variants)
        evidence = await of_outputs(db, arena.id, dataset, two, filters)
        amounts = await outputs.mean_amounts(db, arena.id, filters.category)
        checks = {} if filters.snapshot else await _checks(db, arena.id, dataset, variants)
        # What all members share could not leave out each reader's own.
        said = [] if shared else await comments.on_either(db, arena.id, dataset.criterion, two, filters, caller.user.id)
        return lambda: explanation_of(
            dataset,
            corpus,
            two,
            evidence,
            amounts=amounts,
            comments=said,
            voters_reasons=arena.reasons,
            checks=checks,
            quotes=quotes,
        )

    key = ("explanation", two, quotes)
    explanation = (await planned(caller, name, filters, key, plan, may_be_stale=False, shared=shared)).value
    # The result on one prompt would tell a voter whose outputs they had voted on.
    return replace(explanation, regressions=[], gains=[]) if arena.role == "voter" else explanation


async def _checks(db: Connection, arena_id: int, dataset: Dataset, variants: list[str]) -> dict[str, Floats]:
    """The results of the judges that rate single outputs."""
    judged, rows = (
        await cards.all_judgments(db, arena_id, dataset.criterion, feeding=False),
        dataset.rows_of(variants),
    )
    return {judge: np.take(each.results, rows) for judge, each in judged.items() if each.results is not None}
