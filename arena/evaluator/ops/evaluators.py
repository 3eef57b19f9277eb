"""What people see of an evaluator, and what an owner can ask of it."""

import asyncio

from msgspec.structs import asdict

from arena.arenas.dataset import Filters
from arena.arenas.ops.access import managing, reading, require_live_standings
from arena.arenas.queries import criteria
from arena.base.paging import Page
from arena.db.connection import Connection
from arena.endpoints.ops import running
from arena.endpoints.queries import runs
from arena.evaluator.forecasts import track_record
from arena.evaluator.ops import training
from arena.evaluator.ops.standings import standings
from arena.evaluator.queries import evaluators, forecasts
from arena.evaluator.structs import EvaluatorStatus, OutputScore, TrainingStatus
from arena.evaluator.training import MIN_VOTES
from arena.judges.ops import judging
from arena.ratings.ops.analyses import criterion_of
from arena.runtime import Caller

_SECONDS_BETWEEN_LOOKS = 0.5


async def training_status(caller: Caller, name: str, criterion: str | None = None) -> TrainingStatus:
    """The part of `status` that needs no fit."""
    async with reading(caller, name, "viewer") as (db, arena):
        require_live_standings(arena)  # A card holds people's ratings.
        criterion, criterion_id = await _criterion(db, arena.id, criterion)
        state = await evaluators.state(db, criterion_id, caller.settings.models)
        current = await evaluators.current(db, criterion_id)
    no_votes = f"The evaluator needs {MIN_VOTES} votes to learn from, and has none yet."
    return TrainingStatus(
        criterion=criterion,
        pending=bool(state and state.due),
        progress=state.progress if state and state.due else None,
        obstacle=state.obstacle if state and state.votes else no_votes,
        version=current.version if current else None,
        card=current.card if current else None,
    )


async def status(caller: Caller, name: str, criterion: str | None = None, *, style: bool = True) -> EvaluatorStatus:
    now = await training_status(caller, name, criterion)
    async with reading(caller, name, "viewer") as (db, arena):
        criterion_id = await criteria.id_of(db, arena.id, now.criterion)
        recorded, versions = await forecasts.recorded(db, criterion_id), await evaluators.versions(db, criterion_id)
        tries = await forecasts.tries(db, arena.id)
    filters = Filters(criterion=now.criterion, style=style)
    record = track_record(await standings(caller, name, filters, source="human"), recorded) if recorded else []
    return EvaluatorStatus(**asdict(now), tries=tries, track_record=record, versions=versions)


async def wait(caller: Caller, name: str, criterion: str | None = None) -> None:
    """Until judges and predictions have seen all that is stored now.

    Where no worker has begun on that, do it here.
    """
    async with reading(caller, name, "viewer") as (db, arena):
        _, criterion_id = await _criterion(db, arena.id, criterion)
    await judging.start_on_new_outputs(caller.runtime, arena.id)
    while run_ids := await _judges_at_work(caller, arena.id):
        await asyncio.gather(*(running.carry_out(caller.runtime, each, judging.steps) for each in run_ids))
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
    while not await training.refresh(caller.runtime, criterion_id):
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)


async def train_now(caller: Caller, name: str, criterion: str | None = None) -> None:
    async with managing(caller, name) as (db, arena):
        await evaluators.ask_for_training(db, (await _criterion(db, arena.id, criterion))[1])


async def scores(
    caller: Caller, name: str, criterion: str | None = None, variant: str | None = None, cursor: int = 0
) -> Page[OutputScore]:
    """For owners only: whoever can read these can tune a variant to please the evaluator and not people."""
    async with reading(caller, name, "owner") as (db, arena):
        return await forecasts.scores_page(db, (await _criterion(db, arena.id, criterion))[1], variant, cursor)


async def _judges_at_work(caller: Caller, arena_id: int) -> list[int]:
    async with caller.database.connection() as db:
        return await runs.of_judges_under_way(db, arena_id)


async def _criterion(db: Connection, arena_id: int, asked: str | None) -> tuple[str, int]:
    name = await criterion_of(db, arena_id, asked)
    return name, await criteria.id_of(db, arena_id, name)
