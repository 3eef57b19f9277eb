"""Run an analysis on a dataset of an arena, off the event loop, and keep it until the arena changes."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from datetime import datetime
from typing import Generic, NamedTuple, TypeVar

from arena.arenas.dataset import Dataset, Filters, default_criterion, named_criterion
from arena.arenas.ops.access import admit, as_of, reading, require_live_standings
from arena.arenas.queries import arenas, criteria, prompts, voters
from arena.arenas.structs import Arena
from arena.base.names import check_known
from arena.db.connection import Connection
from arena.errors import InvalidInput
from arena.ratings.queries import datasets, own_votes
from arena.ratings.queries.own_votes import Withheld
from arena.records import DEFAULT_CRITERION
from arena.runtime import Caller

_Value = TypeVar("_Value")


class Analysed(NamedTuple, Generic[_Value]):
    value: _Value
    stale_since: datetime | None


async def analysed(
    caller: Caller,
    name: str,
    filters: Filters,
    key: Hashable,
    analyse: Callable[[Dataset, str | None], _Value],
    *,
    may_be_stale: bool = False,
    shared: bool = False,
) -> Analysed[_Value]:
    """For an analysis that needs only the dataset and the arena's baseline."""

    async def plan(_db: Connection, arena: Arena, dataset: Dataset) -> Callable[[], _Value]:
        return lambda: analyse(dataset, arena.baseline)

    return await planned(caller, name, filters, key, plan, may_be_stale, shared=shared)


async def planned(
    caller: Caller,
    name: str,
    filters: Filters,
    key: Hashable,
    plan: Callable[[Connection, Arena, Dataset], Awaitable[Callable[[], _Value]]],
    may_be_stale: bool,
    *,
    shared: bool = False,
) -> Analysed[_Value]:
    """`plan` reads what else it needs and returns the computation. `key` tells it from all others.

    The dataset has the caller's own votes in complete batches only, so each voter has results of their own.
    One that is `shared` has everybody's so, and serves all.
    """
    # One voter's board would show what they voted, and the first vote on it would unmask its pair.
    async with reading(caller, name, "owner" if filters.voter else "viewer") as (db, arena):
        revision, voter_id = await arenas.revision(db, arena.id), await voters.find(db, arena.id, caller.user.id)
    require_live_standings(arena)
    reader = caller.account_id if voter_id and not shared else None

    async def compute() -> tuple[tuple[_Value, int], int]:
        async with caller.runtime.lock(f"analysis {(arena.id, filters, key)}"):  # One reader's fit at a time.
            async with as_of(caller, name, filters.snapshot) as db:
                now = await admit(db, caller.runtime.operator, name, "viewer")
                withheld = await (
                    own_votes.of_everyone(db, now.id) if shared else own_votes.of_user(db, now.id, reader)
                )
                dataset, read_at = await dataset_of(db, now.id, filters, withheld), await arenas.revision(db, now.id)
                computation = await plan(db, now, dataset)
            return (await asyncio.to_thread(computation), len(dataset.votes) + len(dataset.left_out or ())), read_at

    def is_slow(value_and_votes: tuple[_Value, int]) -> bool:
        return may_be_stale and not filters.snapshot and value_and_votes[1] >= caller.settings.background_fit_votes

    cached = await caller.runtime.cache.get((arena.id, filters, key, reader, shared), revision, compute, is_slow)
    return Analysed(cached.value[0], cached.at if cached.revision < revision else None)


async def dataset_of(db: Connection, arena_id: int, filters: Filters, withheld: Withheld) -> Dataset:
    if filters.category:
        check_known("category", filters.category, await prompts.categories(db, arena_id))
    if filters.voter:
        check_known("voter", filters.voter, await voters.names(db, arena_id))
    if filters.since and filters.until and filters.since > filters.until:
        raise InvalidInput(f"The dates are the wrong way round: {filters.since} is after {filters.until}.")
    return await datasets.read(db, arena_id, await criterion_of(db, arena_id, filters.criterion), filters, withheld)


async def criterion_of(db: Connection, arena_id: int, asked: str | None) -> str:
    stored = await criteria.of_arena(db, arena_id)
    names = [each.criterion.name for each in stored] or [DEFAULT_CRITERION]
    if asked:
        return named_criterion(asked, names)
    voted_on = [each.criterion.name for each in stored if each.has_votes] or names
    return default_criterion(voted_on) or voted_on[0]
