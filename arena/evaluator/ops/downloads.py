"""An evaluator for an owner to take away."""

from collections.abc import Callable

from arena.arenas.dataset import Dataset, Filters
from arena.arenas.ops.access import arena_for
from arena.arenas.queries import log
from arena.arenas.structs import Arena
from arena.db.connection import Connection
from arena.evaluator import standalone
from arena.evaluator.ops import vectors
from arena.ratings.ops.analyses import planned
from arena.runtime import Caller


async def evaluator_file(caller: Caller, name: str, criterion: str | None = None) -> bytes:
    """Fitted now. Whoever has it can tune a variant to please it, so the log records who."""
    arena = await arena_for(caller, name, "owner")

    async def plan(db: Connection, arena: Arena, dataset: Dataset) -> Callable[[], bytes]:
        voted = [dataset.variants[each] for each in dataset.votes.variants]
        corpus = await vectors.described_corpus(caller.runtime, db, arena.id, dataset, voted)
        return lambda: standalone.fit(corpus).to_bytes()

    file = (await planned(caller, name, Filters(criterion=criterion), "evaluator file", plan, may_be_stale=False)).value
    async with caller.database.transaction() as db:
        await log.add(db, arena.id, caller.user, "downloaded the evaluator of", criterion or "the main criterion")
    return file
